"""Colours, and their one spelling: `#rrggbb`."""

import colorsys
import itertools
import re
from collections.abc import Iterator
from functools import cache

Colour = tuple[int, int, int]

# Both are black to the eye, but no class's colour, so an editor's copy of a label file tells them apart.
INVALID_COLOUR = (1, 0, 2)
SPARE_COLOUR = (2, 0, 1)  # of the numbers that have no class yet
# Tableau 10, then its lighter companions.
_FIRST = (
    "#4e79a7 #f28e2b #59a14f #e15759 #edc948 #b07aa1 #76b7b2 #9c755f #ff9da7 #bab0ac "
    "#a0cbe8 #ffbe7d #8cd17d #b6992d #499894 #d37295 #79706e #d4a6c8 #d7b5a6 #f1ce63"
)
_GOLDEN_ANGLE = 0.381966


def spell(colour: Colour) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def colour_of(value: object) -> Colour | None:
    if not isinstance(value, str) or not re.fullmatch("#[0-9a-f]{6}", value):
        return None
    red, green, blue = bytes.fromhex(value[1:])
    return red, green, blue


@cache
def default_ranks() -> dict[str, int]:
    """The class that each default colour belongs to."""
    return {spell(colour): rank for rank, colour in enumerate(itertools.islice(default_colours(), 255))}


def default_colours() -> Iterator[Colour]:
    """For classes that have none of their own, in the classes' order. Label files rely on that order."""
    yield from filter(None, map(colour_of, _FIRST.split()))
    for step in itertools.count():
        levels = colorsys.hls_to_rgb(
            step * _GOLDEN_ANGLE % 1, (0.36, 0.52, 0.7)[step % 3], (0.7, 0.45)[step % 2]
        )
        red, green, blue = (round(255 * level) for level in levels)
        yield red, green, blue
