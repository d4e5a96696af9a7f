"""Bilinear interpolation of a grid at chosen pixels."""

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.core.lanes import LANES, load, spread, store


@kernel
def between(pixel: int, stride: int, cells: int) -> tuple[int, int, np.float32]:
    """The cells on either side of a pixel, and the share of the second.

    A cell's value lies at its centre. Pixels beyond the outermost centres take the nearest value.
    """
    place = max(np.float32(pixel) - np.float32((stride - 1) / 2), np.float32(0)) * np.float32(1 / stride)
    first = min(int(place), cells - 1)
    return first, min(first + 1, cells - 1), place - np.float32(first)


@kernel
def add_interpolated(out: Array, first: int, grid: Array, stride: int, rows: Array, columns: Array) -> None:
    """Add the grid's value at pixel (rows[i], columns[i]) to `out[i, first : first + channels]`."""
    height, width, channels = grid.shape
    offset = np.uint64(first)  # an unsigned index needs no test for wrapping, so the inner loop vectorises
    for i in range(len(rows)):
        top, bottom, down = between(rows[i], stride, height)
        left, right, across = between(columns[i], stride, width)
        for c in range(channels):
            upper = grid[top, left, c] + across * (grid[top, right, c] - grid[top, left, c])
            lower = grid[bottom, left, c] + across * (grid[bottom, right, c] - grid[bottom, left, c])
            out[i, offset + np.uint64(c)] += upper + down * (lower - upper)


@kernel
def neighbours(first: int, count: int, stride: int, cells: int) -> tuple[Array, Array]:
    """`between` for a run of pixels: the first cell of each, and the share of the next."""
    lefts, shares = np.empty(count, np.intp), np.empty(count, np.float32)
    for i in range(count):
        lefts[i], _, shares[i] = between(first + i, stride, cells)
    return lefts, shares


@kernel
def interpolate_run(grid: Array, stride: int, row: int, lefts: Array, shares: Array, out: Array) -> None:
    """A grid of whole lanes at a run of `neighbours` in one row."""
    height, width, channels = grid.shape
    top, bottom, down = between(row, stride, height)
    for c in range(0, channels, LANES):
        known, start, rise = -1, spread(0), spread(0)
        for i in range(len(lefts)):
            if lefts[i] != known:
                known, right = lefts[i], min(lefts[i] + 1, width - 1)
                start, end = load(grid, (top, known, c)), load(grid, (top, right, c))
                start += down * (load(grid, (bottom, known, c)) - start)
                rise = end + down * (load(grid, (bottom, right, c)) - end) - start
            store(out, (i, c), start + shares[i] * rise)
