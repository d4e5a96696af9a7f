"""Paint, see the result, correct. Only `window/` knows napari."""
