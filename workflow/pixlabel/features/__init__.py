"""Descriptors: an image in, an array out."""
