"""The keys of projects, datasets and methods. Every start reads them, so no numerical code is imported."""
