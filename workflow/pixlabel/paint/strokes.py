"""The strokes on one image. Each is on disk when `paint` returns, and in the image's mask soon after."""

import threading
from pathlib import Path

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box, Window, squares
from pixlabel.core.pieces import pieces
from pixlabel.core.problems import some
from pixlabel.datasets.masks.census import checked_mask
from pixlabel.datasets.masks.sources import mask_source
from pixlabel.io.decoding import MOST_PIXELS, decoding
from pixlabel.io.files import atomically, remove
from pixlabel.io.formats import ZARR
from pixlabel.io.label_files import label_suffix, write_label_file
from pixlabel.io.label_values import LabelValues
from pixlabel.paint.canvas import TILE, Canvas, Sheet, Tile
from pixlabel.paint.project import Project

SUFFIXES = (".png", ".tif", ".nii.gz")


def has_strokes(project: Project, name: str) -> bool:
    files = (_journal(project, name), *(project.masks / f"{name}{suffix}" for suffix in SUFFIXES))
    return any(file.exists() for file in files)


def _journal(project: Project, name: str) -> Path:
    """The tiles that its mask lacks so far. The mask of a large image takes many seconds to write."""
    return project.state / "unsaved" / f"{name}.npz"


class Strokes:
    def __init__(self, project: Project, canvas: Canvas) -> None:
        self._project, self._canvas, self._lock = project, canvas, threading.Lock()
        suffix = label_suffix(canvas.source, canvas.geometry, self._values())
        # A folder could not be replaced in one step.
        self._mask = project.masks / f"{canvas.name}{suffix.replace(ZARR, '.tif')}"
        self._journal = _journal(project, canvas.name)
        self._unsaved = self._from_journal() if self._journal.exists() else {}
        # Other threads read this, so it is replaced, as its arrays are, and never changed.
        self.tiles = _marked((self._from_mask() if self._mask.exists() else {}) | self._unsaved)

    def on(self, sheet: Sheet) -> Array:
        """Class numbers, with 0 where nothing is painted."""
        numbers = np.zeros(sheet.window.shape, np.uint8)
        for tile in self.tiles.keys() & sheet.tiles():
            numbers[sheet.slices_of(tile)] = self.tiles[tile]
        return numbers

    def paint(self, sheet: Sheet, numbers: Array) -> bool:
        """Takes the sheet's strokes as they are now, and says whether they changed."""
        now = {tile: numbers[sheet.slices_of(tile)] for tile in sheet.tiles()}
        changed = {tile: own.copy() for tile, own in now.items() if (own != self.tiles.get(tile, 0)).any()}
        if changed:
            with self._lock:
                self._write_journal(self._unsaved | changed)
                self.tiles = _marked(self.tiles | changed)
        return bool(changed)

    def save(self) -> None:
        with self._lock:
            tiles, written = self.tiles, self._unsaved
        if not written:
            return
        if tiles:
            write_label_file(
                self._mask, lambda box: _labels(tiles, box), self._values(), self._canvas.geometry
            )
        else:
            remove(self._mask)
        with self._lock:
            self._write_journal(
                {tile: own for tile, own in self._unsaved.items() if own is not written.get(tile)}
            )

    def _values(self) -> LabelValues:
        return LabelValues.of(self._project.legend.to_json(), self._project.colours)

    def _write_journal(self, unsaved: dict[Tile, Array]) -> None:
        if unsaved:
            with atomically(self._journal) as partial:
                arrays = {
                    " ".join(map(str, (tile.plane, *tile.window))): own for tile, own in unsaved.items()
                }
                np.savez(partial, allow_pickle=False, **arrays)
        else:
            remove(self._journal)
        self._unsaved = unsaved

    def _from_journal(self) -> dict[Tile, Array]:
        with decoding(self._journal, "strokes"), np.load(self._journal) as arrays:
            places = {key: list(map(int, key.split())) for key in arrays}
            return {
                Tile(self._canvas.name, plane, Window(*edges)): arrays[key]
                for key, (plane, *edges) in places.items()
            }

    def _from_mask(self) -> dict[Tile, Array]:
        whole, legend, tiles = self._canvas.geometry, self._project.legend, dict[Tile, Array]()
        large = whole.box.size > MOST_PIXELS
        for box in pieces(whole.shape, whole.stack.frames, whole.stack.slices) if large else [whole.box]:
            grid = whole.cropped(box) if large else whole
            mask = checked_mask(mask_source(str(self._mask)), str(self._canvas.source), grid)
            if unknown := [str(value) for value in mask.mask_values if legend.label_of(value) is None]:
                raise InputError(f"{self._mask} holds {some(unknown)}, which `classes` lacks. Add it there.")
            planes = mask.translated(legend.table(mask)[0] + np.uint8(1)).reshape(box.shape)
            for plane, numbers in zip(box.planes, planes, strict=True):
                self._add_marked(tiles, plane, box.window, numbers)
        return tiles

    def _add_marked(self, tiles: dict[Tile, Array], plane: int, window: Window, numbers: Array) -> None:
        for part in squares(window.shape, TILE // 2):  # pieces start on multiples of this
            if (own := numbers[part.slices()]).any():
                place = part.moved(window)
                around = place.grown(0, self._canvas.geometry.shape, TILE)
                tile = tiles.setdefault(
                    Tile(self._canvas.name, plane, around), np.zeros(around.shape, np.uint8)
                )
                tile[place.within(around).slices()] = own


def _marked(tiles: dict[Tile, Array]) -> dict[Tile, Array]:
    return {tile: numbers for tile, numbers in tiles.items() if numbers.any()}


def as_labels(numbers: Array) -> Array:
    """Class indices. The 0 of unpainted pixels wraps around to void."""
    return numbers - np.uint8(1)


def _labels(tiles: dict[Tile, Array], box: Box) -> Array:
    numbers = np.zeros(box.shape, np.uint8)
    for tile, own in tiles.items():
        if common := tile.box.overlap(box):
            numbers[common.within(box).slices()] = own[common.window.within(tile.window).slices()]
    return as_labels(numbers)
