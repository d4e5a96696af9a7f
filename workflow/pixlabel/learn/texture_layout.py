"""Texture-layout filters (Shotton et al. 2006): how many pixels of one texton lie in a rectangle near a cell.

A filter is a row (texton, top, left, bottom, right), in cells from the cell that it describes, half open.
Pixels outside the map count for no texton.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, cells

STRIDE = 5
"""Cells are this many pixels a side, and rectangles follow their edges."""

# Integral images wrap around in uint16. Differences stay exact for rectangles of up to 255 pixels a side.
COUNTS = 1 << 16
BLOCK = 512  # cells whose corners stay in the processor's first cache

# Responses are graded into levels that grow by a factor of about √2, which suits rectangles of any size.
LEVEL_STARTS = np.unique(np.rint(2 ** np.arange(0, 16, 0.5))).astype(np.int64)
LEVEL_OF = np.searchsorted(LEVEL_STARTS, np.arange(COUNTS), side="right").astype(np.uint8)
LEVELS = len(LEVEL_STARTS) + 1


def random_filters(
    rng: np.random.Generator, count: int, *, textons: int, smallest: int, largest: int, reach: int
) -> Array:
    """Rectangles with sides from `smallest` to `largest` pixels, centred within `reach` pixels of the cell.

    A random scale bounds each one's sides and distance, so small ones are near and many cover the cell.
    """
    low, high = cells(smallest, STRIDE), cells(largest, STRIDE)
    scale = rng.random((count, 1))
    sides = low + (np.sqrt(rng.random((count, 2))) * scale * (high - low + 1)).astype(int)
    centres = rng.uniform(-1, 1, (count, 2)) * rng.random((count, 1)) * scale * reach / STRIDE
    corners = np.rint(centres - (sides - 1) / 2).astype(int)
    in_order = np.sort(rng.integers(textons, size=count))  # filters of one texton then find it in the cache
    return np.column_stack([in_order, corners, corners + sides]).astype(np.int32)


@dataclass(frozen=True)
class Layouts:
    """Chosen cells of some texton maps, ready for filters."""

    integrals: Array  # (textons, corners of every map's cells) uint16
    places: Array  # (cells, 5) int32: where the cell's map starts, its rows and columns; the row and column

    @classmethod
    def of(cls, texton_maps: Sequence[Array], chosen: Sequence[Array], textons: Array) -> Self:
        """`chosen[i]` is (n, 2): rows and columns of cells of map i. Filters index into `textons`."""
        shapes = [(cells(len(each), STRIDE), cells(each.shape[1], STRIDE)) for each in texton_maps]
        starts = np.cumsum([0, *((rows + 1) * (columns + 1) for rows, columns in shapes)])
        integrals = np.zeros((len(textons), starts[-1]), np.uint16)
        plane_of = np.full(COUNTS, -1, np.int16)
        plane_of[textons] = np.arange(len(textons))
        places = []
        for texton_map, wanted, shape, start in zip(texton_maps, chosen, shapes, starts[:-1], strict=True):
            _integrate(texton_map.astype(np.uint16, order="C"), plane_of, start, *shape, integrals)
            places.append(np.hstack([np.tile((start, *shape), (len(wanted), 1)), wanted], dtype=np.int32))
        return cls(integrals, np.ascontiguousarray(np.concatenate(places)))

    def __getitem__(self, which: Array | slice) -> Self:
        places = self.places[which] if isinstance(which, slice) else self.places.take(which, axis=0)
        return replace(self, places=places)

    def levels(self, filters: Array) -> Array:
        """(filters, cells) uint8: the level of each response (equation 5)."""
        levels = np.empty((len(filters), len(self.places)), np.uint8)
        _respond(self.integrals, self.places, filters, LEVEL_OF, levels)
        return levels


@kernel
def _integrate(
    texton_map: Array, plane_of: Array, start: int, rows: int, columns: int, integrals: Array
) -> None:
    pitch = columns + 1
    for y in range(texton_map.shape[0]):
        first = start + (y // STRIDE + 1) * pitch + 1
        for x in range(texton_map.shape[1]):
            plane = plane_of[texton_map[y, x]]
            if plane >= 0:
                integrals[plane, first + x // STRIDE] += 1
    for plane in range(len(integrals)):
        for row in range(rows):
            above, below = (
                integrals[plane, start + row * pitch :],
                integrals[plane, start + (row + 1) * pitch :],
            )
            total = 0
            for column in range(pitch):
                total += below[column]
                below[column] = above[column] + total


@kernel
def _respond(integrals: Array, places: Array, filters: Array, level_of: Array, levels: Array) -> None:
    # Finding a block's corners before reading any lets the arithmetic vectorise and the cache misses overlap.
    block = np.empty((5, BLOCK), np.int32)
    corners = np.empty((4, BLOCK), np.uint32)
    for start in range(0, len(places), BLOCK):
        count = min(BLOCK, len(places) - start)
        for i in range(count):
            for k in range(5):
                block[k, i] = places[start + i, k]
        for f in range(len(filters)):
            _find_corners(block, filters[f], count, corners)
            integral, out = integrals[filters[f, 0]], levels[f, start:]
            for i in range(count):
                pixels = integral[corners[0, i]] - integral[corners[1, i]]
                pixels -= integral[corners[2, i]] - integral[corners[3, i]]
                out[i] = level_of[np.uint16(pixels)]


@kernel
def _find_corners(places: Array, rectangle: Array, count: int, corners: Array) -> None:
    """Each rectangle's corners in the integral images, cut to its map."""
    zero = np.int32(0)
    for corner in range(4):
        down, across = rectangle[1 + 2 * (corner >> 1)], rectangle[2 + 2 * (corner & 1)]
        for i in range(count):
            row = min(max(np.int32(places[3, i] + down), zero), places[1, i])
            column = min(max(np.int32(places[4, i] + across), zero), places[2, i])
            corners[corner, i] = places[0, i] + row * (places[2, i] + 1) + column
