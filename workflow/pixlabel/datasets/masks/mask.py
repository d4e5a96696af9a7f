"""A mask, whatever its format, as a table of values and an array of rows in that table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pixlabel.config.values import Value
from pixlabel.core.colours import colour_of, spell
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.core.workload import WIDENED_PIXELS
from pixlabel.io.geometry import Geometry

MOST_VALUES = 1 << 16
UNMARKED = -128  # NaN, nodata, and what lies outside all shapes. Like any negative number, it is void.
NOT_A_MASK = "looks like a photograph, not a mask of classes. Check that images and masks are not swapped."


class MaskValue(NamedTuple):
    """All that a file says about one of its values. A palette entry has both a number and a colour."""

    number: int | None = None
    colour: str | None = None
    name: str | None = None
    coded: bool = False  # the number is the user's own code for the name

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


OUTSIDE = MaskValue(UNMARKED, name="unmarked")
"""Around shapes that may or may not be all there is. It is void, unless `classes` names it or needs it."""


@dataclass(frozen=True)
class Mask:
    codes: Array  # (H, W) uint8 or uint16 positions in `mask_values`. Planes lie one below the other.
    mask_values: list[MaskValue]  # only those that occur
    counts: Array  # the pixels of each
    lossy: bool = False
    drawn: bool = False  # from shapes, and so without noise
    off_the_map: bool = False  # it lies wholly beside its image
    our_palette: bool = False  # whole, as in a label file
    geometry: Geometry | None = None  # if its file says more than its size
    nodata: int | None = None  # the value that the file itself calls void
    skipped: int = 0  # shapes without an area
    shapes: Array | None = None  # like `codes`: the number of the shape that covers a pixel

    @classmethod
    def of_codes(cls, canvas: Array, values: Sequence[MaskValue]) -> Self:
        """`canvas` holds positions in `values`, of which some may not occur."""
        codes, used, counts = tabulate(canvas)
        return cls(codes, [values[code] for code in used], counts)

    @classmethod
    def of_shapes(cls, numbers: Array, values: Sequence[MaskValue]) -> Self:
        """`values` has that of the ground, and then that of each numbered shape."""
        code_of = {value: code for code, value in enumerate(dict.fromkeys(values))}
        table = np.array([code_of[value] for value in values], np.min_scalar_type(len(code_of)))
        canvas = np.concatenate([table.take(numbers[rows]) for rows in strips(*numbers.shape)])
        return replace(cls.of_codes(canvas, list(code_of)), shapes=numbers)

    @property
    def grid(self) -> Geometry:
        return self.geometry or Geometry((self.codes.shape[0], self.codes.shape[1]))

    @cached_property
    def points(self) -> Array:
        return np.array([mask_value.point for mask_value in self.mask_values], dtype=np.float32)

    def translated(self, table: Array) -> Array:
        """`table[codes]`, without widening all codes at once."""
        return np.concatenate([table.take(self.codes[rows]) for rows in strips(*self.codes.shape)])


@dataclass(frozen=True)
class MaskSource:
    """A mask that is not read yet: a file, one image's share of a COCO file, or shapes on a map."""

    path: str  # what pairing goes by
    title: str  # what messages call it
    read: Callable[[Geometry | None], Mask]  # takes the image's grid, for formats that have none of their own
    is_shared: bool = False  # among all images, so it need not touch each of them
    names_image: str | None = None  # the path that the file itself gives for its image

    @property
    def is_file(self) -> bool:
        return self.path == self.title


def strips(height: int, width: int) -> list[slice]:
    """Runs of rows that are small enough to make wide copies of."""
    rows = math.ceil(WIDENED_PIXELS / width)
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


def _runs(pixels: Array) -> tuple[Array, Array]:
    flat = pixels.ravel()
    bounds = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]])
    return flat[bounds[:-1]], bounds[1:] - bounds[:-1]
