"""The napari plugin. It shows what `Painting` tells it, and passes on what the user does."""
