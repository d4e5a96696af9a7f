"""The colours in which classes are shown."""

from collections.abc import Iterable

from pixlabel.core.colours import Colour, colour_of, default_colours
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import MaskValue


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
    spare = (colour for colour in default_colours() if colour not in own.values())
    return tuple(own.get(label) or next(spare) for label in range(len(legend.classes)))
