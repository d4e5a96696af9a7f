"""Windows on an image, and arrays that lie over it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

VOID = 255
"""The label of pixels without a class. Labels are uint8, so there are at most 255 classes."""
MOST_BANDS = 64  # that OpenCV filters at once, with room to spare


def cells(pixels: int, stride: int) -> int:
    """How many cells cover `pixels`. The last may reach past the image."""
    return -(-pixels // stride)


class Window(NamedTuple):
    """A rectangle of pixels, half open."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Self:
        return cls(0, 0, shape[0], shape[1])

    @classmethod
    def around(cls, marked: Array) -> Self | None:
        """The smallest that holds all true pixels."""
        rows, columns = (np.flatnonzero(marked.any(axis=axis)).tolist() for axis in (1, 0))
        return cls(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1) if rows else None

    @classmethod
    def square(cls, centre: Iterable[int], side: int, shape: tuple[int, ...], align: int = 1) -> "Window":
        """Around a pixel, and then moved and cut to lie in the image."""
        top, left = (
            max(0, min(int(at) - side // 2, end - side)) for at, end in zip(centre, shape, strict=True)
        )
        return cls(top, left, top + side, left + side).grown(0, shape, align)

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def grown(self, margin: int, shape: tuple[int, ...], align: int = 1) -> "Window":
        """With at least `margin` pixels around it and its edges on multiples of `align`, cut to the image."""
        return Window(
            max(0, (self.top - margin) // align * align),
            max(0, (self.left - margin) // align * align),
            min(shape[0], cells(self.bottom + margin, align) * align),
            min(shape[1], cells(self.right + margin, align) * align),
        )

    def overlap(self, other: "Window") -> "Window":
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def within(self, outer: "Window") -> "Window":
        """The same pixels, counted from the corner of `outer`."""
        return Window(
            self.top - outer.top, self.left - outer.left, self.bottom - outer.top, self.right - outer.left
        )

    def moved(self, outer: "Window") -> "Window":
        """The way back from `within`."""
        return self.within(Window(-outer.top, -outer.left, 0, 0))

    def slices(self, stride: int = 1) -> tuple[slice, slice]:
        """The cells of a grid that this window touches."""
        return (
            slice(self.top // stride, cells(self.bottom, stride)),
            slice(self.left // stride, cells(self.right, stride)),
        )


class Box(NamedTuple):
    """The same window of several planes. A stack's planes count through the slices of frame after frame."""

    planes: range
    window: Window

    @classmethod
    def flat(cls, window: Window, plane: int = 0) -> Self:
        return cls(range(plane, plane + 1), window)

    @classmethod
    def of(cls, spans: Iterable[slice]) -> Self:
        planes, rows, columns = spans
        return cls(
            range(planes.start, planes.stop), Window(rows.start, columns.start, rows.stop, columns.stop)
        )

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.planes), *self.window.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def overlap(self, other: "Box") -> "Box | None":
        spans = [
            slice(max(a.start, b.start), min(a.stop, b.stop))
            for a, b in zip(self.slices(), other.slices(), strict=True)
        ]
        return Box.of(spans) if all(span.start < span.stop for span in spans) else None

    def within(self, outer: "Box") -> "Box":
        first = outer.planes.start
        return Box(
            range(self.planes.start - first, self.planes.stop - first), self.window.within(outer.window)
        )

    def moved(self, outer: "Box") -> "Box":
        """The way back from `within`."""
        first = outer.planes.start
        return Box(
            range(self.planes.start + first, self.planes.stop + first), self.window.moved(outer.window)
        )

    def slices(self) -> tuple[slice, slice, slice]:
        return slice(self.planes.start, self.planes.stop), *self.window.slices()


ReadBox = Callable[[Box], Array]
"""Gives (planes, height, width, …) of something that may be too large to hold."""


def reader_of(planes: Array) -> ReadBox:
    return lambda box: planes[box.slices()]


def widened(run: range, margin: int, whole: range) -> range:
    """With `margin` more at each end, cut to `whole`."""
    return range(max(whole.start, run.start - margin), min(whole.stop, run.stop + margin))


def runs(items: range, length: int) -> list[range]:
    return [items[start : start + length] for start in range(0, len(items), length)]


def squares(shape: tuple[int, ...], side: int) -> list[Window]:
    """Row by row. Those at the far edges are cut short."""
    return [
        Window(rows.start, columns.start, rows.stop, columns.stop)
        for rows in runs(range(shape[0]), side)
        for columns in runs(range(shape[1]), side)
    ]


def tiles(shape: tuple[int, ...], side: int, align: int = 1) -> list[Window]:
    """Cut an image into windows of even size, about `side` at most, that start on multiples of `align`."""

    def spans(length: int) -> list[tuple[int, int]]:
        step = cells(cells(length, cells(length, side)), align) * align
        return [(start, min(start + step, length)) for start in range(0, length, step)]

    return [
        Window(top, left, bottom, right) for top, bottom in spans(shape[0]) for left, right in spans(shape[1])
    ]


def along_rows(of_bands: Array, values: Array) -> Array:
    """Repeated for a whole row of pixels, because NumPy is slow to broadcast along a short last axis."""
    return np.tile(of_bands, (values.shape[-2], 1))


def mirrored_places(places: Array, length: int) -> Array:
    """Along an axis that goes on beyond its ends as its mirror image."""
    return np.minimum(places % (2 * length), (-1 - places) % (2 * length))


def on_outlines(regions: Array) -> Array:
    """Which pixels have one of another value above, below or beside them."""
    around = np.pad(regions, 1, "edge")
    neighbours = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    return np.asarray(np.any([other != regions for other in neighbours], axis=0))


def in_groups_of_bands(function: Callable[[Array], Array], values: Array, most: int) -> Array:
    """For OpenCV's functions, which take only so many bands at once."""
    groups = np.split(values, range(most, values.shape[2], most), axis=2)
    return np.dstack([function(np.ascontiguousarray(group)) for group in groups])


@dataclass(frozen=True)
class Grid:
    """`values[i, j]` describes the `stride` × `stride` pixels from (i·stride, j·stride) of a whole image."""

    values: Array
    stride: int

    def over(self, window: Window) -> Array:
        return self.values[window.slices(self.stride)]


@dataclass(frozen=True)
class Scores:
    """Log-probabilities, up to a constant for each cell, of the classes that matter in a window."""

    values: Array  # (rows, columns, len(classes)) float32
    stride: int
    classes: Array  # the dataset's index of each channel, ascending
    window: Window  # starts on a multiple of the stride

    def labels(self) -> Array:
        return self.per_pixel(self.classes.astype(np.uint8)[self.values.argmax(axis=2)])

    def probabilities(self, class_count: int, temperature: float = 1.0) -> Array:
        odds = np.exp((self.values - self.values.max(axis=2, keepdims=True)) / np.float32(temperature))
        probabilities = np.zeros((*odds.shape[:2], class_count), np.float32)
        probabilities[..., self.classes] = odds / odds.sum(axis=2, keepdims=True)
        return self.per_pixel(probabilities)

    def per_pixel(self, values: Array) -> Array:
        if self.stride == 1:
            return values
        height, width = self.window.shape
        return values.repeat(self.stride, axis=1)[:, :width].repeat(self.stride, axis=0)[:height]


def cell_labels(labels: Array, stride: int) -> Array:
    """The commonest class among each cell's labelled pixels, so that a one-pixel stroke counts; else void."""
    rows, columns = cells(labels.shape[0], stride), cells(labels.shape[1], stride)
    present = np.flatnonzero(np.bincount(labels.ravel(), minlength=VOID + 1)[:VOID]).astype(np.uint8)
    if not present.size:
        return np.full((rows, columns), VOID, np.uint8)
    counts = cell_counts(labels, stride, present)
    return np.where(counts.any(axis=2), present[counts.argmax(axis=2)], np.uint8(VOID))


def cell_counts(labels: Array, stride: int, classes: Array) -> Array:
    """(rows, columns, len(classes)): the pixels of each class in each cell."""
    rows, columns = cells(labels.shape[0], stride), cells(labels.shape[1], stride)
    channels = len(classes) + 1
    channel_of = np.full(VOID + 1, len(classes), np.int32)
    channel_of[classes] = np.arange(len(classes))
    cell = np.add.outer(np.arange(labels.shape[0]) // stride * columns, np.arange(labels.shape[1]) // stride)
    counts = np.bincount((cell * channels + channel_of[labels]).ravel(), minlength=rows * columns * channels)
    return counts.reshape(rows, columns, channels)[..., :-1]
