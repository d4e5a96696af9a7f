"""Regression stumps that classes share (Torralba et al. 2007).

Each sample has a weight w for each class, and z = 1 for its own class and -1 for the others. A group of
(sample, class) pairs answers Σwz / Σw, which lowers the weighted squared error by (Σwz)² / Σw: its gain.
"""

from dataclasses import dataclass

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array

TINY = 1e-30  # keeps an empty group's answer and gain at zero


@dataclass(frozen=True)
class Stumps:
    """The best stump on each of several features."""

    gains: Array
    thresholds: Array  # the highest level that counts as below
    shared: Array  # (features, classes): the classes that use the threshold


def histograms(levels: Array, labels: Array, weights: Array, level_count: int) -> Array:
    """(features, 2, levels, classes): Σw over all samples, and over those of the class itself."""
    sums = np.zeros((len(levels), 2, level_count, weights.shape[1]), np.float32)
    _accumulate(levels, labels, weights, sums)
    return sums.astype(np.float64)


def best_stumps(sums: Array) -> Stumps:
    """For each feature's histogram, grow the shared set greedily and keep the best set seen."""
    below = np.ascontiguousarray(sums.transpose(0, 1, 3, 2)).cumsum(axis=3)
    below[:, 1] = 2 * below[:, 1] - below[:, 0]
    count, classes = len(sums), sums.shape[3]
    stumps = Stumps(np.full(count, -1.0), np.zeros(count, np.uint8), np.zeros((count, classes), np.bool_))
    _grow(below, stumps.gains, stumps.thresholds, stumps.shared)
    return stumps


def answers(sums: Array, threshold: int, shared: Array) -> Array:
    """(2, classes) float32: what one feature's stump adds to each class, below and above its threshold."""
    sides = np.stack([side.sum(axis=1) for side in np.split(sums, [threshold + 1], axis=1)], axis=1)
    pooled = np.where(shared, sides[..., shared].sum(axis=2, keepdims=True), sides.sum(axis=1, keepdims=True))
    return ((2 * pooled[1] - pooled[0]) / (pooled[0] + TINY)).astype(np.float32)


@kernel
def _accumulate(levels: Array, labels: Array, weights: Array, sums: Array) -> None:
    for feature in range(len(levels)):
        everyone, own = sums[feature, 0], sums[feature, 1]
        for i in range(len(labels)):
            level, label = levels[feature, i], labels[i]
            own[level, label] += weights[i, label]
            for c in range(weights.shape[1]):
                everyone[level, c] += weights[i, c]


@kernel
def _grow(below: Array, gains: Array, thresholds: Array, shared: Array) -> None:
    """`below[feature]` is Σw and Σwz, by class, over the levels up to each threshold."""
    classes, levels = below.shape[2:]
    split = np.empty(levels)
    for feature in range(len(below)):
        w, wz = below[feature, 0], below[feature, 1]
        members = np.zeros(classes, np.bool_)
        pooled_w, pooled_wz = np.zeros(levels), np.zeros(levels)
        constants = 0.0  # the gain of the classes outside the set
        for c in range(classes):
            constants += _gain(w[c, -1], wz[c, -1])
        for _ in range(classes):
            best, joiner, threshold = -np.inf, 0, 0
            for c in range(classes):
                if members[c]:
                    continue
                all_w, all_wz = pooled_w[-1] + w[c, -1], pooled_wz[-1] + wz[c, -1]
                others = constants - _gain(w[c, -1], wz[c, -1])
                for t in range(levels):
                    low_w, low_wz = pooled_w[t] + w[c, t], pooled_wz[t] + wz[c, t]
                    split[t] = others + _gain(low_w, low_wz) + _gain(all_w - low_w, all_wz - low_wz)
                for t in range(levels):
                    if split[t] > best:
                        best, joiner, threshold = split[t], c, t
            members[joiner] = True
            constants -= _gain(w[joiner, -1], wz[joiner, -1])
            for t in range(levels):
                pooled_w[t] += w[joiner, t]
                pooled_wz[t] += wz[joiner, t]
            if best > gains[feature]:
                gains[feature], thresholds[feature] = best, threshold
                for c in range(classes):
                    shared[feature, c] = members[c]


@kernel
def _gain(w: float, wz: float) -> float:
    return wz * wz / max(w, abs(wz), TINY)  # |Σwz| ≤ Σw, but for rounding
