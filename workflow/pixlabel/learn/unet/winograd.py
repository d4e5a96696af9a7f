"""3 × 3 convolutions with a quarter of the multiplications: F(4 × 4, 3 × 3) of Lavin and Gray (2016).

A square of 6 × 6 pixels is transformed, so that the convolution becomes one matrix product for each of its 36
places. The way back gives the 4 × 4 pixels in its middle.
"""

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.core.lanes import LANES, Lanes, load, padded, spread, store
from pixlabel.core.products import NO_FLOOR, multiply

INNER, OUTER = 4, 6
SQUARES = 24  # at once, so that they stay in the processor's cache
_KERNEL_TRANSFORM = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24


def transformed(weights: Array) -> Array:
    """(36, slices, in, out in whole lanes) of (out, in, slices, 3, 3)."""
    both_ways = np.kron(_KERNEL_TRANSFORM, _KERNEL_TRANSFORM)
    taps = weights.reshape(*weights.shape[:3], 9).T
    return padded(np.tensordot(both_ways, taps, axes=1).astype(np.float32))


@kernel
def convolve(values: Array, weights: Array, biases: Array, out: Array) -> None:
    """With zeros around (slices, H, W, channels), and a ReLU. It reads up to whole lanes of channels."""
    slices, height, width, _ = values.shape
    places, depth, inputs, outputs = weights.shape
    across = (width + INNER - 1) // INNER
    count = across * ((height + INNER - 1) // INNER)
    before = np.zeros((places, SQUARES + 1, depth * inputs + LANES), np.float32)
    after = np.empty((places, SQUARES + 1, outputs), np.float32)  # the spare row staggers the cache's sets
    half, zeros = np.empty((OUTER, OUTER, LANES), np.float32), np.zeros((1, outputs), np.float32)
    matrices = weights.reshape(places, depth * inputs, outputs)
    for z in range(slices):
        for first in range(0, count, SQUARES):
            squares = min(SQUARES, count - first)
            for square in range(squares):
                row, column = divmod(first + square, across)
                for step in range(depth):  # ascending, so each overwrites the surplus lanes of the last
                    for c in range(0, inputs, LANES):
                        _gather(values, z + step - depth // 2, INNER * row - 1, INNER * column - 1, c, half)
                        _spread_out(half, before, square, step * inputs + c)
            for place in range(places):
                multiply(before[place, :squares], matrices[place], zeros, NO_FLOOR, after[place])
            for square in range(squares):
                row, column = divmod(first + square, across)
                for c in range(0, outputs, LANES):
                    _bring_back(after, square, c, half)
                    _scatter(half, load(biases, (c,)), out, z, INNER * row, INNER * column, c)


@kernel
def _gather(values: Array, z: int, top: int, left: int, c: int, half: Array) -> None:
    """A square's rows, each transformed."""
    slices, height, width, _ = values.shape
    for i in range(OUTER):
        y = top + i
        if 0 <= z < slices and 0 <= y < height and 0 <= left <= width - OUTER:
            a, b = load(values, (z, y, left, c)), load(values, (z, y, left + 1, c))
            d, e = load(values, (z, y, left + 2, c)), load(values, (z, y, left + 3, c))
            row = _there(a, b, d, e, load(values, (z, y, left + 4, c)), load(values, (z, y, left + 5, c)))
        else:
            for j in range(OUTER):
                inside = 0 <= z < slices and 0 <= y < height and 0 <= left + j < width
                store(half, (i, j, 0), load(values, (z, y, left + j, c)) if inside else spread(0))
            a, b, d = load(half, (i, 0, 0)), load(half, (i, 1, 0)), load(half, (i, 2, 0))
            row = _there(a, b, d, load(half, (i, 3, 0)), load(half, (i, 4, 0)), load(half, (i, 5, 0)))
        for j in range(OUTER):
            store(half, (i, j, 0), row[j])


@kernel
def _spread_out(half: Array, before: Array, square: int, c: int) -> None:
    for j in range(OUTER):
        a, b, d = load(half, (0, j, 0)), load(half, (1, j, 0)), load(half, (2, j, 0))
        column = _there(a, b, d, load(half, (3, j, 0)), load(half, (4, j, 0)), load(half, (5, j, 0)))
        for i in range(OUTER):
            store(before, (OUTER * i + j, square, c), column[i])


@kernel
def _bring_back(after: Array, square: int, c: int, half: Array) -> None:
    for j in range(OUTER):
        a, b = load(after, (j, square, c)), load(after, (j + OUTER, square, c))
        d, e = load(after, (j + 2 * OUTER, square, c)), load(after, (j + 3 * OUTER, square, c))
        f, g = load(after, (j + 4 * OUTER, square, c)), load(after, (j + 5 * OUTER, square, c))
        column = _back(a, b, d, e, f, g)
        for i in range(INNER):
            store(half, (i, j, 0), column[i])


@kernel
def _scatter(half: Array, bias: Lanes, out: Array, z: int, top: int, left: int, c: int) -> None:
    for i in range(min(INNER, out.shape[1] - top)):
        a, b, d = load(half, (i, 0, 0)), load(half, (i, 1, 0)), load(half, (i, 2, 0))
        row = _back(a, b, d, load(half, (i, 3, 0)), load(half, (i, 4, 0)), load(half, (i, 5, 0)))
        for j in range(INNER):
            if left + j < out.shape[2]:
                store(out, (z, top + i, left + j, c), max(row[j] + bias, 0))


@kernel
def _there(d0: Lanes, d1: Lanes, d2: Lanes, d3: Lanes, d4: Lanes, d5: Lanes) -> tuple[Lanes, ...]:
    """The paper's Bᵀd."""
    even, odd, near, far = d4 - 4 * d2, d3 - 4 * d1, d4 - d2, 2 * (d3 - d1)
    return 4 * d0 - 5 * d2 + d4, even + odd, even - odd, near + far, near - far, 4 * d1 - 5 * d3 + d5


@kernel
def _back(m0: Lanes, m1: Lanes, m2: Lanes, m3: Lanes, m4: Lanes, m5: Lanes) -> tuple[Lanes, ...]:
    """The paper's Aᵀm."""
    near, far, rise, climb = m1 + m2, m3 + m4, m1 - m2, m3 - m4
    return m0 + near + far, rise + 2 * climb, near + 4 * far, rise + 8 * climb + m5
