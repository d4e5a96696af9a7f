"""A raster knows its shape, bands, type and place from the header, and reads any box on request."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from pixlabel.core.colours import SPARE_COLOUR
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box, ReadBox
from pixlabel.core.lazy import once
from pixlabel.io.decoding import check_size
from pixlabel.io.geometry import Geometry, Stack, Turn

_LARGEST_RAMP_STEP = 8  # between neighbouring entries of a palette, on average


class Patch(NamedTuple):
    """Of a box, whose planes lie one below the other."""

    values: Array  # (planes × height, width, bands)
    valid: Array | None = None  # the same without the bands, bool. None if all are.


Read = Callable[[Box, Sequence[int]], Patch]


@dataclass(frozen=True)
class Raster:
    geometry: Geometry
    bands: int  # with alpha
    dtype: np.dtype
    read: Read  # these bands of a box, upright. Threads may call it at once.
    alpha: Literal["no", "yes", "unmarked"] = "no"  # whether the last band is transparency
    pages: int = 0  # that the file does not explain. They count as bands here.
    palette: Array | None = None  # (entries, 3) uint8, in which a viewer shows the values
    nodata: float | None = None

    @classmethod
    def of(cls, axes: str, shape: Sequence[int], dtype: np.dtype, read: Read) -> Self:
        """All axes but T, Z, Y and X hold bands."""
        geometry = Geometry((shape[axes.index("Y")], shape[axes.index("X")]), stack=Stack.of(axes, shape))
        if not geometry.box.size:
            raise InputError(f"has the shape {tuple(shape)}, and so no pixels.")
        if dtype.kind not in "buif":
            raise InputError(
                f"holds values of the type {dtype}. Save plain numbers, such as their magnitude."
            )
        pages = math.prod(size for axis, size in zip(axes, shape, strict=True) if axis not in "TZYXCS")
        bands = math.prod(shape) // geometry.box.size
        return cls(geometry, bands, dtype.newbyteorder("="), read, pages=pages if pages > 1 else 0)

    def whole(self) -> Patch:
        check_size(*self.geometry.tall)
        return self.read(self.geometry.box, range(self.bands))

    def measured(
        self, apart: float | None, down: float | None, across: float | None, interval: float | None = None
    ) -> "Raster":
        """With these metres between slices, rows and columns, and these seconds between frames."""
        stack = self.geometry.stack
        stack = replace(
            stack,
            spacing=apart if stack.slices > 1 else None,
            interval=interval if stack.frames > 1 else None,
        )
        spacing = (down, across) if down and across else None
        return replace(self, geometry=replace(self.geometry, spacing=spacing, stack=stack))

    def cropped(self, box: Box) -> "Raster":
        read = self.read
        return replace(
            self, geometry=self.geometry.cropped(box), read=lambda inner, bands: read(inner.moved(box), bands)
        )

    def turned(self, turn: Turn) -> "Raster":
        """Only scans are turned, and they have no mask of valid pixels."""

        def in_bands(bands: Sequence[int]) -> tuple[Geometry, ReadBox]:
            return self.geometry.turned(
                turn, lambda box: self.read(box, bands).values.reshape(*box.shape, -1)
            )

        def read(box: Box, bands: Sequence[int]) -> Patch:
            return Patch(in_bands(bands)[1](box).reshape(-1, box.shape[2], len(bands)))

        return self if turn == Turn() else replace(self, geometry=in_bands(())[0], read=read)

    def with_bands_as_planes(self, stack: Stack) -> "Raster":
        def read(box: Box, _: Sequence[int]) -> Patch:
            return Patch(np.concatenate([self.read(Box.flat(box.window), [at]).values for at in box.planes]))

        return Raster(replace(self.geometry, stack=stack), 1, self.dtype, read, palette=self.palette)

    def with_planes_as_bands(self) -> "Raster":
        def read(box: Box, bands: Sequence[int]) -> Patch:
            places = (divmod(band, self.bands) for band in bands)
            return Patch(
                np.dstack([self.read(Box.flat(box.window, at), [band]).values for at, band in places])
            )

        geometry = Geometry(self.geometry.shape, spacing=self.geometry.spacing)
        return Raster(geometry, self.geometry.stack.planes * self.bands, self.dtype, read)


def from_array(load: Callable[[], Any], axes: str = "YXC") -> Read:
    """`load` is called once. It gives an array, or anything that reads what it is sliced by."""
    loaded = once(load)
    order = sorted(range(len(axes)), key=lambda index: "TZYX".find(axes[index]) % 5)
    band_axes = [axis for axis in axes if axis not in "TZYX"]

    def read(box: Box, bands: Sequence[int]) -> Patch:
        array, pieces = loaded(), []
        spans = dict(zip("YX", box.window.slices(), strict=True))
        if len(band_axes) == 1:
            spans[band_axes[0]] = slice(first := min(bands), max(bands) + 1)
            bands = [band - first for band in bands]
        for frame, slices in Stack.of(axes, array.shape).by_frame(box.planes):
            spans |= {"T": slice(frame, frame + 1), "Z": slices}
            values = np.asarray(array[tuple(spans.get(axis, slice(None)) for axis in axes)]).transpose(order)
            rows = (slices.stop - slices.start) * box.shape[1]
            pieces.append(values.reshape(rows, box.shape[2], -1)[..., as_slice(bands)])
        joined = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return Patch(joined.astype(joined.dtype.newbyteorder("="), copy=False))

    return read


def as_slice(bands: Sequence[int]) -> slice | list[int]:
    """A slice where they are in a row, which spares a copy."""
    return (
        slice(bands[0], bands[-1] + 1) if list(bands) == list(range(bands[0], bands[-1] + 1)) else list(bands)
    )


def both_valid(first: Array | None, second: Array | None) -> Array | None:
    return first if second is None else second if first is None else first & second


def is_our_palette(palette: Array) -> bool:
    return bool((palette == SPARE_COLOUR).all(axis=1).sum() > len(palette) // 2)


def is_ramp(palette: Array) -> bool:
    """Whether it only shows levels, as a microscope's LUT does. A picture's or a mask's jumps about."""
    used = palette[: np.flatnonzero(palette.any(axis=1)).max(initial=1) + 1].astype(int)
    return not is_our_palette(palette) and bool(
        np.abs(np.diff(used, axis=0)).max(axis=1).mean() < _LARGEST_RAMP_STEP
    )


def checked_axes(axes: str, shape: Sequence[int]) -> str:
    if len(axes) != len(shape):
        raise InputError(
            f"has the shape {tuple(shape)}, which does not fit `axes` ({axes}). Name every axis."
        )
    return axes
