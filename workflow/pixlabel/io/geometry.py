"""An image's grid: its size, its slices and frames, its place in the world, and the size of its pixels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from pixlabel.core.grid import Array, Box, ReadBox, Window, reader_of, runs
from pixlabel.core.problems import counted

STRIP_PIXELS = 1 << 24


@dataclass(frozen=True)
class Place:
    crs: str | None  # WKT
    transform: tuple[float, ...]  # six numbers, in rasterio's order, from column and row to x and y


@dataclass(frozen=True)
class Stack:
    frames: int = 1
    slices: int = 1
    spacing: float | None = None  # metres between slices
    interval: float | None = None  # seconds between frames
    axes: str = "YX"  # as the file's own library orders them, without the bands

    @classmethod
    def of(cls, axes: str, shape: Sequence[int]) -> Self:
        sizes, own = dict(zip(axes, shape, strict=True)), "".join(axis for axis in axes if axis in "TZYX")
        return cls(sizes.get("T", 1), sizes.get("Z", 1), axes=own if len(own) > 2 else "YX")

    @property
    def planes(self) -> int:
        return self.frames * self.slices

    @property
    def leading(self) -> dict[str, int]:
        """The sizes of the axes before Y and X, in a file that we write."""
        return {axis: size for axis, size in (("T", self.frames), ("Z", self.slices)) if axis in self.axes}

    def index_of(self, plane: int) -> tuple[int, ...]:
        """Along those axes."""
        return tuple(
            at for axis, at in zip("TZ", divmod(plane, self.slices), strict=True) if axis in self.axes
        )

    def volume_of(self, plane: int) -> range:
        first = plane - plane % self.slices
        return range(first, first + self.slices)

    def by_frame(self, planes: range) -> Iterator[tuple[int, slice]]:
        """Each frame that these planes touch, with its slices among them."""
        for frame in range(planes.start // self.slices, (planes.stop - 1) // self.slices + 1):
            first = frame * self.slices
            yield frame, slice(max(planes.start - first, 0), min(planes.stop - first, self.slices))


class Turn(NamedTuple):
    """Slices, rows and columns are the former axes `order`, of which some then run backwards."""

    order: tuple[int, ...] = (0, 1, 2)
    flipped: tuple[bool, ...] = (False, False, False)

    @property
    def back(self) -> "Turn":
        order = tuple(map(self.order.index, range(3)))
        return Turn(order, tuple(self.flipped[axis] for axis in order))


@dataclass(frozen=True)
class Geometry:
    shape: tuple[int, int]  # of a plane
    place: Place | None = None
    spacing: tuple[float, float] | None = None  # metres between rows and between columns
    # The text of the fields above names a plane's intermediates, and seeds its samples.
    stack: Stack = field(default=Stack(), repr=False)
    header: bytes | None = field(default=None, repr=False)  # of a scan, as NIfTI-1 places it in the body
    turn: Turn = field(default=Turn(), repr=False)  # that led here from the file's own axes
    is_scan: bool = field(default=False, repr=False)  # even if it has no such header
    origin: tuple[float, ...] = field(default=(), repr=False)  # of OME-Zarr, in steps along T, Z, Y and X
    part_of: tuple["Geometry", Box] | None = field(default=None, repr=False)

    @property
    def pixel_size(self) -> float | None:
        """The side of a square of the same area."""
        return self.spacing and math.sqrt(self.spacing[0] * self.spacing[1])

    @property
    def aspect(self) -> float | None:
        """How many pixels apart the slices lie."""
        return self.stack.spacing / self.pixel_size if self.stack.spacing and self.pixel_size else None

    @property
    def voxel(self) -> tuple[float, ...] | None:
        """The sides of a pixel or, in a volume, of a voxel, if all are known."""
        if not self.spacing or self.stack.slices == 1:
            return self.spacing
        return (self.stack.spacing, *self.spacing) if self.stack.spacing else None

    @property
    def unit(self) -> tuple[str, float]:
        """The length that its field measures in, and how many metres that is."""
        return ("m", 1.0) if self.place else ("mm", 1e-3) if self.header or self.is_scan else ("µm", 1e-6)

    @property
    def box(self) -> Box:
        return Box(range(self.stack.planes), Window.whole(self.shape))

    @property
    def tall(self) -> tuple[int, int]:
        """The shape of all planes, one below the other. Masks and truth hold a stack like that."""
        return self.stack.planes * self.shape[0], self.shape[1]

    @property
    def size_text(self) -> str:
        counts = (self.stack.frames, "frame"), (self.stack.slices, "slice")
        return " of ".join(
            [*(counted(*each) for each in counts if each[0] > 1), f"{self.shape[1]}×{self.shape[0]}"]
        )

    def strips(self, rows: int = 1, pixels: int = STRIP_PIXELS) -> list[Box]:
        """All of it in its order, in boxes small enough to read: whole planes, or multiples of `rows`."""
        height, width = self.shape
        most = max(1, pixels // width // rows) * rows
        return [
            Box(planes, Window(own.start, 0, own.stop, width))
            for planes in runs(self.box.planes, max(1, most // height))
            for own in runs(range(height), most)
        ]

    def cropped(self, box: Box) -> "Geometry":
        """The box holds whole volumes, or a part of one."""
        place, slices = self.place, min(len(box.planes), self.stack.slices)
        if place:
            (a, b, x, d, e, y), (top, left, _, _) = place.transform, box.window
            place = Place(place.crs, (a, b, x + a * left + b * top, d, e, y + d * left + e * top))
        stack = replace(self.stack, frames=len(box.planes) // slices, slices=slices)
        if stack.planes > 1:
            stack = replace(stack, axes="T" * (stack.frames > 1) + "Z" * (slices > 1) + "YX")
        return Geometry(box.window.shape, place, self.spacing, stack, part_of=(self, box))

    def turned(self, turn: Turn, read: ReadBox) -> tuple["Geometry", ReadBox]:
        """The same volumes along other axes. `read` reads them as they are now."""
        if turn == Turn():
            return self, read
        sizes, steps = (self.stack.slices, *self.shape), (self.stack.spacing, *(self.spacing or (None, None)))
        slices, height, width = sizes = tuple(sizes[axis] for axis in turn.order)  # type: ignore[assignment]
        apart, down, across = (steps[axis] for axis in turn.order)
        stack = replace(self.stack, slices=slices, spacing=apart)

        def read_volume(frame: int, *spans: slice) -> Array:
            mirrored = [
                slice(size - span.stop, size - span.start) if flipped else span
                for span, size, flipped in zip(spans, sizes, turn.flipped, strict=True)
            ]
            box = Box.of(mirrored[axis] for axis in turn.back.order)
            values = read(box.moved(Box.flat(Window(0, 0, 0, 0), frame * self.stack.slices)))
            return np.flip(np.moveaxis(values, turn.order, range(3)), tuple(np.flatnonzero(turn.flipped)))

        def read_turned(box: Box) -> Array:
            return np.concatenate(
                [read_volume(*own, *box.window.slices()) for own in stack.by_frame(box.planes)]
            )

        spacing = (down, across) if down and across else None
        left = Turn() if turn == self.turn.back else turn
        return replace(self, shape=(height, width), spacing=spacing, stack=stack, turn=left), read_turned

    def as_stored(self, read: ReadBox) -> tuple["Geometry", ReadBox]:
        return self.turned(self.turn.back, read)

    @property
    def stored(self) -> "Geometry":
        return self.as_stored(reader_of(np.empty(0)))[0]

    def in_own_axes(self, values: Array) -> Array:
        """From (planes, height, width, …), as the file's own library would give them."""
        stored, read = self.as_stored(reader_of(values))
        stack, planes = stored.stack, read(stored.box)
        known, shaped = [*stack.leading, "Y", "X"], planes.reshape(*stack.leading.values(), *planes.shape[1:])
        return np.moveaxis(shaped, list(map(known.index, stack.axes)), range(len(known)))
