"""Where in an image each class usually lies."""

from itertools import pairwise

import numpy as np

from pixlabel.core.grid import VOID, Array

ROWS, COLUMNS = 16, 8
BLUR = 0.7  # in cells
DOUBTS = 2.0 ** np.arange(-1, 11)  # candidate numbers of imagined images in which a class lies everywhere


def layout(labels: Array, class_count: int) -> Array:
    """(ROWS, COLUMNS, classes): the pixels of each class in each part of the image."""
    down, across = (
        np.arange(parts + 1) * side // parts
        for side, parts in zip(labels.shape, (ROWS, COLUMNS), strict=True)
    )
    blocks = (
        labels[top:bottom, left:right] for top, bottom in pairwise(down) for left, right in pairwise(across)
    )
    counts = [np.bincount(block.ravel(), minlength=VOID + 1)[:class_count] for block in blocks]
    return np.array(counts, np.float32).reshape(ROWS, COLUMNS, class_count)


def position_evidence(layouts: Array) -> Array:
    """(ROWS, COLUMNS, classes): the log of how much likelier a class is to lie there than anywhere.

    Each image that holds a class has one vote. The doubt that best predicts a left-out image is added to the
    votes, so classes that lie anywhere, as under a microscope, get a flat map.
    """
    from scipy.ndimage import gaussian_filter

    votes = layouts / np.maximum(layouts.mean(axis=(1, 2), keepdims=True), 1e-6)
    blurred = gaussian_filter(votes, BLUR, axes=(1, 2))
    total = blurred.sum(axis=0)

    def log_density(sums: Array, doubt: float) -> Array:
        return np.log((sums + doubt) / (sums.mean(axis=(-3, -2), keepdims=True) + doubt))

    others = total - blurred
    return log_density(
        total, max(DOUBTS[::-1].tolist(), key=lambda doubt: np.vdot(votes, log_density(others, doubt)))
    )
