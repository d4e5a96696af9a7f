"""An image for painting: cut into tiles, and read only where it is looked at."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pixlabel.config.dataset import Dataset
from pixlabel.core.grid import Array, Box, Window, cells, squares
from pixlabel.core.workload import LARGE_PLANE
from pixlabel.io.bands import Bands
from pixlabel.io.normalising import Levels
from pixlabel.io.reading import Reading
from pixlabel.io.sources import Source

TILE, SHEET = 512, 4096
THUMBNAIL = 2048  # its longer side, at most
MOST_SHOWN = 6  # bands


class Tile(NamedTuple):
    image: str
    plane: int
    window: Window

    @property
    def box(self) -> Box:
        return Box.flat(self.window, self.plane)


class Sheet(NamedTuple):
    """What can be painted on at once: a plane or, of a large one, the part around the view."""

    image: str
    plane: int
    window: Window  # starts where a tile does

    def tiles(self) -> list[Tile]:
        windows = squares(self.window.shape, TILE)
        return [Tile(self.image, self.plane, window.moved(self.window)) for window in windows]

    def slices_of(self, tile: Tile) -> tuple[slice, slice]:
        return tile.window.within(self.window).slices()


class Canvas:
    def __init__(self, name: str, source: Source, dataset: Dataset) -> None:
        self.name, self.source = name, source
        self.bands = Bands.of(source, Reading(dataset.channels, axes=dataset.axes), any_count=True)
        self.geometry = self.bands.geometry
        count = len(self.bands.chosen)
        self.is_rgb = count == 3 and self.bands.raster.dtype == np.uint8
        shown = np.unique(np.linspace(0, count - 1, MOST_SHOWN).round().astype(int))
        self.shown = replace(self.bands, chosen=tuple(self.bands.chosen[band] for band in shown))

    @property
    def is_large(self) -> bool:
        return math.prod(self.geometry.shape) > LARGE_PLANE

    def sheet(self, plane: int, view: Window) -> Sheet:
        whole = self.geometry.box.window
        if not self.is_large:
            return Sheet(self.name, plane, whole)
        top, left = (
            TILE * min(max(round((middle - SHEET / 2) / TILE), 0), max(cells(side - SHEET, TILE), 0))
            for middle, side in zip(middle_of(view), whole.shape, strict=True)
        )
        return Sheet(self.name, plane, Window(top, left, top + SHEET, left + SHEET).overlap(whole))

    def pixels(self, sheet: Sheet) -> Array:
        """(height, width, shown bands), as stored."""
        return self.shown.read(Box.flat(sheet.window, sheet.plane)).values

    def limits(self) -> list[tuple[float, float]]:
        """Each shown band's black and white."""
        low, high, _ = Levels.of(self.shown)
        return list(zip(low.tolist(), np.where(high > low, high, low + 1).tolist(), strict=True))

    @property
    def thumbnail_step(self) -> int:
        return cells(max(self.geometry.shape), THUMBNAIL)

    def thumbnail_strips(self) -> list[Window]:
        step, (height, width) = self.thumbnail_step, self.geometry.shape
        rows = step * cells(TILE // 2, step)
        return [Window(top, 0, min(top + rows, height), width) for top in range(0, height, rows)]

    def thumbnail_of(self, plane: int, strip: Window) -> Array:
        return (
            self.shown.read(Box.flat(strip, plane))
            .values[:: self.thumbnail_step, :: self.thumbnail_step]
            .copy()
        )


def middle_of(window: Window) -> tuple[float, float]:
    return (window.top + window.bottom) / 2, (window.left + window.right) / 2
