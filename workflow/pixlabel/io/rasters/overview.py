"""A sample of a large raster, from which its range and its look are known without reading all of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pixlabel.core.grid import Array, Box, Window
from pixlabel.core.workload import LARGE_PLANE
from pixlabel.io.geometry import Geometry, Stack
from pixlabel.io.rasters.raster import Patch, Raster, from_array

SMALL_STACK = 8_000_000  # pixels
ACROSS = 8  # patches along each side
PATCH, PATCH_OF_A_STACK = 256, 384


def overview(raster: Raster) -> Raster:
    """A small raster itself. Else a stack of evenly spread patches, row by row where there is one plane."""
    geometry = raster.geometry
    planes = geometry.stack.planes
    if geometry.box.size <= (LARGE_PLANE if planes == 1 else SMALL_STACK):
        return raster
    height, width = (min(side, PATCH if planes == 1 else PATCH_OF_A_STACK) for side in geometry.shape)
    tops, lefts = (
        np.linspace(0, whole - side, ACROSS).astype(int).tolist()
        for whole, side in zip(geometry.shape, (height, width), strict=True)
    )
    windows = [Window(top, left, top + height, left + width) for top in tops for left in lefts]
    count = len(windows)
    # In a stack, the place must not drift with the depth.
    boxes = [
        Box.flat(windows[index * (1 if planes == 1 else 27) % count], (2 * index + 1) * planes // (2 * count))
        for index in range(count)
    ]

    def read(box: Box, bands: Sequence[int]) -> Patch:
        patches = [raster.read(Box.flat(box.window).moved(boxes[index]), bands) for index in box.planes]
        valid = [np.ones(box.window.shape, bool) if each.valid is None else each.valid for each in patches]
        return Patch(np.concatenate([each.values for each in patches]), np.concatenate(valid))

    return replace(
        raster, geometry=replace(geometry, shape=(height, width), stack=Stack(frames=count)), read=read
    )


def mosaic(plane: Raster) -> Raster:
    """The overview as one plane."""
    if (patches := overview(plane)) is plane:
        return plane
    height, width = patches.geometry.shape

    def joined() -> Array:
        values = patches.whole().values.reshape(ACROSS, ACROSS, height, width, -1)
        return values.swapaxes(1, 2).reshape(ACROSS * height, ACROSS * width, -1)

    return replace(plane, geometry=Geometry((ACROSS * height, ACROSS * width)), read=from_array(joined))
