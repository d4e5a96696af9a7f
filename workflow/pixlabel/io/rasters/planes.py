"""Windows of files that hold a run of planes, each of (height, width, samples)."""

import math
import os
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from pixlabel.core.grid import Array, Box, Window
from pixlabel.io.geometry import Stack
from pixlabel.io.rasters.raster import Patch, Read, as_slice

MAPPED_BYTES = 1 << 26  # at once
MANY_BANDS = 16

ReadPlane = Callable[[int, Window, list[int], Array], None]
"""`read(plane, window, samples, into)`."""


def plane_shape(axes: str, shape: Sequence[int]) -> tuple[int, int, int] | None:
    """None if the rows and columns are not neighbouring axes, in that order."""
    if "YX" not in axes:
        return None
    rows = axes.index("Y")
    return shape[rows], shape[rows + 1], math.prod(shape[rows + 2 :])


def from_planes(read_plane: ReadPlane, axes: str, shape: Sequence[int], dtype: np.dtype) -> Read:
    """`axes` and `shape` are the file's. Only the planes in use are touched."""
    samples = math.prod(shape[axes.index("X") + 1 :])
    others = [index for index, axis in enumerate(axes) if axis not in "YX"]
    order = sorted(range(len(others)), key=lambda index: "TZ".find(axes[others[index]]) % 3)
    # For each of our planes and bands: its place in the file, among the samples of all planes.
    sizes = [shape[index] for index in others]
    places = (
        np.arange(math.prod(sizes)).reshape(sizes).transpose(order).reshape(Stack.of(axes, shape).planes, -1)
    )

    def read(box: Box, bands: Sequence[int]) -> Patch:
        # Filling one of many interleaved bands would touch all their memory, so each gets its own rows first.
        apart, native = samples == 1 and len(bands) >= MANY_BANDS, dtype.newbyteorder("=")
        values = (
            np.zeros((*box.shape[:2], len(bands), box.shape[2]), native).swapaxes(2, 3)
            if apart
            else np.zeros((*box.shape, len(bands)), native)
        )
        for into, plane in zip(values, box.planes, strict=True):
            done = 0
            for stored, run in groupby(places[plane, list(bands)].tolist(), lambda place: place // samples):
                wanted = [place % samples for place in run]
                read_plane(stored, box.window, wanted, into[..., done : (done := done + len(wanted))])
        return Patch(np.ascontiguousarray(values).reshape(-1, *values.shape[2:]))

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
