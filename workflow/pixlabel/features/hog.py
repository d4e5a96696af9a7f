"""Histograms of oriented gradients (Dalal and Triggs 2005): one block, centred on every pixel."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.features.cielab import cielab
from pixlabel.features.strips import Filler, StripCue

if TYPE_CHECKING:
    from pixlabel.config.methods.textonboost import HogSettings


@dataclass(frozen=True)
class Hog(StripCue):
    """The block's cells in reading order, each with its bins, divided by the block's L2 norm."""

    bins: int  # over 180°, the first centred on half a bin's width
    cell: int  # pixels a side
    block: int  # cells a side
    epsilon: float

    @classmethod
    def of(cls, settings: "HogSettings") -> Self:
        return cls(settings.hog_bins, settings.hog_cell, settings.hog_block, settings.hog_epsilon)

    @property
    def length(self) -> int:
        return self.block**2 * self.bins

    @property
    def margin(self) -> int:
        return self.block * self.cell // 2 + 1

    def filler(self, image: Array) -> Filler:
        # Neighbouring blocks share their cells, so each cell is summed once for the whole image.
        lightness = np.pad(cielab(image)[0], self.margin, "reflect")
        magnitude, angle = cv2.cartToPolar(
            lightness[1:-1, 2:] - lightness[1:-1, :-2], lightness[2:, 1:-1] - lightness[:-2, 1:-1]
        )
        shape = magnitude.shape[0] - self.cell + 1, magnitude.shape[1] - self.cell + 1
        histograms = np.zeros((self.bins, *shape), np.float32)
        _sum_cells(magnitude, angle, self.cell, histograms)
        energies = np.einsum("bij,bij->ij", histograms, histograms)
        return partial(_normalise_blocks, histograms, energies, self.cell, self.block, self.epsilon)


@kernel
def _sum_cells(magnitude: Array, angle: Array, cell: int, histograms: Array) -> None:
    """`histograms[:, y, x]` gathers the votes of the cell whose first pixel is (y, x)."""
    bins, rows, columns = histograms.shape
    width = magnitude.shape[1]
    votes = np.empty((cell, width), np.float32)  # of the latest rows
    line = np.empty(width, np.float32)
    for orientation in range(bins):
        for y in range(len(magnitude)):
            _vote(magnitude[y], angle[y], orientation, bins, votes[y % cell])
            top = y - cell + 1
            if 0 <= top < rows:
                line[:] = 0
                for k in range(cell):
                    _add(line, votes[(top + k) % cell], width)
                for k in range(cell):
                    _add(histograms[orientation, top], line[k:], columns)


@kernel
def _vote(magnitude: Array, angle: Array, orientation: int, bins: int, votes: Array) -> None:
    """Linear interpolation between the two nearest bins, on a circle of 180°."""
    centre, period = np.float32(orientation + 0.5), np.float32(bins)
    per_radian = np.float32(bins / np.pi)
    for x in range(len(votes)):
        offset = angle[x] * per_radian - centre
        distance = abs(offset - period * np.rint(offset / period))
        votes[x] = magnitude[x] * max(np.float32(1) - distance, np.float32(0))


@kernel
def _add(total: Array, values: Array, count: int) -> None:
    for x in range(count):
        total[x] += values[x]


@kernel
def _normalise_blocks(
    histograms: Array, energies: Array, cell: int, block: int, epsilon: float, top: int, strip: Array
) -> None:
    bins, width = len(histograms), strip.shape[2]
    scale = np.empty(width, np.float32)
    for y in range(strip.shape[1]):
        scale[:] = epsilon * epsilon
        for place in range(block * block):
            _add(scale, energies[top + y + place // block * cell, place % block * cell :], width)
        for x in range(width):
            scale[x] = np.float32(1) / np.sqrt(scale[x])  # equation 3
        for place in range(block * block):
            row, left = top + y + place // block * cell, place % block * cell
            for orientation in range(bins):
                source, target = histograms[orientation, row, left:], strip[place * bins + orientation, y]
                for x in range(width):
                    target[x] = source[x] * scale[x]
