"""From scores to labels on which neighbours agree."""
