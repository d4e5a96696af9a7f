"""What users write in a config file, checked and expanded into experiments."""
