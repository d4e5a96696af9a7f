"""A CIELab filter bank's responses within each cell: how strong, which way, and in what colours."""

from dataclasses import dataclass

import cv2
import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.features.cielab import cielab

CELL = 4
# Each band is what one more blur removes: (σ of that blur, whether the image is halved before it).
BANDS = ((0.7, False), (1.2, False), (1.2, True), (1.2, True))
SUMS = 13
STATISTICS = 10
COLOUR_UNITS = np.array([12, 6, 6], np.float32)  # of L, a and b: each counts as much as a factor e in energy


@dataclass(frozen=True)
class BandEnergy:
    """Four octaves, from single pixels to σ ≈ 6. A mirrored image has the same values."""

    stride = CELL
    margin = 40

    def __call__(self, image: Array) -> Array:
        """(rows, columns, 43) float32: the mean colour, then `_statistics` for each band."""
        planes = _lab_in_whole_cells(image)
        rows, columns = planes.shape[1] // CELL, planes.shape[2] // CELL
        descriptors = np.empty((rows, columns, 3 + len(BANDS) * STATISTICS), np.float32)
        descriptors[..., :3] = np.dstack(list(_shrunk(planes, CELL))) / COLOUR_UNITS
        for band, (sigma, halved) in enumerate(BANDS):
            planes = _shrunk(planes, 2) if halved else planes
            smooth = np.stack([cv2.GaussianBlur(plane, (7, 7), sigma) for plane in planes])
            means = np.zeros((rows, columns, SUMS), np.float32)
            _cell_means(planes, smooth, np.pad(smooth[0], 1, "edge"), means)
            _statistics(cv2.GaussianBlur(means, (3, 3), 0.65), 3 + band * STATISTICS, descriptors)
            planes = smooth
        return descriptors


def _lab_in_whole_cells(image: Array) -> Array:
    height, width = image.shape[:2]
    return cielab(cv2.copyMakeBorder(image, 0, -height % CELL, 0, -width % CELL, cv2.BORDER_REFLECT))


def _shrunk(planes: Array, factor: int) -> Array:
    size = planes.shape[2] // factor, planes.shape[1] // factor
    return np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in planes])


@kernel
def _cell_means(planes: Array, smooth: Array, padded: Array, means: Array) -> None:
    """The means of what `_statistics` needs. `padded` is the smooth lightness with a border of one pixel."""
    _, height, width = planes.shape
    side = height // len(means)
    lines = np.empty((SUMS, width), np.float32)
    half = np.float32(0.5)
    for row in range(len(means)):
        lines[:] = 0
        for y in range(row * side, (row + 1) * side):
            for channel in range(3):
                for x in range(width):
                    response = planes[channel, y, x] - smooth[channel, y, x]
                    lines[channel, x] += abs(response)
                    lines[3 + channel, x] += response * response
            for channel in range(1, 3):
                for x in range(width):
                    light = planes[0, y, x] - smooth[0, y, x]
                    lines[5 + channel, x] += light * (planes[channel, y, x] - smooth[channel, y, x])
            for x in range(width):
                light = planes[0, y, x] - smooth[0, y, x]
                lines[8, x] += light * abs(light)
            for x in range(width):
                dx, dy = padded[y + 1, x + 2] - padded[y + 1, x], padded[y + 2, x + 1] - padded[y, x + 1]
                lines[9, x] += abs(dx)
                lines[10, x] += abs(dy)
                lines[11, x] += half * (abs(dx + dy) + abs(dx - dy))
                lines[12, x] += dy
        share = np.float32(1 / side**2)
        for column in range(means.shape[1]):
            for k in range(SUMS):
                total = np.float32(0)
                for x in range(column * side, (column + 1) * side):
                    total += lines[k, x]
                means[row, column, k] = share * total


@kernel
def _statistics(means: Array, first: int, descriptors: Array) -> None:
    """Six log-energies (L, a, b, across, down, diagonal), then four ratios that contrast does not change.

    These are the correlations of L with a and with b, whether spots are light or dark, and whether
    lightness rises or falls downwards.
    """
    floor = np.float32(0.1)
    for row in range(means.shape[0]):
        for column in range(means.shape[1]):
            mean, out = means[row, column], descriptors[row, column, first:]
            for k in range(3):
                out[k] = np.log(mean[k] + floor)
                out[3 + k] = np.log(mean[9 + k] + floor)
            variance = mean[3] + floor
            out[6] = mean[6] / np.sqrt(variance * (mean[4] + floor))
            out[7] = mean[7] / np.sqrt(variance * (mean[5] + floor))
            out[8] = mean[8] / variance
            out[9] = mean[12] / (mean[10] + floor)
