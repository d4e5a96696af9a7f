"""Four statistics of the grey-level co-occurrence matrix (Haralick et al. 1973) around every pixel."""

from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.features.strips import Filler, StripCue

if TYPE_CHECKING:
    from pixlabel.config.methods.textonboost import GlcmSettings

UNIT = 1 << 20  # statistics are summed in fixed point, so that a sliding window does not drift


@dataclass(frozen=True)
class Glcm(StripCue):
    """Energy, contrast, homogeneity and entropy of one symmetric matrix of the window's 0° and 90° pairs."""

    levels: int
    radius: int  # of the window
    distance: int  # between the pixels of a pair

    @classmethod
    def of(cls, settings: "GlcmSettings") -> Self:
        return cls(settings.glcm_levels, settings.glcm_radius, settings.glcm_distance)

    @property
    def length(self) -> int:
        return 4

    @property
    def margin(self) -> int:
        return self.radius

    def filler(self, image: Array) -> Filler:
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.uint16) * self.levels >> 8
        grey = np.pad(grey, self.radius, "reflect")
        across = _pair_codes(grey[:, : -self.distance], grey[:, self.distance :])
        down = _pair_codes(grey[: -self.distance], grey[self.distance :])
        side = 2 * self.radius + 1
        span = side - self.distance
        increments = _increments(self.levels, 2 * side * span)
        # Transposed, so that the column which enters the window is contiguous.
        return partial(_slide, across.T.copy(), down.T.copy(), side, span, increments)


def _pair_codes(first: Array, second: Array) -> Array:
    """Unordered pairs of levels, numbered in the order of `np.tril_indices`."""
    high = np.maximum(first, second)
    return (high * (high + 1) >> 1) + np.minimum(first, second)


@cache
def _increments(levels: int, pairs: int) -> Array:
    """[code, n]: what each statistic gains when a code's count goes from n to n + 1."""
    high, low = (level[:, None] for level in np.tril_indices(levels))
    share = np.arange(pairs + 1) / pairs
    entry = np.where(high == low, share, share / 2)  # unequal levels fill two entries of the matrix
    contrast = (high - low) ** 2
    factors = entry, contrast, 1 / (1 + contrast), -np.log(np.maximum(entry, 1e-12))
    terms = np.stack([share * factor for factor in factors], axis=2)
    return np.diff(np.rint(terms * UNIT), axis=1).astype(np.int32)


@kernel
def _slide(
    across: Array, down: Array, side: int, span: int, increments: Array, top: int, strip: Array
) -> None:
    """A window holds `span` columns of `side` pairs across, and `side` columns of `span` pairs down."""
    counts = np.empty(len(increments), np.uint16)
    for y in range(strip.shape[1]):
        counts[:] = 0
        energy = contrast = homogeneity = entropy = 0
        for x in range(1 - side, strip.shape[2]):
            for codes, columns, rows in ((across, span, side), (down, side, span)):
                if x > 0:
                    for k in range(rows):
                        code = codes[x - 1, np.uintp(top + y + k)]
                        count = np.uint16(counts[code] - 1)
                        counts[code] = count
                        energy -= increments[code, count, 0]
                        contrast -= increments[code, count, 1]
                        homogeneity -= increments[code, count, 2]
                        entropy -= increments[code, count, 3]
                if x + columns > 0:
                    for k in range(rows):
                        code = codes[x + columns - 1, np.uintp(top + y + k)]
                        count = counts[code]
                        counts[code] = count + 1
                        energy += increments[code, count, 0]
                        contrast += increments[code, count, 1]
                        homogeneity += increments[code, count, 2]
                        entropy += increments[code, count, 3]
            if x >= 0:
                strip[0, y, x] = energy / UNIT
                strip[1, y, x] = contrast / UNIT
                strip[2, y, x] = homogeneity / UNIT
                strip[3, y, x] = entropy / UNIT
