"""Gaussian smoothing, twice as fast as OpenCV's for the wide kernels of `quick`."""

from functools import cache, lru_cache

import cv2
import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, cells, mirrored_places
from pixlabel.core.lanes import LANES, load, store
from pixlabel.core.products import NO_FLOOR, ROWS, multiply

RUN = 4 * LANES  # pixels whose sums stay in registers


def blurred(plane: Array, sigma: float, out: Array | None = None) -> Array:
    """Of float32 (H, W), with mirrored borders."""
    taps, (height, width) = _taps(sigma), plane.shape
    out = np.empty((height, width), np.float32) if out is None else out
    if width < RUN:
        cv2.sepFilter2D(plane, -1, taps, taps, out, borderType=cv2.BORDER_REFLECT)
    else:
        columns = mirrored_places(np.arange(width + len(taps) - 1) - len(taps) // 2, width)
        _blur(np.ascontiguousarray(plane, np.float32), *_downwards(sigma, height), taps, columns, out)
    return out


@cache
def _taps(sigma: float) -> Array:
    return cv2.getGaussianKernel(2 * int(3 * sigma + 1) + 1, sigma, cv2.CV_32F).ravel()


@lru_cache(64)
def _downwards(sigma: float, height: int) -> tuple[Array, Array]:
    """For each few rows: the matrix that smooths them down the columns, and the first row that it takes."""
    taps, rows = _taps(sigma), np.arange(cells(height, ROWS) * ROWS).reshape(-1, ROWS, 1)
    margin, length = len(taps) // 2, min(height, len(taps) - 1 + ROWS)
    firsts = (rows[:, :1] - margin).clip(0, height - length)
    sources = mirrored_places(rows.clip(max=height - 1) + np.arange(len(taps)) - margin, height) - firsts
    matrices = np.bincount((rows * length + sources).ravel(), np.tile(taps, rows.size), rows.size * length)
    return matrices.reshape(-1, ROWS, length).astype(np.float32), firsts.ravel()


@kernel
def _blur(plane: Array, matrices: Array, firsts: Array, taps: Array, columns: Array, out: Array) -> None:
    (height, width), margin = plane.shape, len(taps) // 2
    lines, zeros = np.empty((ROWS, len(columns)), np.float32), np.zeros((1, width), np.float32)
    for block in range(len(firsts)):
        near = plane[firsts[block] : firsts[block] + matrices.shape[2]]
        for left, right in ((0, width - width % LANES), (width - LANES, width)):  # the last lanes overlap
            multiply(matrices[block], near[:, left:right], zeros, NO_FLOOR, lines[:, margin + left :])
        for row in range(min(ROWS, height - block * ROWS)):
            line = lines[row]
            for k in range(margin):
                line[k] = line[margin + columns[k]]
                line[margin + width + k] = line[margin + columns[margin + width + k]]
            _across(line, taps, out[block * ROWS + row])


@kernel
def _across(line: Array, taps: Array, out: Array) -> None:
    """Two pixels at the same distance from the centre share a multiplication."""
    margin = len(taps) // 2
    for first in range(0, len(out), RUN):
        x = min(first, len(out) - RUN)  # the last run overlaps the one before
        centre, tap = x + margin, taps[margin]
        a, b = tap * load(line, (centre,)), tap * load(line, (centre + LANES,))
        c, d = tap * load(line, (centre + 2 * LANES,)), tap * load(line, (centre + 3 * LANES,))
        for k in range(margin):
            tap, before, after = taps[k], x + k, x + 2 * margin - k
            a += tap * (load(line, (before,)) + load(line, (after,)))
            b += tap * (load(line, (before + LANES,)) + load(line, (after + LANES,)))
            c += tap * (load(line, (before + 2 * LANES,)) + load(line, (after + 2 * LANES,)))
            d += tap * (load(line, (before + 3 * LANES,)) + load(line, (after + 3 * LANES,)))
        store(out, (x,), a)
        store(out, (x + LANES,), b)
        store(out, (x + 2 * LANES,), c)
        store(out, (x + 3 * LANES,), d)
