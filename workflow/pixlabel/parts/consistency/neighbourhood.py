"""Label consistency (Omiya and Hotta, equation 8): the product of neighbouring regions' posteriors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, Scores
from pixlabel.core.protocols import Codes, ScoredExample

if TYPE_CHECKING:
    from pixlabel.config.methods.neighbourhood import NeighbourhoodSettings


@dataclass(frozen=True)
class Neighbourhood:
    size: int  # regions along a side; odd
    region_size: int  # pixels

    @classmethod
    def fit(cls, examples: Sequence[ScoredExample], settings: "NeighbourhoodSettings") -> Self:
        return cls(settings.neighbourhood_size, settings.region_size)

    def __call__(self, scores: Scores, codes: Codes) -> Scores:
        """The geometric mean, which gives the product's labels without its overconfidence.

        Scores finer than the regions are averaged over as many pixels, around each of their own cells.
        """
        side = max(self.size, self.size * self.region_size // scores.stride)
        return replace(scores, values=_box_means(np.ascontiguousarray(scores.values), side // 2))


@kernel
def _box_means(values: Array, radius: int) -> Array:
    """Over the neighbours that exist. Running sums would turn -inf into NaN, and differ between tiles."""
    rows, columns, classes = values.shape
    means, down = np.zeros_like(values), np.empty(columns * classes, np.float32)
    for row in range(rows):
        top, bottom = max(row - radius, 0), min(row + radius + 1, rows)
        down.fill(0)
        for other in range(top, bottom):
            _add(down, values[other].ravel())
        across = means[row].ravel()
        _add(across, down)
        for shift in range(classes, (radius + 1) * classes, classes):
            _add(across, down[shift:])
            _add(across[shift:], down)
        for column in range(columns):
            count = (bottom - top) * (min(column + radius + 1, columns) - max(column - radius, 0))
            for channel in range(classes):
                means[row, column, channel] /= np.float32(count)
    return means


@kernel
def _add(totals: Array, values: Array) -> None:
    for i in range(min(len(totals), len(values))):
        totals[i] += values[i]
