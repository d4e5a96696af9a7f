"""The bands of a raster that are in use, and which of its pixels are valid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box, Window
from pixlabel.core.lazy import once
from pixlabel.core.problems import counted
from pixlabel.io.geometry import Geometry
from pixlabel.io.rasters.opening import box_of, open_raster, stated_axes
from pixlabel.io.rasters.overview import overview
from pixlabel.io.rasters.raster import Patch, Raster, as_slice, both_valid
from pixlabel.io.reading import Reading
from pixlabel.io.sources import Piece, Source

STRIP_VALUES = 1 << 24
HELD_BYTES = 350_000_000
NO_MEASUREMENT = 1e30
USUAL_FILLS = (-99999, -32768, -9999)
_OTHER_BANDS = "If it holds the same bands among others, name them with --channels."


@dataclass(frozen=True)
class Bands:
    source: Source
    raster: Raster
    chosen: tuple[int, ...]
    has_alpha: bool
    hides: bool  # by its alpha. Some programs leave an alpha band that they do not use at zero.

    @classmethod
    def of(cls, source: Source, reading: Reading, *, any_count: bool = False) -> "Bands":
        """As a model with this reading takes them. A survey, which has no model yet, takes `any_count`."""
        if isinstance(source, Piece):
            whole = cls.of(source.whole, reading, any_count=any_count)
            return replace(whole.cropped(box_of(source)), source=source)
        usual = None if any_count else reading.bands_in_file or reading.bands
        raster = open_raster(source, _axes_for(source, reading), usual)
        if _names_planes(raster, reading, any_count):
            raster = raster.with_planes_as_bands()
        alpha = _has_alpha(raster, reading, usual, any_count)
        try:
            chosen = _choose(raster, raster.bands - alpha, reading, any_count)
        except InputError as error:
            raise InputError(f"{source} {error}") from None
        return cls(source, raster, chosen, alpha, alpha and bool(_last_band(raster).any()))

    @property
    def geometry(self) -> Geometry:
        return self.raster.geometry

    @property
    def shape(self) -> tuple[int, int]:
        """With the planes of a stack one below the other."""
        return self.geometry.tall

    @property
    def in_file(self) -> int:
        return self.raster.bands - self.has_alpha

    def read(self, box: Box) -> Patch:
        """Nodata, NaN, infinities and what is fully transparent are invalid."""
        values, valid = self.raster.read(box, self.chosen)
        if values.dtype == bool:
            values = values * np.uint8(255)
        elif values.dtype.kind in "if":
            valid = both_valid(valid, _measured(values))
        if self.hides:
            valid = both_valid(valid, self.raster.read(box, [self.raster.bands - 1]).values[..., 0] > 0)
        return Patch(values, None if valid is None or valid.all() else valid)

    def strips(self) -> Iterator[tuple[Window, Patch]]:
        """The whole image, in runs of rows that are small enough to make wide copies of."""
        height, width = self.geometry.shape
        pixels = math.ceil(STRIP_VALUES / (width * max(len(self.chosen), 4))) * width
        for box in self.geometry.strips(pixels=pixels):
            top, bottom = box.planes[0] * height + box.window.top, box.planes[-1] * height + box.window.bottom
            yield Window(top, 0, bottom, width), self.read(box)

    def valid(self) -> Array:
        return np.concatenate(
            [np.ones(window.shape, bool) if valid is None else valid for window, (_, valid) in self.strips()]
        )

    def cropped(self, box: Box) -> "Bands":
        return replace(self, raster=self.raster.cropped(box))

    def overview(self) -> "Bands":
        return replace(self, raster=overview(self.raster))

    def held(self) -> "Bands":
        """Read once, unless that is too much. A file's chunks span many planes and tiles."""
        raster, kept = self.raster, sorted({*self.chosen, *[self.raster.bands - 1] * self.hides})
        if raster.geometry.box.size * len(kept) * raster.dtype.itemsize > HELD_BYTES:
            return self
        everything = once(lambda: raster.read(raster.geometry.box, kept))

        def cut(tall: Array, box: Box) -> Array:
            rest = tall.shape[2:]
            return tall.reshape(*raster.geometry.box.shape, *rest)[box.slices()].reshape(
                -1, box.shape[2], *rest
            )

        def read(box: Box, bands: Sequence[int]) -> Patch:
            values, valid = everything()
            wanted = as_slice(list(map(kept.index, bands)))
            return Patch(cut(values, box)[..., wanted], None if valid is None else cut(valid, box))

        return replace(self, raster=replace(raster, read=read))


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


def _axes_for(source: Source, reading: Reading) -> str | None:
    believed = reading.overruled is not None and stated_axes(source) not in ("", *reading.overruled)
    return None if believed else reading.axes


def _last_band(raster: Raster) -> Array:
    sample = overview(raster)
    return sample.read(sample.geometry.box, [raster.bands - 1]).values


def _names_planes(raster: Raster, reading: Reading, any_count: bool) -> bool:
    """Whether `channels` can only mean slices or frames. ImageJ often calls bands so."""
    total = raster.bands * raster.geometry.stack.planes
    if not reading.channels or total == raster.bands:
        return False
    if reading.bands_in_file:
        return reading.bands_in_file == total
    return raster.bands == 1 and max(reading.channels) > 0 and (any_count or total == 3)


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
    channels, found = reading.channels, counted(count, "page" if raster.pages else "band")
    if channels is None and raster.pages:
        axes = (
            "XYZT for frames or XYZC" if raster.geometry.header else "ZYX for slices, TYX for frames or CYX"
        )
        raise InputError(
            f"holds {raster.pages} pages, and does not say what they are. Give `axes`: {axes} for bands. "
            f"Or name bands among them, from 0 to {count - 1}, with `channels`."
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
