"""A mask file, whatever its format, as a table of values and an array of rows in that table."""

import io
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from pixlabel.config.values import Value
from pixlabel.core.colours import colour_of, spell
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.io.decoding import check_size, decoding, deep_png, is_deep_png, is_tiff, opened, upright
from pixlabel.io.depth import STRIP_PIXELS
from pixlabel.io.in_memory import InMemory

MOST_VALUES = 1 << 16
NOT_A_MASK = "looks like a photograph, not a mask of classes. Check that images and masks are not swapped."


class MaskValue(NamedTuple):
    """All that a file says about one of its values. A palette entry has both a number and a colour."""

    number: int | None = None
    colour: str | None = None
    name: str | None = None

    @property
    def level(self) -> int | None:
        """A plain number, or the level of a grey colour."""
        if self.colour is None:
            return self.number
        return int(self.colour[1:3], 16) if self.colour[1:3] == self.colour[3:5] == self.colour[5:] else None

    @property
    def look(self) -> str | None:
        """A colour, or the grey that a plain number shows as."""
        if self.colour is None and self.number is not None and 0 <= self.number <= 255:
            return spell((self.number,) * 3)
        return self.colour

    @property
    def point(self) -> tuple[int, int, int]:
        """Where the value lies in RGB space."""
        return colour_of(self.colour or "") or (self.number or 0,) * 3

    @classmethod
    def of(cls, value: Value) -> "MaskValue":
        if isinstance(value, int):
            return cls(number=value)
        return cls(colour=value) if colour_of(value) else cls(name=value)

    def __str__(self) -> str:
        if self.name is None and self.colour is not None and self.number is not None:
            return f"{self.colour} (index {self.number})"
        return self.name or self.colour or str(self.number)


@dataclass(frozen=True)
class Mask:
    codes: Array  # (H, W) uint8 or uint16 positions in `mask_values`
    mask_values: list[MaskValue]  # only those that occur
    counts: Array  # the pixels of each
    lossy: bool = False

    @cached_property
    def points(self) -> Array:
        return np.array([mask_value.point for mask_value in self.mask_values], dtype=np.float32)

    def translated(self, table: Array) -> Array:
        """`table[codes]`, without widening all codes at once."""
        return np.concatenate([table.take(self.codes[rows]) for rows in strips(*self.codes.shape)])


def strips(height: int, width: int) -> list[slice]:
    """Runs of rows that are small enough to make wide copies of."""
    rows = math.ceil(STRIP_PIXELS / width)
    return [slice(top, top + rows) for top in range(0, height, rows)]


def tabulate(pixels: Array) -> tuple[Array, list[int], Array]:
    """Codes, the distinct values, and their counts. Masks are mostly long runs, so only runs are sorted."""
    parts = [pixels[rows] for rows in strips(*pixels.shape)]
    first = _runs(parts[0])
    values = np.unique(first[0])
    for part in parts[1:]:
        values = np.union1d(values, _runs(part)[0])
    if len(values) > MOST_VALUES:
        raise InputError(NOT_A_MASK)
    if not (np.isfinite(values) & (values == np.round(values))).all():
        raise InputError("holds values that are not whole numbers. Store one class number in each pixel.")
    codes = np.empty(pixels.shape, np.uint8 if len(values) <= 256 else np.uint16)
    counts = np.zeros(len(values), np.int64)
    for rows, part in zip(strips(*pixels.shape), parts, strict=True):
        heads, lengths = first if part is parts[0] else _runs(part)
        positions = np.searchsorted(values, heads)
        codes[rows] = np.repeat(positions.astype(codes.dtype), lengths).reshape(part.shape)
        counts += np.bincount(positions, lengths, len(values)).astype(np.int64)
    return codes, [int(value) for value in values.tolist()], counts


def read_mask(path: str) -> Mask:
    """A picture, a `.npy` array or a text matrix."""
    with decoding(path, "a mask"):
        suffix = Path(path).suffix.lower()
        if suffix == ".npy":
            return _from_array(np.load(path, mmap_mode="r", allow_pickle=False))
        if suffix in (".txt", ".csv"):
            return _from_array(_text_matrix(path))
        if is_deep_png(path):
            return _from_array(deep_png(path))
        if is_tiff(path) and (pixels := _plain_tiff(path)) is not None:
            return _from_array(pixels)
        with opened(path) as picture:
            return _from_picture(picture)


