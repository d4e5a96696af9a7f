"""An image's labelled pieces, a file for each. They outlive a kill, and several jobs can share the work."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pixlabel.api.labelling import Labelling
from pixlabel.core.grid import Array, Box
from pixlabel.io import storage

CHUNK = 256


class PieceFiles:
    def __init__(self, labelling: Labelling, folders: Sequence[Path], *, probabilities: bool) -> None:
        """A piece may lie in any of the folders. New ones go into the first."""
        self._labelling, self._folders, self._probabilities = labelling, folders, probabilities
        self.pieces = labelling.pieces
        self._corners = np.array(
            [[(span.start, span.stop) for span in piece.slices()] for piece in self.pieces]
        )

    def missing(self) -> list[int]:
        return [index for index in range(len(self.pieces)) if not self._find(index)]

    def label(self, index: int) -> None:
        piece, classes = self.pieces[index], len(self._labelling.model.classes)
        chunks = 1, *(min(CHUNK, side) for side in piece.window.shape)
        with storage.creating(self._folders[0] / f"{index}.h5") as file:

            def keep(box: Box, probabilities: Array) -> None:
                for label in np.flatnonzero(probabilities.any(axis=(0, 1))):  # the others take no room
                    file["probabilities"][label, *box.slices()] = probabilities[None, ..., label]

            if self._probabilities:
                exact = np.float32 if self._labelling.image.geometry.place else np.float16
                file.create_dataset("probabilities", (classes, *piece.shape), exact, chunks=(1, *chunks))
            labelled = self._labelling.label(piece, keep if self._probabilities else None)
            file.create_dataset("labels", data=labelled.labels, chunks=chunks, compression="lzf")
            file["expected"] = labelled.expected

    def expected(self) -> Array:
        total = np.zeros(1)
        for index in range(len(self.pieces)):
            with storage.opened(self._file(index)) as file:
                total = total + file["expected"][...]
        return total

    def labels(self, box: Box) -> Array:
        return self._read("labels", (), np.empty(box.shape, np.uint8), box)

    def probabilities(self, label: int, box: Box) -> Array:
        return self._read("probabilities", (label,), np.empty(box.shape, np.float32), box)

    def _read(self, name: str, leading: tuple[int, ...], into: Array, box: Box) -> Array:
        starts, stops = np.array([(span.start, span.stop) for span in box.slices()]).T
        touched = ((self._corners[..., 0] < stops) & (starts < self._corners[..., 1])).all(axis=1)
        for index in np.flatnonzero(touched).tolist():
            shared = box.overlap(piece := self.pieces[index])
            assert shared
            with storage.opened(self._file(index)) as file:
                into[shared.within(box).slices()] = file[name][*leading, *shared.within(piece).slices()]
        return into

    def _find(self, index: int) -> Path | None:
        files = (folder / f"{index}.h5" for folder in self._folders)
        return next((file for file in files if file.exists() and file.stat().st_size), None)

    def _file(self, index: int) -> Path:
        return self._find(index) or self._folders[0] / f"{index}.h5"
