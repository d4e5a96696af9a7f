"""A mask, stored as plain class indices, with the numbers of its objects beside it if it has any."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pixlabel.core.colours import Colour
from pixlabel.core.grid import VOID, Array
from pixlabel.datasets.masks.legend import Legend
from pixlabel.datasets.masks.mask import Mask, strips
from pixlabel.io.label_files import store_labels
from pixlabel.learn.rims import OBJECT


@dataclass(frozen=True, slots=True)
class Truth:
    digest: str
    class_pixels: tuple[int, ...]
    noise: int
    marked_planes: int
    objects_digest: str
    object_pixels: float  # of its usual object


@dataclass(frozen=True)
class TruthStore:
    folder: Path
    legend: Legend
    colours: Sequence[Colour]
    instances: bool

    def store(self, mask: Mask, valid: Array | None) -> Truth:
        """What is not `valid` is void."""
        table, noise = self.legend.table(mask)
        labels = mask.translated(table)
        counts = np.bincount(table, mask.counts, VOID + 1).astype(np.int64)
        if valid is not None:
            labels[~valid] = VOID
            counts = np.sum(
                [np.bincount(labels[rows].ravel(), minlength=VOID + 1) for rows in strips(*labels.shape)],
                axis=0,
            )
        class_pixels = tuple(counts[: len(self.colours)].tolist())
        if not any(class_pixels):
            return Truth("", class_pixels, noise, 0, "", 0)
        marked = int((labels.reshape(mask.grid.stack.planes, -1).min(axis=1) != VOID).sum())
        objects = self._objects(mask, labels) if self.instances else ("", 0.0)
        return Truth(store_labels(self.folder, labels, self.colours), class_pixels, noise, marked, *objects)

    def _objects(self, mask: Mask, labels: Array) -> tuple[str, float]:
        numbers = object_numbers(mask, labels == OBJECT)
        sizes = np.concatenate(
            [np.bincount(frame[frame > 0]) for frame in np.split(numbers, mask.grid.stack.frames)]
        )
        usual = float(np.median(sizes[sizes > 0])) if sizes.any() else 0
        return store_labels(self.folder, numbers, ()), usual


def object_numbers(mask: Mask, inside: Array) -> Array:
    """uint16, with 0 outside. Each shape is an object. Where pixels have one value, each patch of it is."""
    values = (mask.codes if mask.shapes is None else mask.shapes)[inside]
    if mask.shapes is None and len(values) and values.min() == values.max():
        from scipy import ndimage

        volumes = inside.reshape(mask.grid.stack.frames, -1, *mask.grid.shape)
        values = np.concatenate([ndimage.label(volume, np.ones((3, 3, 3)))[0][volume] for volume in volumes])
    numbers = np.zeros(inside.shape, np.uint16)
    numbers[inside] = values.astype(np.uint32) % 0xFFFF + 1
    return numbers
