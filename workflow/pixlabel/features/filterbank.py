"""The 17 filters of TextonBoost (Shotton et al. 2006) on CIELab, with mirrored borders."""

from dataclasses import dataclass
from functools import cache, partial
from math import ceil
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.features.cielab import cielab
from pixlabel.features.strips import Filler, StripCue

if TYPE_CHECKING:
    from pixlabel.config.methods.textonboost import FilterBankSettings

TRUNCATE = 3  # a filter's radius, in σ

# Each response is a sum of separable terms: (channel, σ, order of derivative in y, the same in x).
RESPONSES = (
    *([(channel, sigma, 0, 0)] for sigma in (1, 2, 4) for channel in range(3)),
    *([(0, sigma, *orders)] for sigma in (2, 4) for orders in ((0, 1), (1, 0))),
    *([(0, sigma, 0, 2), (0, sigma, 2, 0)] for sigma in (1, 2, 4, 8)),
)


@dataclass(frozen=True)
class FilterBank(StripCue):
    """Nine Gaussians, four first derivatives and four Laplacians of Gaussians."""

    scale: float  # multiplies every σ

    @classmethod
    def of(cls, settings: "FilterBankSettings") -> Self:
        return cls(settings.filter_scale)

    @property
    def length(self) -> int:
        return len(RESPONSES)

    @property
    def margin(self) -> int:
        return ceil(TRUNCATE * 8 * self.scale)

    def filler(self, image: Array) -> Filler:
        rows, columns = (np.pad(np.arange(side), self.margin, "reflect") for side in image.shape[:2])
        return partial(_filter, cielab(image), rows, columns, *_terms(self.scale, self.margin))


def _half_taps(sigma: float, order: int) -> Array:
    """A Gaussian or its derivative from the centre outwards. The centre is halved, since it is met twice."""
    radius = ceil(TRUNCATE * sigma)
    x = np.arange(-radius, radius + 1)
    gaussian = np.exp(-0.5 * (x / sigma) ** 2)
    gaussian /= gaussian.sum()
    # With the truncated Gaussian's own variance in place of σ², a flat image has no Laplacian.
    taps = gaussian * (1, x / sigma**2, (x**2 - gaussian @ x**2) / sigma**4)[order]
    taps[radius] /= 2
    return taps[radius:]


@cache
def _terms(scale: float, margin: int) -> tuple[Array, Array]:
    """For each term: (response, channel, taps, y order, x order), and its half taps along y and x."""
    terms, taps = [], []
    for response, summands in enumerate(RESPONSES):
        for channel, sigma, *orders in summands:
            halves = np.array([_half_taps(sigma * scale, order) for order in orders])
            terms.append((response, channel, halves.shape[1], *orders))
            taps.append(np.pad(halves, ((0, 0), (0, margin + 1 - halves.shape[1]))))
    return np.array(terms), np.array(taps, np.float32)


@kernel
def _filter(
    lab: Array, rows: Array, columns: Array, terms: Array, taps: Array, top: int, strip: Array
) -> None:
    """`rows` and `columns` give the source of each position of the mirrored image."""
    width = lab.shape[2]
    margin = (len(columns) - width) // 2
    line = np.empty(len(columns), np.float32)
    inner = line[margin:]
    for y in range(strip.shape[1]):
        centre = margin + top + y
        strip[:, y] = 0
        for term in range(len(terms)):
            response, channel, count, y_order, x_order = terms[term]
            line[:] = 0
            for k in range(count):
                after, before = lab[channel, rows[centre + k]], lab[channel, rows[centre - k]]
                _add_taps(inner, after, before, taps[term, 0, k], y_order, width)
            for k in range(1, count):
                line[margin - k] = inner[columns[margin - k]]
                inner[width - 1 + k] = inner[columns[margin + width - 1 + k]]
            total = strip[response, y]
            for k in range(count):
                _add_taps(total, line[margin + k :], line[margin - k :], taps[term, 1, k], x_order, width)


@kernel
def _add_taps(total: Array, after: Array, before: Array, tap: float, order: int, width: int) -> None:
    """The two taps at one distance from the centre, which differ in sign for an odd derivative."""
    sign = np.float32(1 - 2 * (order & 1))
    for x in range(width):
        total[x] += tap * (after[x] + sign * before[x])
