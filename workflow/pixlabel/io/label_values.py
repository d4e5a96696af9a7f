"""What a label file holds for each class: the user's own numbers where there are any, and else indices."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any, Self

import numpy as np

from pixlabel.core.colours import INVALID_COLOUR, SPARE_COLOUR, Colour, colour_of, default_colours, spell
from pixlabel.core.grid import VOID, Array


def is_ground(name: str) -> bool:
    """Whether a class is what objects lie on: it is called so, or is an unnamed zero."""
    return name.lower() in ("background", "0", "#000000")


@dataclass(frozen=True)
class LabelValues:
    legend: dict[str, Any]  # as `Legend` writes it: the mask values behind each class
    numbers: tuple[int, ...]  # for each class
    invalid: int
    colours: tuple[Colour, ...]

    @classmethod
    def of(cls, legend_text: str, colours: Sequence[Sequence[int]]) -> Self:
        legend = json.loads(legend_text)
        firsts = [values[0] for values in legend["classes"].values()]
        own = all(isinstance(value, int) for value in firsts)
        numbers = tuple(firsts if own else range(len(firsts)))
        taken = {*numbers, *(value for values in legend["classes"].values() for value in values if own)}
        # A value that the user has declared void stays void when the file is put back among the masks.
        void = [
            value
            for value in legend["void"]
            if own and isinstance(value, int) and 0 <= value <= max((VOID, *numbers))
        ]
        invalid = next(value for value in chain(void, range(VOID, 0, -1), count(VOID)) if value not in taken)
        return cls(legend, numbers, invalid, tuple((red, green, blue) for red, green, blue in colours))

    @classmethod
    def from_json(cls, text: str) -> Self:
        legend = json.loads(text)
        if own := legend.pop("file", None):
            return cls(
                legend,
                tuple(own["numbers"]),
                own["invalid"],
                tuple(filter(None, map(colour_of, own["colours"]))),
            )
        # A file of format 1 holds indices. Classes from plain numbers had the default colours.
        values = [value for values in legend["classes"].values() for value in values]
        plain = not legend["by_index"] and all(isinstance(value, int) for value in values)
        colours = tuple(islice(default_colours(), len(legend["classes"]))) if plain else ()
        return cls(legend, tuple(range(len(legend["classes"]))), VOID, colours)

    def to_json(self) -> str:
        own = {"numbers": self.numbers, "invalid": self.invalid, "colours": list(map(spell, self.colours))}
        return json.dumps(self.legend | {"file": own})

    @property
    def dtype(self) -> np.dtype:
        return np.result_type(*map(np.min_scalar_type, (*self.numbers, self.invalid)))

    def stored(self, labels: Array) -> Array:
        """From class indices, with VOID for invalid pixels."""
        if self.numbers == tuple(range(len(self.numbers))) and self.invalid == VOID:
            return labels
        table = np.full(VOID + 1, self.invalid, self.dtype)
        table[: len(self.numbers)] = self.numbers
        return table[labels]

    def indices(self, stored: Array) -> Array:
        """The way back, for a file as we wrote it."""
        if self.dtype == np.uint8:
            table = np.full(VOID + 1, VOID, np.uint8)
            table[list(self.numbers)] = range(len(self.numbers))
            return table[stored]
        labels = np.full(stored.shape, VOID, np.uint8)
        for label, number in enumerate(self.numbers):
            labels[stored == number] = label
        return labels

    def label_of(self, number: int | None, colour: Colour | None) -> int | None:
        """The file may have been saved again. An editor may reorder a palette, but keeps its colours."""
        if colour in self.colours:
            return self.colours.index(colour)
        if colour == INVALID_COLOUR or number == self.invalid:
            return VOID
        return self.numbers.index(number) if number in self.numbers else None

    def palette(self) -> dict[int, Colour]:
        """For every number of 8 or 16 bits."""
        spare = dict.fromkeys(range(256 if self.dtype == np.uint8 else 1 << 16), SPARE_COLOUR)
        return spare | dict(zip(self.numbers, self.colours, strict=True)) | {self.invalid: INVALID_COLOUR}


WITH_RIMS = LabelValues.of(
    json.dumps({"classes": {"background": [0], "core": [1], "rim": [2]}, "void": [], "by_index": False}),
    list(islice(default_colours(), 3)),
)
"""For labels as a model of objects gives them, which the workflow keeps until it has numbered the objects."""
