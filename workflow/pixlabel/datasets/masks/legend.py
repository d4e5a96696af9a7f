"""Which values of a mask mean which class."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pixlabel.config.values import Value
from pixlabel.core.grid import VOID, Array
from pixlabel.datasets.masks.class_lists import IGNORE
from pixlabel.datasets.masks.mask import Mask, MaskValue
from pixlabel.datasets.masks.noise import CLOSE, JPEG_SLACK, distances
from pixlabel.datasets.masks.spans import REST, range_of

VOC_BORDER = MaskValue(255, "#e0e0c0")
_UNKNOWN = -1


@dataclass(frozen=True)
class Legend:
    classes: dict[str, list[Value]]
    void: list[Value]
    by_index: bool  # in a palette file, a number means the index, and not a level of grey

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(stored["classes"], stored["void"], stored["by_index"])

    @cached_property
    def labels(self) -> dict[Value, int]:
        named = {value: label for label, values in enumerate(self.classes.values()) for value in values}
        return named | dict.fromkeys(self.void, VOID)

    @cached_property
    def ranges(self) -> list[tuple[range, int]]:
        return [(span, label) for value, label in self.labels.items() if (span := range_of(value))]

    def label_of(self, mask_value: MaskValue) -> int | None:
        """A class index, VOID, or None for a value that the legend does not know."""
        label = self.own_label_of(mask_value)
        return self.labels.get(REST) if label is None else label

    def own_label_of(self, mask_value: MaskValue) -> int | None:
        """The same without `rest`."""
        number = mask_value.number if self.by_index and mask_value.number is not None else mask_value.level
        for value in (
            (mask_value.name, number, mask_value.look)
            if mask_value.colour is None
            else (mask_value.name, mask_value.colour, number)
        ):
            if value is not None and value in self.labels:
                return self.labels[value]
        void_by_format = mask_value == VOC_BORDER or mask_value.name == IGNORE or (mask_value.number or 0) < 0
        if void_by_format:
            return VOID
        return next((label for span, label in self.ranges if number is not None and number in span), None)

    def table(self, mask: Mask) -> tuple[Array, int]:
        """The class of each of the mask's values, and how many of its pixels are noise."""
        table = np.array(
            [_UNKNOWN if label is None else label for label in map(self.own_label_of, mask.mask_values)]
        )
        noise = table == _UNKNOWN
        if REST in self.labels:  # but what compression made of a declared value stays with it
            near = self._snap(mask, table, JPEG_SLACK) if mask.lossy else np.full(len(table), VOID)
            table[noise] = np.where(near == VOID, self.labels[REST], near)[noise]
            return table.astype(np.uint8), 0
        if noise.any():
            table[noise] = self._snap(mask, table)[noise]
        return table.astype(np.uint8), int(mask.counts[noise].sum())

    def _snap(self, mask: Mask, table: Array, reach: int = CLOSE) -> Array:
        """Each value's nearest class, or void where that is far or in doubt."""
        known = table != _UNKNOWN
        anchors = dict(zip(map(tuple, mask.points[known].tolist()), table[known].tolist(), strict=True))
        # Compression can shift a whole region, so that the exact colour is not in the file at all.
        common = mask.points[mask.counts >= np.sort(mask.counts)[-64:][0]]
        for value, label in self.labels.items():
            mask_value = MaskValue.of(value)
            shifts = mask.lossy or len(mask.mask_values) > 64
            if (
                shifts
                and mask_value.name is None
                and distances(np.array([mask_value.point]), common).min() <= JPEG_SLACK
            ):
                anchors.setdefault(mask_value.point, label)
        if not anchors:
            return np.full(len(table), VOID)
        labels = np.array(list(anchors.values()))
        apart = distances(mask.points, np.array(list(anchors), np.float32))
        nearest = labels[apart.argmin(axis=1)]
        rival = np.where(labels == nearest[:, None], np.inf, apart).min(axis=1)
        return np.where(apart.min(axis=1) <= np.minimum(reach, rival / 3), nearest, VOID)
