"""Fisher vectors (Perronnin et al. 2010) of windows, from each descriptor's word and residual."""

import math
from typing import NamedTuple

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, Grid
from pixlabel.core.lanes import LANES, load, padded, spread, store, total
from pixlabel.core.products import NO_FLOOR, multiply
from pixlabel.learn.codebook import UNIT

AT_ONCE = 48  # windows whose vectors stay in the processor's cache


class Windows(NamedTuple):
    """Windows with the codes around them. A descriptor's weight falls linearly from centre to radius."""

    words: Array  # (rows, columns, descriptors a cell)
    residuals: Array  # with one more axis, in whole lanes
    squares: Array  # the mean square of each lane: that of one deviation, or 0 where it only fills up
    centres: Array  # (n, 2), in cells
    down: float
    across: float

    @classmethod
    def of(cls, codes: Grid, centres: Array, radii: tuple[float, float], skip: int) -> "Windows":
        """In pixels: (n, 2) `centres`, and `radii` down and across. Each `skip`-th row and column counts."""
        places, reach = (centres / codes.stride - 0.5) / skip, np.divide(radii, codes.stride * skip)
        top, left = corner = np.maximum(places.min(axis=0, initial=1e9) - reach, 0).astype(int)
        bottom, right = (places.max(axis=0, initial=0) + reach + 1).astype(int)
        near = codes.values[::skip, ::skip][top:bottom, left:right]
        squares = padded(np.full(near.shape[-1] - 1, UNIT**2, np.float32))
        return cls(
            near[..., 0].copy(),
            padded(near[..., 1:]),
            squares,
            np.ascontiguousarray(places - corner),
            *reach.tolist(),
        )


class LinearModel(NamedTuple):
    """Of Fisher vectors, laid out for `fisher_logits`."""

    weights: Array  # (words, 2 · dimensions, classes), in whole lanes
    biases: Array

    @classmethod
    def of(cls, model: Array, words: int) -> "LinearModel":
        """From (length + 1, classes): weights, then biases."""
        weights = padded(model[:-1].reshape(words, 2, -1, model.shape[1]), 2)
        return cls(weights.reshape(words, -1, weights.shape[-1]), model[-1].copy())


def fisher_vectors(windows: Windows, words: int) -> Array:
    """(n, words · 2 · dimensions) float32, each of unit length."""
    count, dimensions = len(windows.centres), np.count_nonzero(windows.squares)
    vectors = np.zeros((count, words, 2 * len(windows.squares)), np.float32)
    _describe(windows, vectors)
    return vectors.reshape(count, words, 2, len(windows.squares))[..., :dimensions].reshape(
        count, words * 2 * dimensions
    )


@kernel
def _describe(windows: Windows, vectors: Array) -> None:
    sums, masses = np.zeros(vectors.shape[1:], np.float32), np.zeros(vectors.shape[1], np.float32)
    for i in range(len(vectors)):
        _pool(windows, i, sums, masses)
        square = np.float32(1e-12)
        for word in range(len(masses)):
            if masses[word]:
                square += _take_roots(sums, masses, word, windows.squares, vectors, (i, word))
        flat, scale = vectors[i].ravel(), np.float32(1) / np.sqrt(square)
        for k in range(len(flat)):
            flat[k] *= scale


@kernel
def fisher_logits(windows: Windows, model: LinearModel) -> Array:
    """(n, classes). A small window holds few of the words, and only their weights are used."""
    words, length, width = model.weights.shape
    sums, masses = np.zeros((words, length), np.float32), np.zeros(words, np.float32)
    roots, holders = np.empty((words, AT_ONCE, length), np.float32), np.empty((words, AT_ONCE), np.intp)
    logits, squares = (
        np.zeros((len(windows.centres), width), np.float32),
        np.empty(len(windows.centres), np.float32),
    )
    products, zeros = np.empty((AT_ONCE, width), np.float32), np.zeros((1, width), np.float32)
    for first in range(0, len(logits), AT_ONCE):
        counts = np.zeros(words, np.intp)
        for i in range(first, min(first + AT_ONCE, len(logits))):
            _pool(windows, i, sums, masses)
            squares[i] = 1e-12
            for word in range(words):
                if masses[word]:
                    squares[i] += _take_roots(
                        sums, masses, word, windows.squares, roots, (word, counts[word])
                    )
                    holders[word, counts[word]] = i
                    counts[word] += 1
        for word in range(words):
            multiply(roots[word, : counts[word]], model.weights[word], zeros, NO_FLOOR, products)
            for row in range(counts[word]):
                for c in range(0, width, LANES):
                    at = holders[word, row], c
                    store(logits, at, load(logits, at) + load(products, (row, c)))
    scaled = np.empty((len(logits), len(model.biases)), np.float32)
    for i in range(len(logits)):
        scale = np.float32(1) / np.sqrt(squares[i])
        for c in range(len(model.biases)):
            scaled[i, c] = scale * logits[i, c] + model.biases[c]
    return scaled


@kernel
def _pool(windows: Windows, index: int, sums: Array, masses: Array) -> None:
    """Add a window's residuals and then their squares to each word's sums, and their weights to its mass."""
    words, residuals, _, centres, down, across = windows
    (rows, columns, depth, length), y, x = residuals.shape, centres[index, 0], centres[index, 1]
    for row in _within(y, down, rows):
        for column in _within(x, across, columns):
            weight = np.float32((1 - abs(row - y) / down) * (1 - abs(column - x) / across))
            for scale in range(depth):
                word = np.uintp(words[row, column, scale])
                masses[word] += weight
                for k in range(0, length, LANES):
                    residual = load(residuals, (row, column, scale, k))
                    weighted = weight * residual
                    store(sums, (word, k), load(sums, (word, k)) + weighted)
                    store(sums, (word, length + k), load(sums, (word, length + k)) + weighted * residual)


@kernel
def _within(centre: float, radius: float, length: int) -> range:
    return range(max(0, int(np.ceil(centre - radius))), min(length, int(centre + radius) + 1))


@kernel
def _take_roots(
    sums: Array, masses: Array, word: int, squares: Array, out: Array, at: tuple[int, int]
) -> np.float32:
    """The signed roots of a word's two gradients. Clears its sums, and gives the roots' square."""
    length, square = len(squares), spread(0)
    for k in range(0, length, LANES):
        mean = load(sums, (word, k))
        deviation = (load(sums, (word, length + k)) - masses[word] * load(squares, (k,))) * (0.5**0.5 / UNIT)
        square += abs(mean) + abs(deviation)
        store(out, (at[0], at[1], k), math.copysign(math.sqrt(abs(mean)), mean))
        store(out, (at[0], at[1], length + k), math.copysign(math.sqrt(abs(deviation)), deviation))
        store(sums, (word, k), spread(0))
        store(sums, (word, length + k), spread(0))
    masses[word] = 0
    return total(square)
