"""The tables and figures of the built-in targets, beside those of the two papers."""
