"""Filters of one band at five scales: level, edges, ridges, texture, and what stands out from its ground."""

from collections.abc import Iterator

import cv2
import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array

SIGMAS = (0.7, 1.4, 2.8, 5.6, 11.0)
ENERGY_SIGMAS = ((2.4, 5.6), (3.8, 11.0))  # over which the edges of the two finest scales are averaged
SQUARES = (5, 11, 23, 47)  # what is narrower than one of these stands out against it
MARGIN = 52
FILTER_COUNT = 4 * len(SIGMAS) + len(SIGMAS) - 1 + 4 + 3 * len(SQUARES)


def levels(band: Array, sigmas: tuple[float, ...] = SIGMAS) -> Iterator[Array]:
    return (blurred(band, sigma) for sigma in sigmas)


def shape_filters(band: Array) -> Iterator[Array]:
    """`FILTER_COUNT` planes like the float32 `band`. None changes when the image is turned by a quarter."""
    smooth = list(levels(band))
    for scale, level in enumerate(smooth):
        slope, *curvatures = derivatives(level)
        yield from (level, slope, *curvatures)
        if scale:
            yield _signed_root(smooth[0] - level)
        if scale < len(ENERGY_SIGMAS):
            yield from (np.sqrt(blurred(slope, sigma)) for sigma in ENERGY_SIGMAS[scale])
    yield from _morphology(blurred(band, 1.0))


def blurred(band: Array, sigma: float) -> Array:
    side = 2 * int(3 * sigma + 1) + 1
    return cv2.GaussianBlur(band, (side, side), sigma, borderType=cv2.BORDER_REFLECT)


@kernel
def derivatives(level: Array) -> Array:
    """(3, H, W): the gradient's length, and the Hessian's eigenvalues, which find ridges and blobs."""
    height, width = level.shape
    planes, half = np.empty((3, height, width), np.float32), np.float32(0.5)
    rows = np.empty((3, width + 2), np.float32)
    for y in range(height):
        for k in range(3):
            row = level[min(max(y + k - 1, 0), height - 1)]
            for x in range(width):
                rows[k, x + 1] = row[x]
            rows[k, 0], rows[k, width + 1] = row[0], row[width - 1]
        above, middle, below = rows[0], rows[1], rows[2]
        for x in range(width):
            twice = middle[x + 1] + middle[x + 1]
            across, down = half * (middle[x + 2] - middle[x]), half * (below[x + 1] - above[x + 1])
            xx, yy = middle[x + 2] + middle[x] - twice, below[x + 1] + above[x + 1] - twice
            skew = half * (below[x + 2] + above[x] - below[x] - above[x + 2])
            spread = np.sqrt((xx - yy) * (xx - yy) + skew * skew)
            planes[0, y, x] = np.sqrt(across * across + down * down)
            planes[1, y, x], planes[2, y, x] = xx + yy + spread, xx + yy - spread
    return planes


def _morphology(band: Array) -> Iterator[Array]:
    """For each square: the bright and the dark top-hat, and where the pixel lies between the extremes."""
    lowest, highest, reached = band, band, 1
    for side in SQUARES:
        square, more = np.ones((side, side), np.uint8), np.ones((side - reached + 1,) * 2, np.uint8)
        lowest, highest, reached = cv2.erode(lowest, more), cv2.dilate(highest, more), side
        yield np.sqrt(band - cv2.dilate(lowest, square))
        yield np.sqrt(cv2.erode(highest, square) - band)
        yield np.sqrt((band - lowest) / (highest - lowest + np.float32(1e-4)))


def _signed_root(values: Array) -> Array:
    return np.copysign(np.sqrt(np.abs(values)), values)
