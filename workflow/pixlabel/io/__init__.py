"""Single files: images, label files and HDF5, each written whole or not at all."""
