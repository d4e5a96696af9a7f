"""How many of the true objects were found."""

from typing import Any

import numpy as np

from pixlabel.core.grid import Array

LEAST_OVERLAP = 0.5  # intersection over union


def matches(truth: Array, found: Array, scored: Array, frames: int = 1) -> Array:
    """The counts of true objects, of found ones, and of pairs. Frames lie one after another.

    A found object that lies mostly where pixels are not `scored` counts neither way.
    """
    by_frame = (np.split(each, frames) for each in (truth, found, scored))
    return np.sum(list(map(_matches, *by_frame)), axis=0)


def _matches(truth: Array, found: Array, scored: Array) -> Array:
    true, ours = (each[scored].astype(np.int64) for each in (truth, found))
    whole = np.bincount(found.ravel())
    true_pixels, our_pixels = np.bincount(true), np.bincount(ours, minlength=len(whole))
    pairs, shared = np.unique((true << 32 | ours)[(true > 0) & (ours > 0)], return_counts=True)
    one, other = pairs >> 32, pairs & 0xFFFFFFFF
    # From a half on, an object has one partner, or two that tie.
    paired = shared >= LEAST_OVERLAP * (true_pixels[one] + our_pixels[other] - shared)
    counted = 2 * our_pixels > whole
    counted[other[paired]] = True
    partners = min(len(np.unique(one[paired])), len(np.unique(other[paired])))
    return np.array([np.count_nonzero(true_pixels[1:]), np.count_nonzero(counted[1:]), partners])


def object_scores(counts: Array) -> dict[str, Any]:
    """From the (images, 3) `matches`. A figure that does not exist is None."""
    true, found, matched = counts.sum(axis=0).tolist()

    def ratio(part: float, whole: int) -> float | None:
        return part / whole if whole else None

    return {
        "f1": ratio(2 * matched, true + found),
        "precision": ratio(matched, found),
        "recall": ratio(matched, true),
        "count_error": ratio(int(np.abs(counts[:, 1] - counts[:, 0]).sum()), true),
        "true": true,
        "found": found,
    }
