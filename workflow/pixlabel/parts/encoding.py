"""From an image to its codes, tile by tile, so that memory follows the codes and not the descriptors."""

from collections.abc import Iterator

import numpy as np

from pixlabel.core.grid import Array, Grid, Window, cells, tiles
from pixlabel.core.protocols import Descriptor
from pixlabel.core.threads import thread_map
from pixlabel.core.workload import TILE_BYTES

TILE_SIDE = 800


def encode(encoder: Descriptor, image: Array) -> Grid:
    values = None
    for window, tile in _described_tiles(encoder, image):
        if values is None:
            shape = cells(image.shape[0], encoder.stride), cells(image.shape[1], encoder.stride)
            values = np.empty((*shape, *tile.shape[2:]), tile.dtype)
        values[window.slices(encoder.stride)] = tile
    assert values is not None
    return Grid(values, encoder.stride)


def sample(descriptor: Descriptor, image: Array, seed: int) -> Array:
    """The descriptor at random cells, in random order, for learning a vocabulary.

    Their number follows this image alone, so that a sample stays valid when the dataset grows.
    """
    height, width = image.shape[:2]
    rows, columns = cells(height, descriptor.stride), cells(width, descriptor.stride)
    wanted = min(max(height * width // 64, 256), 16384) // (1 if descriptor.stride == 1 else 4)
    chosen = np.random.default_rng(seed).choice(rows * columns, min(wanted, rows * columns), replace=False)
    row, column = np.divmod(chosen, columns)
    places, found = [], []
    for window, tile in _described_tiles(descriptor, image):
        down, across = window.slices(descriptor.stride)
        inside = (down.start <= row) & (row < down.stop) & (across.start <= column) & (column < across.stop)
        places.append(np.flatnonzero(inside))
        found.append(tile[row[inside] - down.start, column[inside] - across.start])
    return np.concatenate(found)[np.concatenate(places).argsort()]


def _described_tiles(descriptor: Descriptor, image: Array) -> Iterator[tuple[Window, Array]]:
    def describe(window: Window) -> tuple[Window, Array]:
        padded = window.grown(descriptor.margin, image.shape, descriptor.stride)
        values = descriptor(np.ascontiguousarray(image[padded.slices()]))
        return window, values[window.within(padded).slices(descriptor.stride)]

    side = getattr(descriptor, "tile", TILE_SIDE)
    return thread_map(describe, tiles(image.shape, side, descriptor.stride), bytes_each=TILE_BYTES)
