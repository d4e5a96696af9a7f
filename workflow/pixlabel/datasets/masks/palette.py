"""The colours in which classes are shown."""

import colorsys
import itertools
from collections.abc import Iterable, Iterator

from pixlabel.core.colours import Colour, colour_of
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import MaskValue

# Tableau 10, then its lighter companions.
_FIRST = (
    "#4e79a7 #f28e2b #59a14f #e15759 #edc948 #b07aa1 #76b7b2 #9c755f #ff9da7 #bab0ac "
    "#a0cbe8 #ffbe7d #8cd17d #b6992d #499894 #d37295 #79706e #d4a6c8 #d7b5a6 #f1ce63"
)
_GOLDEN_ANGLE = 0.381966


def class_colours(
    legend: Legend, mask_values: Iterable[MaskValue], listed: Iterable[MaskValue]
) -> tuple[Colour, ...]:
    """The masks' own colours, unless they are all grey or too dark to tell apart. Commonest values first."""
    own: dict[int | None, Colour] = {}
    candidates = [
        (mask_value, mask_value.colour) for mask_value in (*mask_values, *map(MaskValue.of, legend.labels))
    ]
    for mask_value, text in candidates + [(MaskValue(entry.number), entry.colour) for entry in listed]:
        if (colour := colour_of(text or "")) and colour not in own.values():
            own.setdefault(legend.label_of(mask_value), colour)
    if not any(max(colour) - min(colour) >= 32 for colour in own.values()):
        own = {}
    spare = (colour for colour in _distinct() if colour not in own.values())
    return tuple(own.get(label) or next(spare) for label in range(len(legend.classes)))


def _distinct() -> Iterator[Colour]:
    yield from filter(None, map(colour_of, _FIRST.split()))
    for step in itertools.count():
        levels = colorsys.hls_to_rgb(
            step * _GOLDEN_ANGLE % 1, (0.36, 0.52, 0.7)[step % 3], (0.7, 0.45)[step % 2]
        )
        red, green, blue = (round(255 * level) for level in levels)
        yield red, green, blue
