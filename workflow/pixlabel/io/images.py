"""An image as parts see it: an 8-bit RGB view, and any window of all its bands, at the working size."""

import math
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Window, in_groups_of_bands
from pixlabel.core.lazy import once
from pixlabel.core.scaling import resized_labels, scaled_image, working_shape
from pixlabel.io.bands import Bands, filled
from pixlabel.io.decoding import MOST_PIXELS
from pixlabel.io.looks import look_of, spread_sample
from pixlabel.io.normalising import black_and_white, normalised
from pixlabel.io.one_scale import on_one_scale
from pixlabel.io.rasters.raster import Patch
from pixlabel.io.reading import Look, Reading
from pixlabel.io.sources import Source, as_source

ImageLike = Array | Image.Image | str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

Range = tuple[Array, Array]  # black and white

VIEW_BLACK, VIEW_WHITE = 12, 232  # which leaves room for what lies a little beyond
RESIZED_AT_ONCE = 4  # bands


class OpenImage:
    def __init__(self, source: Source, reading: Reading, scale: float = 1.0) -> None:
        self.bands, self.reading = Bands.of(source, reading), reading
        self.geometry = self.bands.raster.geometry
        self.scale = scale * reading.scale_for(self.geometry.pixel_size)
        self.shape = working_shape(self.geometry.shape, self.scale)
        if math.prod(self.shape) > MOST_PIXELS:
            raise InputError(
                f"{source} would be resampled to over {MOST_PIXELS // 10**6} megapixels. Cut it into pieces."
            )
        normalisation = reading.normalisation
        self._range = black_and_white(self.bands, normalisation) if normalisation else None
        # These refer to no `self`, so that an image is freed as soon as it is let go.
        scanned = self._scanned = once(partial(_scan, self.bands))
        self.working_valid = once(partial(_working_valid, scanned, self.shape))
        view = self._view = once(partial(_view, self.bands, reading, self._range))
        self._rgb = once(partial(lambda scale: scaled_image(view(), scale), self.scale))
        self._resized = once(partial(_resized_bands, self.bands, self._range, self.shape))

    @property
    def view(self) -> Array:
        """(H, W, 3) uint8 at full size. A photograph is its own view."""
        return self._view()

    @property
    def valid(self) -> Array | None:
        """(H, W) bool at full size, or None if all pixels are."""
        return self._scanned().valid

    @property
    def look(self) -> Look | None:
        """None if no pixel is valid."""
        samples = self._scanned().samples
        return (
            look_of(samples, self.geometry.pixel_size, as_picture=self.reading.bands is None)
            if len(samples)
            else None
        )

    @property
    def rgb(self) -> Array:
        return self._rgb()

    def over(self, window: Window) -> Array:
        """(height, width, bands) float32, from about 0 to 1. Only where the reading has a normalisation."""
        if self.scale == 1:
            return _normalised(self.bands.read(window), self._range)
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


def read_image(source: Source | os.PathLike[str], reading: Reading) -> Array:
    """(H, W, 3) uint8 RGB, upright and contiguous."""
    return OpenImage(as_source(source), reading).view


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
