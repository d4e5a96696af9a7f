"""Line charts as plain data. `figures` draws them as PNG, and the report as SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pixlabel.report.result import setting_text

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6b6b", "#b8a800")

_LOGARITHMIC_FROM = 16  # largest value over smallest
_CHARACTERS_ACROSS = 60  # of tick labels
_LONGEST_NUMBER = 6


class Line(NamedTuple):
    label: str
    points: Sequence[tuple[float, float]]
    colour: str
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    ticks: Mapping[str, float]  # from each label to its place along x
    lines: Sequence[Line]
    marked: tuple[float, float] | None = None  # the best point, which gets a ring
    dots: bool = True

    @property
    def slanted(self) -> bool:
        """Whether the tick labels are too long to stand side by side."""
        longest = max(map(len, self.ticks))
        return longest > _LONGEST_NUMBER and (longest + 1) * len(self.ticks) > _CHARACTERS_ACROSS

    def readable_ticks(self) -> dict[str, float]:
        """Without those that would run into the one before."""
        span = max(self.ticks.values()) - min(self.ticks.values())
        kept: dict[str, float] = {}
        free_from = -math.inf
        for label, place in sorted(self.ticks.items(), key=lambda tick: tick[1]):
            half_width = (3 if self.slanted else len(label) + 1) / 2 * span / _CHARACTERS_ACROSS
            if place - half_width >= free_from:
                kept[label], free_from = place, place + half_width
        return kept


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def places(values: Sequence[Any]) -> dict[str, float]:
    """Where values lie along an axis, by their text: numbers to scale, and anything else in a row."""
    by_text = {setting_text(value): value for value in values}
    if not all(type(value) in (int, float) for value in values):
        return {text: float(index) for index, text in enumerate(by_text)}
    logarithmic = min(values) > 0 and max(values) >= _LOGARITHMIC_FROM * min(values)
    return {text: math.log(value) if logarithmic else float(value) for text, value in by_text.items()}
