"""A row for each object: its class, place, size and shape, and the mean of each band."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from skimage.measure import regionprops

from pixlabel.core.grid import Array, Box, ReadBox
from pixlabel.evaluate.objects.numbering import Numbered, blocks_of
from pixlabel.io.escaping import spreadsheet_text
from pixlabel.io.geometry import Geometry
from pixlabel.io.tables import writing_table

SHAPES = {
    "major_axis": "axis_major_length",
    "minor_axis": "axis_minor_length",
    "perimeter": "perimeter",
    "eccentricity": "eccentricity",
    "solidity": "solidity",
}
COLUMNS = (
    *("image", "object", "class", "frame", "z", "y", "x", "map_x", "map_y", "pixels", "area", "volume"),
    *("diameter", *SHAPES, "unit", "touches_border"),
)
LARGEST_SHAPE = 1 << 24  # pixels of an object's box, beyond which its shape is left out
SPECK = 25  # pixels of a box. Noise leaves the same few shapes of this size many times over.


@dataclass(frozen=True)
class _Sums:
    """What adds up over blocks. Row 0 is the ground's."""

    pixels: Array
    places: Array  # (objects, 3), like the next two: plane, row and column
    lowest: Array
    highest: Array
    bands: Array

    @classmethod
    def of(cls, found: Numbered, bands: ReadBox, band_count: int, geometry: Geometry) -> Self:
        count = len(found.labels) + 1
        sums = cls(
            np.zeros(count, np.int64),
            np.zeros((count, 3)),
            np.full((count, 3), np.iinfo(np.int64).max),
            np.zeros((count, 3), np.int64),
            np.zeros((count, band_count)),
        )
        for block in blocks_of(geometry):
            numbers = found.read(block)
            marked = np.nonzero(numbers)
            own = numbers[marked].astype(np.intp)
            sums.pixels[:] += np.bincount(own, minlength=count)
            for axis, span in enumerate(block.slices()):
                sums.places[:, axis] += np.bincount(own, places := marked[axis] + span.start, count)
                np.minimum.at(sums.lowest[:, axis], own, places)
                np.maximum.at(sums.highest[:, axis], own, places)
            for band, values in enumerate(bands(block)[marked].T if len(own) else ()):
                sums.bands[:, band] += np.bincount(own, values, count)
        return sums

    def box(self, number: int) -> Box:
        return Box.of(map(slice, self.lowest[number].tolist(), (self.highest[number] + 1).tolist()))


def write_rows(
    path: Path,
    image: str,
    found: Numbered,
    classes: Sequence[str],
    geometry: Geometry,
    bands: ReadBox,
    band_numbers: Sequence[int],
) -> None:
    sums, (unit, steps) = _Sums.of(found, bands, len(band_numbers), geometry), _steps(geometry)
    shapes, solid = _shapes(found, sums, geometry, steps), len(steps) == 3
    stack = geometry.stack
    with writing_table(path) as table:
        table.writerow([*COLUMNS, *(f"mean_{band}" for band in band_numbers)])
        for number, label in enumerate(found.labels.tolist(), start=1):
            pixels, box = int(sums.pixels[number]), sums.box(number)
            frame, (plane, y, x) = box.planes.start // stack.slices, sums.places[number] / pixels
            size = pixels * math.prod(steps)
            measured = (
                frame if stack.frames > 1 else None,
                plane - frame * stack.slices if solid else None,
                *(y, x, *_on_the_map(geometry, y, x), pixels),
                *(
                    (None, size, (6 * size / math.pi) ** (1 / 3))
                    if solid
                    else (size, None, math.sqrt(4 * size / math.pi))
                ),
                *shapes[number],
            )
            names = spreadsheet_text(image), number, spreadsheet_text(classes[label])
            means = _cells(sums.bands[number] / pixels)
            table.writerow([*names, *_cells(measured), unit, _touches_border(box, geometry), *means])


def _cells(values: Sequence[float | None] | Array) -> Iterator[str]:
    return ("" if value is None or math.isnan(value) else f"{value:.10g}" for value in values)


def _steps(geometry: Geometry) -> tuple[str, tuple[float, ...]]:
    """A unit of length, and the size of a pixel or voxel in it."""
    metres = geometry.voxel
    if not metres:
        return "px", (1.0,) * (2 + (geometry.stack.slices > 1))
    unit, size = geometry.unit
    return unit, tuple(step / size for step in metres)


def _on_the_map(geometry: Geometry, y: float, x: float) -> Sequence[float | None]:
    return (
        np.reshape(geometry.place.transform, (2, 3)) @ (x + 0.5, y + 0.5, 1)
        if geometry.place
        else (None, None)
    )


def _touches_border(box: Box, geometry: Geometry) -> bool:
    volume, (top, left, bottom, right) = geometry.stack.volume_of(box.planes.start), box.window
    at_an_end = len(volume) > 1 and (box.planes.start == volume.start or box.planes.stop == volume.stop)
    return at_an_end or 0 in (top, left, geometry.shape[0] - bottom, geometry.shape[1] - right)


def _shapes(found: Numbered, sums: _Sums, geometry: Geometry, steps: tuple[float, ...]) -> Array:
    """(objects, `SHAPES`). Each block is read once, and an object that leaves its block is read by itself."""
    shapes, blocks = np.full((len(sums.pixels), len(SHAPES)), np.nan), blocks_of(geometry)
    starts = [np.unique([block.slices()[axis].start for block in blocks]) for axis in range(3)]
    homes = [own[own.searchsorted(sums.lowest[1:, axis], "right") - 1] for axis, own in enumerate(starts)]
    members = defaultdict(list)
    for number, home in enumerate(zip(*(each.tolist() for each in homes), strict=True), start=1):
        members[home].append(number)
    for block in blocks:
        own = members[tuple(span.start for span in block.slices())]
        numbers = found.read(block) if own else np.empty(0)
        for number in own:
            if (box := sums.box(number)).size <= LARGEST_SHAPE:
                pixels = (
                    numbers[box.within(block).slices()] if box.overlap(block) == box else found.read(box)
                ) == number
                measure = _speck_shape if box.size <= SPECK else _shape
                shapes[number] = measure(pixels.tobytes(), box.shape[-len(steps) :], steps)
    return shapes


def _shape(pixels: bytes, shape: tuple[int, ...], steps: tuple[float, ...]) -> list[float]:
    """A volume has only its axes, and oblong pixels give no perimeter."""
    (region,) = regionprops(np.frombuffer(pixels, np.uint8).reshape(shape), spacing=steps)
    measured = [math.nan] * len(SHAPES)
    for index, name in enumerate(list(SHAPES.values())[: 2 if len(shape) == 3 else None]):
        with suppress(NotImplementedError, ValueError):
            measured[index] = getattr(region, name)
    return measured


_speck_shape = lru_cache(4096)(_shape)
