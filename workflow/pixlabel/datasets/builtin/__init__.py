"""The files of the built-in datasets, drawn or downloaded."""
