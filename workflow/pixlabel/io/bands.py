"""The bands of a raster that are in use, and which of its pixels are valid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Window
from pixlabel.core.problems import counted
from pixlabel.io.rasters.opening import open_raster
from pixlabel.io.rasters.raster import Patch, Raster, both_valid
from pixlabel.io.reading import Reading
from pixlabel.io.sources import Source

STRIP_VALUES = 1 << 24
NO_MEASUREMENT = 1e30
USUAL_FILLS = (-99999, -32768, -9999)
_OTHER_BANDS = "If it holds the same bands among others, name them with --channels."


@dataclass(frozen=True)
class Bands:
    source: Source
    raster: Raster
    chosen: tuple[int, ...]
    has_alpha: bool

    @classmethod
    def of(cls, source: Source, reading: Reading, *, any_count: bool = False) -> Self:
        """As a model with this reading takes them. A survey, which has no model yet, takes `any_count`."""
        usual = None if any_count else reading.bands_in_file or reading.bands
        raster = open_raster(source, reading.axes, usual)
        alpha = _has_alpha(raster, reading, usual, any_count)
        try:
            chosen = _choose(raster, raster.bands - alpha, reading, any_count)
        except InputError as error:
            raise InputError(f"{source} {error}") from None
        return cls(source, raster, chosen, alpha)

    @property
    def shape(self) -> tuple[int, int]:
        return self.raster.geometry.shape

    @property
    def in_file(self) -> int:
        return self.raster.bands - self.has_alpha

    def read(self, window: Window) -> Patch:
        """Nodata, NaN, infinities and what is fully transparent are invalid."""
        values, valid = self.raster.read(window, self.chosen)
        if values.dtype == bool:
            values = values * np.uint8(255)
        elif values.dtype.kind in "if":
            valid = both_valid(valid, _measured(values))
        if self.has_alpha and self._shows_anything:
            valid = both_valid(valid, self.raster.read(window, [self.raster.bands - 1]).values[..., 0] > 0)
        return Patch(values, None if valid is None or valid.all() else valid)

    def strips(self) -> Iterator[tuple[Window, Patch]]:
        """The whole image, in runs of rows that are small enough to make wide copies of."""
        height, width = self.shape
        rows = math.ceil(STRIP_VALUES / (width * max(len(self.chosen), 4)))
        for top in range(0, height, rows):
            window = Window(top, 0, min(top + rows, height), width)
            yield window, self.read(window)

    def valid(self) -> Array:
        return np.concatenate(
            [np.ones(window.shape, bool) if valid is None else valid for window, (_, valid) in self.strips()]
        )

    @cached_property
    def _shows_anything(self) -> bool:
        """Some programs leave an alpha band that they do not use at zero."""
        return bool(_last_band(self.raster).any())


def filled(values: Array, valid: Array | None) -> Array:
    """Invalid pixels take the nearest valid one's values, so that filters see no edge there."""
    if valid is None:
        return values
    if not valid.any():
        return np.zeros_like(values)
    import cv2  # most jobs meet no invalid pixel, and start sooner without it

    _, nearest = cv2.distanceTransformWithLabels(
        (~valid).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return values[valid][nearest.astype(np.intp) - 1]


def _measured(values: Array) -> Array | None:
    """Which pixels hold neither NaN nor a fill that the file forgot to declare."""
    low, high = float(values.min()), float(values.max())
    if -NO_MEASUREMENT < low <= high < NO_MEASUREMENT and low not in USUAL_FILLS:
        return None
    sound = (values > -NO_MEASUREMENT) & (values < NO_MEASUREMENT)
    for fill in USUAL_FILLS:
        if values.min(where=sound, initial=0) == fill:  # amid lower values, it is one of them
            sound &= values != fill
    return np.asarray(sound.all(axis=2))


def _last_band(raster: Raster) -> Array:
    return raster.read(Window.whole(raster.geometry.shape), [raster.bands - 1]).values


def _has_alpha(raster: Raster, reading: Reading, usual: int | None, any_count: bool) -> bool:
    if raster.alpha == "no" or raster.bands == usual:
        return False
    if (
        reading.channels
        and raster.bands - 1 in reading.channels
        and (raster.bands != 2 or max(reading.channels) < 2)
    ):
        return False
    if raster.alpha == "yes" or (raster.dtype == np.uint8 and not any_count):
        return True
    # Unmarked, it is alpha if it is flat, or nearly all opaque or clear.
    last = _last_band(raster)
    low, high = last.min(), last.max()
    opaque = raster.dtype.kind == "u" and int(high) in (255, 65535)
    return bool(low == high or (opaque and np.isin(last, (0, high)).mean() > 0.9))


def _choose(raster: Raster, count: int, reading: Reading, any_count: bool) -> tuple[int, ...]:
    channels, found = reading.channels, raster.stack or counted(count, "band")
    if channels is None and raster.stack:
        raise InputError(
            f"holds {raster.stack}, and pixlabel labels single planes. "
            "If they are bands, give `axes`, such as CYX. "
            f"Else name planes from 0 to {count - 1} with `channels`, or save each as a file of its own."
        )
    if channels is None:
        if not (any_count or count in ((reading.bands,) if reading.bands else (1, 3))):
            raise InputError(
                f"has {found}, but the model learnt from {reading.bands or '1 or 3'}. {_OTHER_BANDS}"
            )
        return tuple(range(count))
    if count == 1 and 0 < max(channels) < 3 and reading.bands is None:  # grey stands for its RGB form
        return (0,) * len(channels)
    if reading.bands_in_file not in (None, count):
        raise InputError(
            f"has {found}, but the model learnt from files of {reading.bands_in_file}. {_OTHER_BANDS}"
        )
    if max(channels) >= count:
        raise InputError(f"has {found}, counted from 0, but `channels` asks for band {max(channels)}.")
    return channels
