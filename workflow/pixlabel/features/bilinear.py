"""Bilinear interpolation of a grid at chosen pixels."""

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array


@kernel
def add_interpolated(out: Array, first: int, grid: Array, stride: int, rows: Array, columns: Array) -> None:
    """Add the grid's value at pixel (rows[i], columns[i]) to `out[i, first : first + channels]`.

    A cell's value lies at its centre. Pixels beyond the outermost centres take the nearest value.
    """
    height, width, channels = grid.shape
    step = np.float32(1 / stride)
    centre = np.float32((stride - 1) / 2)
    offset = np.uint64(first)  # an unsigned index needs no test for wrapping, so the inner loop vectorises
    for i in range(len(rows)):
        y = max(np.float32(rows[i]) - centre, np.float32(0)) * step
        x = max(np.float32(columns[i]) - centre, np.float32(0)) * step
        top, left = min(int(y), height - 1), min(int(x), width - 1)
        bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
        down, across = y - np.float32(top), x - np.float32(left)
        for c in range(channels):
            upper = grid[top, left, c] + across * (grid[top, right, c] - grid[top, left, c])
            lower = grid[bottom, left, c] + across * (grid[bottom, right, c] - grid[bottom, left, c])
            out[i, offset + np.uint64(c)] += upper + down * (lower - upper)
