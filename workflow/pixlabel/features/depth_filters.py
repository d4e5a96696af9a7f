"""Filters across the slices of one band, on the same real scales as those within a slice."""

import math
from collections.abc import Iterator

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.features.gaussian import blurred
from pixlabel.features.shape_filters import derivatives

SIGMAS = (1.0, 2.4)  # in pixels
NARROWEST = (0.6, 1.0)  # in slices, so that coarse slices still see their neighbours
MOST_REACH = 12  # slices
DEPTH_FILTER_COUNT = 8 * len(SIGMAS)


def depth_weights(aspect: float) -> Array:
    """(scales, 3, slices): a Gaussian and its first two derivatives, for slices `aspect` pixels apart."""
    sigmas = np.maximum(np.divide(SIGMAS, aspect), NARROWEST)[:, None]
    reach = min(math.ceil(2.5 * sigmas.max()), MOST_REACH)
    steps = np.arange(-reach, reach + 1) / sigmas
    bell = np.exp(-(steps**2) / 2)
    bell /= bell.sum(axis=1, keepdims=True)
    curve = (steps**2 - (steps**2 * bell).sum(axis=1, keepdims=True)) * bell
    return np.stack([bell, steps * bell, curve], axis=1).astype(np.float32)


def depth_filters(slices: Array, weights: Array) -> Iterator[Array]:
    """`DEPTH_FILTER_COUNT` planes for the middle of (slices, H, W), which may run either way."""
    for sigma, (mean, slope, curve) in zip(SIGMAS, np.tensordot(weights, slices, axes=1), strict=True):
        level, wide = blurred(mean, sigma), blurred(mean, 2 * sigma)
        steep, rise = derivatives(level, np.empty((3, *level.shape), np.float32)), blurred(slope, sigma)
        yield from (level, wide, np.hypot(sigma * steep[0], rise), steep[1], steep[2])
        yield from (np.abs(rise), blurred(curve, sigma), blurred(curve, 2 * sigma))
