"""Descriptors as a word and a residual in bytes, from which Fisher vectors are summed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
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
