"""An image as parts see it: an 8-bit RGB view, and any window of all its bands, at the working size."""

import math
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box, Grid, Window, in_groups_of_bands
from pixlabel.core.lazy import once
from pixlabel.core.protocols import Codes, Volume
from pixlabel.core.scaling import resized_labels, scaled_image, working_shape
from pixlabel.io.bands import Bands, filled
from pixlabel.io.decoding import MOST_PIXELS
from pixlabel.io.looks import look_of, spread_sample
from pixlabel.io.normalising import black_and_white, normalised
from pixlabel.io.one_scale import on_one_scale
from pixlabel.io.rasters.opening import box_of
from pixlabel.io.rasters.overview import mosaic
from pixlabel.io.rasters.raster import Patch
from pixlabel.io.reading import Look, Reading
from pixlabel.io.sources import Piece, Source, as_source

ImageLike = Array | Image.Image | str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

Range = tuple[Array, Array]  # black and white
RangeOf = Callable[[int], Range | None]  # a plane

VIEW_BLACK, VIEW_WHITE = 12, 232  # which leaves room for what lies a little beyond
RESIZED_AT_ONCE = 4  # bands
PLANES_KEPT, SLICES_KEPT = 24_000_000, 128  # in pixels; and for a model that looks across slices


class OpenImage:
    """An image or a stack, or a box of one. Nothing is read until a plane is asked for."""

    def __init__(self, bands: Bands, reading: Reading, scale: float, range_of: RangeOf) -> None:
        self.bands, self.reading, self.scale, self._range_of = bands, reading, scale, range_of
        self.geometry = geometry = bands.geometry
        self.shape = working_shape(geometry.shape, scale)
        window = geometry.box.window

        # It refers to no `self`, so that an image is freed as soon as it is let go.
        @lru_cache(
            max(
                SLICES_KEPT if reading.aspect else 1,
                PLANES_KEPT // max(math.prod(self.shape), math.prod(geometry.shape)),
            )
        )
        def plane(index: int) -> Plane:
            return Plane(bands.cropped(Box.flat(window, index)), reading, scale, range_of(index))

        self.plane: Callable[[int], Plane] = plane

    @classmethod
    def of(cls, source: Source, reading: Reading, scale: float = 1.0) -> "OpenImage":
        if isinstance(source, Piece):
            return cls.of(source.whole, reading, scale).cropped(box_of(source))
        bands = Bands.of(source, reading)
        bands = bands.held() if bands.geometry.stack.planes > 1 else bands
        scale *= reading.scale_for(bands.geometry.pixel_size)
        return cls(bands, reading, scale, _ranges(bands, reading))

    def cropped(self, box: Box) -> "OpenImage":
        """With the black and white of the whole."""
        if box == self.geometry.box:
            return self
        bands, whole_range = self.bands.cropped(box).held(), self._range_of
        if not self.reading.aspect and box.window == self.geometry.box.window:
            return OpenImage(bands, self.reading, self.scale, _ranges(bands, self.reading))
        return OpenImage(bands, self.reading, self.scale, lambda index: whole_range(box.planes[index]))

    def mosaic(self, index: int) -> "OpenImage":
        """Samples of a plane, side by side as they lie in it."""
        plane, ends = self.bands.cropped(Box.flat(self.geometry.box.window, index)), self._range_of(index)
        return OpenImage(
            replace(plane, raster=mosaic(plane.raster)), self.reading, self.scale, lambda _: ends
        )

    @property
    def look(self) -> Look | None:
        """None if no pixel is valid, or none of a large image's sample."""
        sample = self.bands.overview()
        whole = sample.raster is self.bands.raster and self.geometry.stack.planes == 1
        samples = (self.plane(0).scanned() if whole else _scan(sample)).samples
        return (
            look_of(samples, self.geometry.pixel_size, as_picture=self.reading.bands is None)
            if len(samples)
            else None
        )

    @property
    def is_empty(self) -> bool:
        return not any(valid is None or valid.any() for _, (_, valid) in self.bands.strips())

    @property
    def aspect(self) -> float | None:
        """For a model of volumes: how many working pixels apart the slices lie."""
        usual = self.reading.aspect
        if usual and self.geometry.aspect:
            return self.geometry.aspect * self.scale
        return usual and usual * self.scale / self.reading.scale_for(self.geometry.pixel_size)


def codes_of(
    plane: Callable[[int], "Plane"],
    index: int,
    shape: tuple[int, int],
    reading: Reading,
    encoded: Mapping[str, Callable[[], Grid]],
    slices: int,
    aspect: float | None,
) -> Codes:
    """One plane as parts see it, with what their encoders make of it."""
    own, first = once(partial(plane, index)), index - index % slices
    return Codes(
        shape,
        lambda name: Grid(own().rgb(), 1) if name == "image" else encoded[name](),
        lambda window: own().over(window),
        lambda: own().working_valid(),
        reading.normalised_bands,
        Volume(slices, aspect, lambda at, window: plane(first + at).over(window)) if aspect else None,
        index - first,
    )


