"""What the pixel network of `combined` is told about each cell: the scores of the windows around it."""

import numpy as np

from pixlabel.core.bilinear import add_interpolated
from pixlabel.core.grid import Array, Window
from pixlabel.core.protocols import Codes
from pixlabel.learn.network import softmax
from pixlabel.parts.classifiers.pixel_head import coarse_window
from pixlabel.parts.classifiers.window_scores import STRIDE, WindowScores, spacing


def context(scores: WindowScores, reach: int, codes: Codes, window: Window) -> Array:
    """(rows, columns, length) over the window's `coarse_window`.

    First comes the verdict of all windows together, then the roots of each one's probabilities, then the
    `surroundings`. Roots keep the network from fitting the noise among improbable classes.
    """
    shape = codes.shape
    window = coarse_window(window, shape, STRIDE)
    levels = []
    for radius in scores.radii:
        region = coarse_window(window, shape, spacing(radius))
        levels.append(refined(scores(codes, radius, region), spacing(radius), region, window))
    each = np.concatenate(levels, axis=2)
    features = [scores.verdict(each.mean(axis=2)), np.exp(each / 2).reshape(*each.shape[:2], -1)]
    return np.dstack([*features, surroundings(scores, reach, codes, window)] if reach else features)


def surroundings(scores: WindowScores, reach: int, codes: Codes, window: Window) -> Array:
    """The root of each class's share within `reach`. What lies around an object helps to name it."""
    radius = scores.radii[len(scores.radii) // 2]
    stride = spacing(radius)
    region = window.grown(reach + 2 * stride, codes.shape, stride)
    shares = softmax(scores.verdict(scores(codes, radius, region).mean(axis=2)))
    down, across = (tent(length, reach / stride) for length in shares.shape[:2])
    return refined(np.sqrt(np.tensordot(down, across @ shares, axes=1)), stride, region, window)


def tent(length: int, radius: float) -> Array:
    """The matrix that averages with weights which fall linearly to zero at `radius`."""
    places = np.arange(length, dtype=np.float32)
    weights = np.maximum(radius - np.abs(places[:, None] - places), 0)
    return weights / weights.sum(axis=1, keepdims=True)


def refined(values: Array, stride: int, region: Window, window: Window) -> Array:
    """A grid over `region`, interpolated at the cells of `STRIDE` in `window`."""
    rows, columns = np.mgrid[window.within(region).slices(STRIDE)]
    grid = values.reshape(*values.shape[:2], -1)
    fine = np.zeros((rows.size, grid.shape[2]), np.float32)
    add_interpolated(fine, 0, grid, stride // STRIDE, rows.ravel(), columns.ravel())
    return fine.reshape(*rows.shape, *values.shape[2:])
