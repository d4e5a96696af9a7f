"""PNG, JPEG, BMP and WebP, through Pillow."""

import numpy as np
from PIL import Image

from pixlabel.core.grid import Array
from pixlabel.io.decoding import deep_png, holds_levels, is_deep_png, opened, upright
from pixlabel.io.geometry import Geometry
from pixlabel.io.rasters.raster import Raster, from_array


def picture_raster(path: str) -> Raster:
    """These formats have no windows, and a PNG may give its orientation only after its pixels."""
    if is_deep_png(path):
        return _raster(deep_png(path))
    with opened(path) as picture:
        return pillow_raster(picture)


def pillow_raster(picture: Image.Image) -> Raster:
    if holds_levels(picture):
        pixels = np.asarray(picture)
    else:
        pixels = np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    return _raster(upright(np.atleast_3d(pixels), picture))


def _raster(pixels: Array) -> Raster:
    height, width, bands = pixels.shape
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    return Raster(
        Geometry((height, width)),
        bands,
        pixels.dtype,
        from_array(lambda: pixels),
        "yes" if bands in (2, 4) else "no",
    )