def mask_in_memory(source: InMemory) -> Mask:
    """What a file of this array or Pillow image gives."""
    try:
        if isinstance(source.content, Image.Image):
            return _from_picture(source.content)
        if (array := np.asarray(source.content)).dtype.kind not in "buif":
            raise InputError(f"has type {array.dtype}. Store one class number in each pixel.")
        return _from_array(array)
    except InputError as error:
        raise InputError(f"{source} {error}") from None


def _runs(pixels: Array) -> tuple[Array, Array]:
    flat = pixels.ravel()
    bounds = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]])
    return flat[bounds[:-1]], bounds[1:] - bounds[:-1]


def _text_matrix(path: str) -> Array:
    text = Path(path).read_text(encoding="utf-8-sig").translate(str.maketrans(',;"', "   "))
    return np.loadtxt(io.StringIO(text), ndmin=2)


def _plain_tiff(path: str) -> Array | None:
    from pixlabel.io import tiffs

    found = tiffs.layout(path)
    if len(found.pages) > 1 or found.samples - found.alpha not in (1, 3):
        raise InputError(f"has {found.bands} bands or pages. Store one class number in each pixel.")
    return tiffs.read_bands(path, found, tuple(range(found.samples))) if found.plain else None


def _from_picture(picture: Image.Image) -> Mask:
    if picture.mode in ("1", "P"):
        palette = (picture.getpalette() or []) if picture.mode == "P" else [0, 0, 0, 255, 255, 255]
        return _from_palette(upright(np.asarray(picture), picture).astype(np.uint8), palette)
    direct = picture if picture.mode in ("L", "LA", "RGB", "RGBA") else picture.convert("RGB")
    return _from_array(upright(np.asarray(direct), picture), lossy=picture.format == "JPEG")


def _from_palette(indices: Array, palette: list[int]) -> Mask:
    codes, numbers, counts = tabulate(indices)
    colours = ["#" + bytes(palette[3 * number : 3 * number + 3]).hex().ljust(6, "0") for number in numbers]
    if len(set(colours)) < len(colours):  # only the indices tell these classes apart
        return Mask(codes, list(map(MaskValue, numbers)), counts)
    return Mask(codes, list(map(MaskValue, numbers, colours)), counts)


def _from_array(pixels: Array, *, lossy: bool = False) -> Mask:
    if pixels.ndim not in (2, 3) or pixels.size == 0 or np.atleast_3d(pixels).shape[2] > 4:
        raise InputError(f"has shape {pixels.shape}. Store one class number in each pixel of a 2-D array.")
    check_size(*pixels.shape[:2])
    pixels = np.atleast_3d(pixels.view(np.uint8) if pixels.dtype == bool else pixels)
    if pixels.shape[2] in (2, 4):
        pixels = _without_alpha(pixels[..., :-1], pixels[..., -1])
    if pixels.shape[2] == 1:
        codes, numbers, counts = tabulate(pixels[..., 0])
        return Mask(codes, list(map(MaskValue, numbers)), counts, lossy)
    if pixels.dtype != np.uint8 and (pixels == pixels[..., :1]).all():
        return _from_array(pixels[..., 0])
    codes, colours, counts = tabulate(_packed(pixels))
    return Mask(codes, [MaskValue(colour=f"#{colour:06x}") for colour in colours], counts, lossy)


def _without_alpha(paint: Array, alpha: Array) -> Array:
    """Transparency means nothing, unless it is all that tells paint from bare canvas."""
    if alpha.min() == alpha.max():
        return paint
    if (paint == paint[0, 0]).all():
        return alpha[..., None]
    canvas = paint[alpha == 0]
    one_canvas = len(canvas) > 0 and (canvas == canvas[0]).all()
    if one_canvas and (paint[alpha == alpha.max()] == canvas[0]).all(axis=1).mean() > 0.01:
        colour = ",".join(map(str, canvas[0]))
        raise InputError(f"uses {colour} both as paint and where it is transparent. Give those two colours.")
    return paint


def _packed(pixels: Array) -> Array:
    """Each colour as one number."""
    if pixels.dtype != np.uint8:
        widened = pixels.dtype == np.uint16 and not (pixels % 257).any()
        narrow = (pixels // 257 if widened else pixels).astype(np.uint8)
        if not widened and (narrow != pixels).any():
            raise InputError("holds colours that are not whole numbers from 0 to 255. Save it with 8 bits.")
        pixels = narrow
    packed = pixels[..., 0].astype(np.uint32)
    for band in (1, 2):
        packed <<= 8
        packed |= pixels[..., band]
    return packed
