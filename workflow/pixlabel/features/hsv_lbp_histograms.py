"""The two margins of Omiya and Hotta's joint histogram, which as a whole is too sparse to pool."""

from dataclasses import dataclass

import numpy as np

from pixlabel.core.grid import Array, cells
from pixlabel.features.hsv_lbp import PATTERNS, HsvLbp

CELL = 5  # as in the paper, a histogram counts the 15 × 15 pixels around each region of 5 × 5


@dataclass(frozen=True)
class HsvLbpHistograms(HsvLbp):
    stride = CELL
    margin = CELL + 1

    def __call__(self, image: Array) -> Array:
        """(rows, columns, colours + 256) float32: the roots of each colour's and each pattern's count."""
        colours = self.hue_bins * self.saturation_bins * self.value_bins
        colour, pattern = np.divmod(super().__call__(image), PATTERNS)
        height, width = colour.shape
        shape = cells(height, CELL), cells(width, CELL), colours + PATTERNS
        first = np.add.outer(np.arange(height) // CELL * shape[1], np.arange(width) // CELL) * shape[2]
        counts = np.bincount(np.ravel([first + colour, first + colours + pattern]), minlength=np.prod(shape))
        padded = np.pad(counts.astype(np.uint8).reshape(shape), ((1, 1), (1, 1), (0, 0)), "edge")
        tall = padded[:-2] + padded[1:-1] + padded[2:]
        return np.sqrt(tall[:, :-2] + tall[:, 1:-1] + tall[:, 2:], dtype=np.float32)
