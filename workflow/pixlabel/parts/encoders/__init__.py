"""Descriptors with a learnt vocabulary, which turn an image into codes."""
