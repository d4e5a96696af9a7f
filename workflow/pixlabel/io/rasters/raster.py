"""A raster knows its shape, bands, type and place from the header, and reads any window on request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from pixlabel.core.colours import SPARE_COLOUR
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Window
from pixlabel.core.lazy import once
from pixlabel.io.geometry import Geometry

_LARGEST_RAMP_STEP = 8  # between neighbouring entries of a palette, on average


class Patch(NamedTuple):
    values: Array  # (height, width, bands)
    valid: Array | None = None  # (height, width) bool. None if all are.


Read = Callable[[Window, Sequence[int]], Patch]


@dataclass(frozen=True)
class Raster:
    geometry: Geometry
    bands: int  # with alpha
    dtype: np.dtype
    read: Read  # these bands of a window, upright. Threads may call it at once.
    alpha: Literal["no", "yes", "unmarked"] = "no"  # whether the last band is transparency
    stack: str = ""  # what else than bands the planes are, such as "37 slices". They count as bands here.
    palette: Array | None = None  # (entries, 3) uint8, in which a viewer shows the values
    nodata: float | None = None

    def whole(self) -> Patch:
        return self.read(Window.whole(self.geometry.shape), range(self.bands))


def from_whole(load: Callable[[], Array]) -> Read:
    """For a format without windows: all of (height, width, bands) is decoded, once."""
    loaded = once(load)
    return lambda window, bands: Patch(loaded()[window.slices()][..., as_slice(bands)])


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


_STACKS = {"Z": "slices", "T": "frames"}


def stack_of(axes: str, shape: Sequence[int]) -> str:
    sizes = [(axis, size) for axis, size in zip(axes, shape, strict=True) if axis not in "YXCS" and size > 1]
    return " of ".join(f"{size} {_STACKS.get(axis, 'pages')}" for axis, size in sizes)


def checked_axes(axes: str, shape: Sequence[int]) -> str:
    if len(axes) != len(shape):
        raise InputError(
            f"has the shape {tuple(shape)}, which does not fit `axes` ({axes}). Name every axis."
        )
    return axes


def bands_last(array: Array, axes: str) -> Array:
    """(height, width, all other axes in their order)."""
    moved = np.moveaxis(array, (axes.index("Y"), axes.index("X")), (0, 1))
    return moved.reshape(*moved.shape[:2], -1)
