"""Fisher vectors (Perronnin et al. 2010) of windows, from each descriptor's word and residual."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, Grid
from pixlabel.learn.kmeans import kmeans, nearest

UNIT = 32  # int8 steps to one standard deviation


@dataclass(frozen=True)
class Codebook:
    """Principal components, and a mixture of Gaussians over them in which each descriptor has one word."""

    mean: Array  # (length,)
    components: Array  # (length, dimensions)
    centres: Array  # (words, dimensions)
    deviations: Array  # (words, dimensions)

    @classmethod
    def fit(cls, descriptors: Array, *, words: int, dimensions: int, seed: int) -> Self:
        mean = descriptors.mean(axis=0)
        centred = descriptors - mean
        components = principal_components(centred, dimensions)
        points = centred @ components
        centres = kmeans(points, words, seed=seed)
        word = nearest(points, centres)
        squares = np.square(points - centres[word])
        usual = squares.mean(axis=0) + 1e-4 * squares.mean() + 1e-12
        # A floor keeps the word of flat patches from magnifying noise.
        variances = [
            squares[word == k].sum(axis=0) / max(1, (word == k).sum()) + 0.1 * usual for k in range(words)
        ]
        return cls(mean, components, centres, np.sqrt(variances).astype(np.float32))

    def encode(self, descriptors: Array) -> Array:
        """(n, 1 + dimensions) int8: the nearest word, then the residual in `UNIT`s."""
        points = descriptors @ self.components
        points -= self.mean @ self.components
        codes = np.empty((len(points), 1 + points.shape[1]), np.int8)
        _quantise(points, nearest(points, self.centres), self.centres, UNIT / self.deviations, codes)
        return codes


def principal_components(centred: Array, count: int) -> Array:
    """(length, count) float32, the strongest first."""
    _, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    return np.ascontiguousarray(axes[:, ::-1][:, :count], np.float32)


@kernel
def _quantise(points: Array, words: Array, centres: Array, gains: Array, codes: Array) -> None:
    for i in range(len(points)):
        word = words[i]
        codes[i, 0] = word
        for k in range(points.shape[1]):
            residual = np.rint((points[i, k] - centres[word, k]) * gains[word, k])
            codes[i, 1 + k] = np.int32(min(max(residual, np.float32(-127)), np.float32(127)))


def fisher_vectors(codes: Grid, words: int, centres: Array, radii: tuple[float, float], skip: int) -> Array:
    """(n, words · 2 · dimensions) float32, each of unit length.

    `centres` is (n, 2) and `radii` is (down, across), in pixels. A descriptor's weight falls linearly from
    the centre to the radius. Only every `skip`-th row and column of the codes is read.
    """
    vectors = np.zeros((len(centres), words, 2, codes.values.shape[-1] - 1), np.float32)
    on_grid = np.ascontiguousarray(centres / codes.stride - 0.5, np.float64)
    _pool(codes.values, on_grid, radii[0] / codes.stride, radii[1] / codes.stride, skip, vectors)
    return vectors.reshape(len(centres), words * 2 * vectors.shape[-1])


@kernel
def _pool(codes: Array, centres: Array, down: float, across: float, skip: int, vectors: Array) -> None:
    rows, columns, depth, length = codes.shape
    masses = np.empty(vectors.shape[1], np.float32)
    for i in range(len(centres)):
        y, x = centres[i, 0], centres[i, 1]
        masses[:] = 0
        for row in _within(y, down, skip, rows):
            for column in _within(x, across, skip, columns):
                weight = np.float32((1 - abs(row - y) / down) * (1 - abs(column - x) / across))
                for scale in range(depth):
                    word = np.uintp(codes[row, column, scale, 0])
                    masses[word] += weight
                    for k in range(length - 1):
                        residual = np.float32(codes[row, column, scale, 1 + k])
                        vectors[i, word, 0, k] += weight * residual
                        vectors[i, word, 1, k] += weight * residual * residual
        _normalise(vectors[i], masses)


@kernel
def _within(centre: float, radius: float, skip: int, length: int) -> range:
    return range(
        max(0, int(np.ceil((centre - radius) / skip)) * skip), min(length, int(centre + radius) + 1), skip
    )


@kernel
def _normalise(vector: Array, masses: Array) -> None:
    """Turn the sums of squares into gradients of the deviations, then take signed roots of the shares."""
    for word in range(len(masses)):
        expected = masses[word] * np.float32(UNIT * UNIT)
        for k in range(vector.shape[2]):
            vector[word, 1, k] = (vector[word, 1, k] - expected) * np.float32(0.5**0.5 / UNIT)
    flat = vector.ravel()
    total = np.float32(1e-12)
    for k in range(len(flat)):
        total += abs(flat[k])
    for k in range(len(flat)):
        flat[k] = np.copysign(np.sqrt(abs(flat[k]) / total), flat[k])
