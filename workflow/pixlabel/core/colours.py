"""Colours, and their one spelling: `#rrggbb`."""

import re

Colour = tuple[int, int, int]


def spell(colour: Colour) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def colour_of(value: object) -> Colour | None:
    if not isinstance(value, str) or not re.fullmatch("#[0-9a-f]{6}", value):
        return None
    red, green, blue = bytes.fromhex(value[1:])
    return red, green, blue
