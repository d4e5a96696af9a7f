"""Whitening, and two searches for the whitened centre that is nearest to a raw descriptor."""

from collections.abc import Callable

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array

Search = Callable[[Array], Array]
"""From (length, n) float32 descriptors to the n indices of their centres."""

ROUNDING = 1e-5  # a spread below this share of a cue's size is float32 noise
RIDGE = 0.01  # added to the correlations' eigenvalues, so that the faintest directions stay faint
LONGEST_DECORRELATED = 32  # a longer cue is only standardised: most of its directions are noise


def whitening(samples: Array) -> Array:
    """The matrix that gives a cue's values equal variances, which sum to one.

    So a long cue does not drown a short one. Values that never vary, like a and b in grey, are dropped.
    """
    covariance = np.atleast_2d(np.cov(samples, rowvar=False, bias=True))
    spread = np.sqrt(covariance.diagonal())
    varies = spread > ROUNDING * np.abs(samples).max()
    standardise = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    correlation = covariance * np.outer(standardise, standardise)
    if len(correlation) <= LONGEST_DECORRELATED:
        variances, axes = np.linalg.eigh(correlation)
    else:
        variances, axes = correlation.diagonal(), np.eye(len(correlation))
    total = np.sum(variances / (variances + RIDGE)) or 1
    return (standardise[:, None] * axes / np.sqrt((variances + RIDGE) * total)).astype(np.float32)


def exact_search(centres: Array, mean: Array, whitener: Array) -> Search:
    """One matrix product: the whitening is folded into the centres."""
    weights = centres @ whitener.T
    offsets = weights @ mean + 0.5 * np.einsum("ij,ij->i", centres, centres)
    return lambda descriptors: _closest(weights @ descriptors, offsets)


def approximate_search(centres: Array, mean: Array, whitener: Array, *, tolerance: float) -> Search:
    """The (1 + ε) search of Arya et al. 1998 in a k-d tree."""
    from scipy.spatial import KDTree  # the exact search starts sooner without SciPy

    tree = KDTree(centres)
    return lambda descriptors: tree.query((descriptors.T - mean) @ whitener, eps=tolerance)[1]


@kernel
def _closest(products: Array, offsets: Array) -> Array:
    count = products.shape[1]
    best = np.full(count, -np.inf, np.float32)
    indices = np.zeros(count, np.int32)
    for centre in range(len(products)):
        offset, index = offsets[centre], np.int32(centre)
        for i in range(count):
            closeness = products[centre, i] - offset
            # No branch, so it vectorises.
            indices[i] = max(indices[i], np.int32(index * (closeness > best[i])))
            best[i] = max(best[i], closeness)
    return indices
