"""Windows of files that hold a run of planes, each of (height, width, samples): TIFF and `.npy`."""

import math
import os
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from pixlabel.core.grid import Array, Window
from pixlabel.io.rasters.raster import Patch, Read, as_slice

MAPPED_BYTES = 1 << 26  # at once

ReadPlane = Callable[[int, Window, list[int], Array], None]
"""`read(plane, window, samples, into)`."""


def plane_shape(axes: str, shape: Sequence[int]) -> tuple[int, int, int] | None:
    """None if the rows and columns are not neighbouring axes, in that order."""
    if "YX" not in axes:
        return None
    rows = axes.index("Y")
    return shape[rows], shape[rows + 1], math.prod(shape[rows + 2 :])


def from_planes(read_plane: ReadPlane, samples: int, dtype: np.dtype) -> Read:
    """Bands count through the samples of one plane after another. Only the planes in use are touched."""

    def read(window: Window, bands: Sequence[int]) -> Patch:
        pieces = []
        for plane, run in groupby(bands, lambda band: band // samples):
            wanted = [band % samples for band in run]
            pieces.append(np.zeros((*window.shape, len(wanted)), dtype.newbyteorder("=")))
            read_plane(plane, window, wanted, pieces[-1])
        return Patch(pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=2))

    return read


def uncompressed(
    path: str, offset: int, shape: tuple[int, int, int], planes: int, dtype: np.dtype
) -> ReadPlane:
    height, row_bytes = shape[0], shape[1] * shape[2] * dtype.itemsize
    if os.path.getsize(path) < offset + planes * height * row_bytes:
        raise OSError("the file is cut short")
    step = max(1, MAPPED_BYTES // row_bytes)

    def read(plane: int, window: Window, samples: list[int], into: Array) -> None:
        for top in range(window.top, window.bottom, step):
            count = min(step, window.bottom - top)
            rows = np.memmap(
                path, dtype, "r", offset + (plane * height + top) * row_bytes, (count, *shape[1:])
            )
            into[top - window.top :][:count] = rows[:, window.left : window.right, as_slice(samples)]

    return read
