"""Any picture, as a file or an array, becomes 8-bit RGB here."""

import logging
import os
from pathlib import Path

import numpy as np
from PIL import Image

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.io.decoding import check_size, decoding, deep_png, is_deep_png, is_tiff, opened, upright
from pixlabel.io.depth import check_units, common_scale, eight_bits, value_range
from pixlabel.io.in_memory import InMemory
from pixlabel.io.reading import Reading

log = logging.getLogger(__name__)
Channels = tuple[int, ...] | None


Source = str | Path | InMemory
ImageLike = Array | Image.Image | str | os.PathLike[str]


def read_image(source: Source, reading: Reading) -> Array:
    """(H, W, 3) uint8 RGB, upright and contiguous."""
    return _finished(read_bands(source, reading.channels), reading, str(source))


def read_bands(source: Source, channels: Channels) -> Array:
    """(H, W, 1 to 3): the bands in use, at their own depth."""
    return _array_bands(source, channels) if isinstance(source, InMemory) else _file_bands(source, channels)


def _array_bands(source: InMemory, channels: Channels) -> Array:
    """What a file of these pixels gives: (H, W) or (H, W, bands), of any depth."""
    image = source.content
    array = _pixels_of(image) if isinstance(image, Image.Image) else np.asarray(image)
    try:
        if array.ndim not in (2, 3) or array.size == 0 or array.dtype.kind not in "buif":
            raise InputError(f"has shape {array.shape} and type {array.dtype}. Give (height, width, bands).")
        if array.ndim == 3 and array.shape[2] > 4 and array.shape[0] < min(array.shape[1:]):
            raise InputError(f"has shape {array.shape}, with bands first. Give np.moveaxis(array, 0, -1).")
        check_size(*array.shape[:2])
        pixels = np.atleast_3d(array * np.uint8(255) if array.dtype == bool else array)
        # An array cannot mark its alpha. A deep last band that varies is more likely a measurement.
        alpha = pixels.shape[2] in (2, 4) and (pixels.dtype == np.uint8 or np.ptp(pixels[..., -1]) == 0)
        return _select(pixels.astype(pixels.dtype.newbyteorder("="), copy=False), channels, alpha=bool(alpha))
    except InputError as error:
        raise InputError(f"{source} {error}") from None


def _file_bands(path: str | Path, channels: Channels) -> Array:
    with decoding(path, "an image"):
        if is_tiff(path):
            from pixlabel.io import tiffs

            found = tiffs.layout(path)
            if found.plain:
                bands = _choose(found.bands, channels, alpha=found.alpha, pages=len(found.pages))
                return tiffs.read_bands(path, found, bands)
        pixels = deep_png(path) if is_deep_png(path) else _shallow(path)
        return _select(pixels, channels, alpha=pixels.shape[2] in (2, 4))


def three_bands(bands: Array) -> Array:
    """One band becomes grey. Two become red and green."""
    if bands.shape[2] == 1:
        return np.repeat(bands, 3, axis=2)
    if bands.shape[2] == 2:
        return np.pad(bands, ((0, 0), (0, 0), (0, 1)))
    return np.require(bands, requirements=["C", "W"])


def _shallow(path: str | Path) -> Array:
    with opened(path) as picture:
        return _pixels_of(picture)


def _pixels_of(picture: Image.Image) -> Array:
    """(H, W, bands), upright. NumPy alone would give a palette's indices, or inks."""
    if picture.mode in ("L", "LA", "RGB", "RGBA", "I", "F") or picture.mode.startswith("I;"):
        pixels = np.asarray(picture)
    else:
        pixels = np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    return upright(np.atleast_3d(pixels), picture)


def _select(pixels: Array, channels: Channels, *, alpha: bool) -> Array:
    bands = _choose(pixels.shape[2], channels, alpha=alpha, pages=1)
    return pixels[..., : len(bands)] if bands == tuple(range(len(bands))) else pixels[..., bands]


def _choose(count: int, channels: Channels, *, alpha: bool, pages: int) -> tuple[int, ...]:
    colours = count - alpha
    found = f"{count} bands" if pages == 1 else f"{pages} pages, {count} bands in all"
    if channels is None:
        if pages == 1 and colours in (1, 3):
            return tuple(range(colours))
        raise InputError(f"has {found}. Name one to three of them, from 0 to {count - 1}, with `channels`.")
    if colours == 1 and count <= max(channels) < 3:  # grey stands for its RGB form
        return (0,) * len(channels)
    if max(channels) >= count:
        raise InputError(f"has {found}, counted from 0, but `channels` asks for band {max(channels)}.")
    return channels


def _finished(bands: Array, reading: Reading, source: str) -> Array:
    if bands.dtype == np.uint8:
        return three_bands(bands)
    if reading.white is None:  # trained on 8-bit files, so there is no stored scale to follow
        black, white = common_scale([value_range(bands)])
    else:
        black, white = reading.black, reading.white
    if bands.dtype.kind == "f":
        check_units(value_range(bands), white, source)
    levels, beyond = eight_bits(bands, black, white)
    if beyond > 0.01:
        message = (
            "%s: %.0f%% of the values lie beyond the training images' range, %g to %g, and were compressed."
        )
        log.warning(message, source, 100 * beyond, black, white)
    return three_bands(levels)
