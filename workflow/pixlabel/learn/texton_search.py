"""Whitening, and two searches for the whitened centre that is nearest to a raw descriptor."""

from collections.abc import Callable

import numpy as np

from pixlabel.compiled import kernel
from pixlabel.grid import Array

Search = Callable[[Array], Array]
"""From (length, n) float32 descriptors to the n indices of their centres."""

ROUNDING = 1e-5  # a spread below this share of a cue's size is float32 noise


def whitening(samples: Array) -> tuple[Array, Array]:
    """The mean and scale that give a cue's values equal variances, which sum to one.

    So a long cue does not drown a short one. A value that never varies, like a and b in grey images, is dropped.
    """
    mean, spread = samples.mean(axis=0, dtype=np.float64), samples.std(axis=0, dtype=np.float64)
    varies = spread > ROUNDING * np.abs(samples).max()
    scale = np.zeros(len(mean), np.float32)
    scale[varies] = 1 / (spread[varies] * np.sqrt(varies.sum()))
    return mean.astype(np.float32), scale


def exact_search(centres: Array, mean: Array, scale: Array) -> Search:
    """One matrix product: the whitening is folded into the centres."""
    weights = centres * scale
    offsets = weights @ mean + 0.5 * np.einsum("ij,ij->i", centres, centres)
    return lambda descriptors: _closest(weights @ descriptors, offsets)


def approximate_search(centres: Array, mean: Array, scale: Array, *, tolerance: float) -> Search:
    """The (1 + ε) search of Arya et al. 1998 in a k-d tree."""
    from scipy.spatial import KDTree  # the exact search starts sooner without SciPy

    tree = KDTree(centres)
    return lambda descriptors: tree.query((descriptors.T - mean) * scale, eps=tolerance)[1]


@kernel
def _closest(products: Array, offsets: Array) -> Array:
    count = products.shape[1]
    best = np.full(count, -np.inf, np.float32)
    indices = np.zeros(count, np.int32)
    for centre in range(len(products)):
        offset, index = offsets[centre], np.int32(centre)
        for i in range(count):
            closeness = products[centre, i] - offset
            indices[i] = max(
                indices[i], np.int32(index * (closeness > best[i]))
            )  # no branch, so it vectorises
            best[i] = max(best[i], closeness)
    return indices