def _ranges(bands: Bands, reading: Reading) -> RangeOf:
    normalisation, box, lock = reading.normalisation, bands.geometry.box, threading.Lock()

    @cache
    def of_planes(planes: range) -> Range | None:
        return (
            black_and_white(bands.cropped(Box(planes, box.window)), normalisation) if normalisation else None
        )

    def range_of(index: int) -> Range | None:
        with lock:
            return of_planes(
                bands.geometry.stack.volume_of(index) if reading.aspect else range(index, index + 1)
            )

    return range_of


class Plane:
    """Each of its arrays is made when it is first asked for, and kept."""

    def __init__(self, bands: Bands, reading: Reading, scale: float, ends: Range | None) -> None:
        self._bands, self._scale, self._ends = bands, scale, ends
        shape = working_shape(bands.shape, scale)
        if math.prod(shape) > MOST_PIXELS:
            raise InputError(
                f"{bands.source} would be resampled to over {MOST_PIXELS // 10**6} megapixels. Lower `scale`."
            )
        scanned = self.scanned = once(partial(_scan, bands))
        self.working_valid = once(partial(_working_valid, scanned, shape))
        # (H, W, 3) uint8: at full size, where a photograph is its own view, and at the working size.
        view = self.view = once(partial(_view, bands, reading, ends))
        self.rgb = once(lambda: scaled_image(view(), scale))
        self._resized = once(partial(_resized_bands, bands, ends, shape))

    def valid(self) -> Array | None:
        """(H, W) bool at full size, or None if all pixels are."""
        return self.scanned().valid

    def valid_over(self, window: Window) -> Array | None:
        return self._bands.read(Box.flat(window)).valid

    def over(self, window: Window) -> Array:
        """(height, width, bands) float32, from about 0 to 1."""
        if not self._ends:
            return self.rgb()[window.slices()] * np.float32(1 / 255)
        if self._scale == 1:
            return _normalised(self._bands.read(Box.flat(window)), self._ends)
        return self._resized()[window.slices()]


class _Scanned(NamedTuple):
    valid: Array | None
    samples: Array


def _scan(bands: Bands) -> _Scanned:
    samples, valid = [], None
    for window, patch in bands.strips():
        samples.append(spread_sample(window, patch, bands.shape))
        if patch.valid is not None:
            valid = np.ones(bands.shape, bool) if valid is None else valid
            valid[window.slices()] = patch.valid
    return _Scanned(valid, np.concatenate(samples))


def _working_valid(scanned: Callable[[], _Scanned], shape: tuple[int, int]) -> Array | None:
    valid = scanned().valid
    return None if valid is None else resized_labels(valid, shape)


def _view(bands: Bands, reading: Reading, ends: Range | None) -> Array:
    pieces = [_levels(_normalised(patch, ends)) if ends else filled(*patch) for _, patch in bands.strips()]
    values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    pieces.clear()
    return three_bands(on_one_scale(values, reading, str(bands.source)))


def _normalised(patch: Patch, ends: Range | None) -> Array:
    assert ends
    return normalised(filled(*patch), *ends)


def _resized_bands(bands: Bands, ends: Range | None, shape: tuple[int, int]) -> Array:
    """Across, strip by strip, and then down, so that the full size is never in memory."""
    strips = (_normalised(patch, ends) for _, patch in bands.strips())
    return _resized(np.concatenate([_resized(strip, len(strip), shape[1]) for strip in strips]), *shape)


def read_image(source: Source | os.PathLike[str], reading: Reading, plane: int = 0) -> Array:
    """(H, W, 3) uint8 RGB, upright and contiguous."""
    return OpenImage.of(as_source(source), reading).plane(plane).view()


def three_bands(bands: Array) -> Array:
    """One band becomes grey. Two become red and green."""
    if bands.shape[2] == 1:
        return np.repeat(bands, 3, axis=2)
    if bands.shape[2] == 2:
        return np.pad(bands, ((0, 0), (0, 0), (0, 1)))
    return np.require(bands, requirements=["C", "W"])


def _levels(units: Array) -> Array:
    """Up to three uint8 bands: the first three of four, as of RGB and infrared, or the thirds of more."""
    if units.shape[2] > 4:
        units = np.dstack([third.mean(axis=2) for third in np.array_split(units, 3, axis=2)])
    levels = units[..., :3] * np.float32(VIEW_WHITE - VIEW_BLACK) + np.float32(VIEW_BLACK + 0.5)
    return levels.clip(0, 255).astype(np.uint8)


def _resized(values: Array, height: int, width: int) -> Array:
    import cv2

    how = cv2.INTER_AREA if height * width < values.shape[0] * values.shape[1] else cv2.INTER_LINEAR
    resize = partial(cv2.resize, dsize=(width, height), interpolation=how)
    return in_groups_of_bands(resize, values, RESIZED_AT_ONCE)
