"""Filters of one band at five scales: level, edges, ridges, texture, and what stands out from its ground."""

import cv2
import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.features.gaussian import blurred
from pixlabel.features.pixel_cues import signed_root

SIGMAS = (0.7, 1.4, 2.8, 5.6, 11.0)
ENERGY_SIGMAS = ((2.4, 5.6), (3.8, 11.0))  # over which the edges of the two finest scales are averaged
SQUARES = (5, 11, 23, 47)  # what is narrower than one of these stands out against it
MARGIN = 52
FILTER_COUNT = 4 * len(SIGMAS) + len(SIGMAS) - 1 + 4 + 3 * len(SQUARES)


def shape_filters(band: Array, out: Array) -> None:
    """Fills `FILTER_COUNT` planes like the float32 `band`. They turn with it by quarters."""
    first = 0
    for scale, sigma in enumerate(SIGMAS):
        level, slope = blurred(band, sigma, out[first]), out[first + 1]
        derivatives(level, out[first + 1 : first + 4])
        first += 4
        if scale:
            _signed_root_of_difference(out[0].ravel(), level.ravel(), out[first].ravel())
            first += 1
        for wider in ENERGY_SIGMAS[scale] if scale < len(ENERGY_SIGMAS) else ():
            np.sqrt(blurred(slope, wider, out[first]), out=out[first])
            first += 1
    _morphology(blurred(band, 1.0), out[first:])


@kernel
def derivatives(level: Array, planes: Array) -> Array:
    """Fills (3, H, W): the gradient's length, and the Hessian's eigenvalues, which find ridges and blobs."""
    height, width = level.shape
    rows, half = np.empty((3, width + 2), np.float32), np.float32(0.5)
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


def _morphology(band: Array, out: Array) -> None:
    """For each square: the bright and the dark top-hat, and where the pixel lies between the extremes."""
    lowest, highest, reached = band, band, 1
    for side, planes in zip(SQUARES, out.reshape(len(SQUARES), 3, *band.shape), strict=True):
        square, more = np.ones((side, side), np.uint8), np.ones((side - reached + 1,) * 2, np.uint8)
        lowest, highest, reached = cv2.erode(lowest, more), cv2.dilate(highest, more), side
        cv2.dilate(lowest, square, planes[0])
        cv2.erode(highest, square, planes[1])
        _compare(band.ravel(), lowest.ravel(), highest.ravel(), *planes.reshape(3, -1))


@kernel
def _compare(band: Array, lowest: Array, highest: Array, opened: Array, closed: Array, place: Array) -> None:
    for i in range(len(band)):
        opened[i], closed[i] = np.sqrt(band[i] - opened[i]), np.sqrt(closed[i] - band[i])
        place[i] = np.sqrt((band[i] - lowest[i]) / (highest[i] - lowest[i] + np.float32(1e-4)))


@kernel
def _signed_root_of_difference(first: Array, second: Array, out: Array) -> None:
    for i in range(len(out)):
        out[i] = signed_root(first[i] - second[i])
