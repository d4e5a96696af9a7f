"""Labkit's labelings: lists of pixels in a `.labeling` file, or a TIFF with a `.labels` file."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from pixlabel.config.values import clean_name
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box
from pixlabel.datasets.masks.mask import UNMARKED, Mask, MaskValue
from pixlabel.datasets.masks.tools.drawing import on_image, stored_grid
from pixlabel.io.decoding import decoding
from pixlabel.io.geometry import Geometry


def labkit_reader(path: str) -> Callable[[Geometry | None], Mask]:
    document = json.loads(Path(path).read_bytes())
    first, last = (np.array(document["interval"][end], int) for end in ("min", "max"))
    sizes = last - first + 1
    labels = {
        name: np.array(points, int).reshape(-1, len(sizes)) - first
        for name, points in document["labels"].items()
    }
    points = np.concatenate([np.empty((0, len(sizes)), int), *labels.values()])
    # Labkit's axes are x, y, z and time, without those that the image lacks.
    flat = np.ravel_multi_index(points.T[::-1], sizes[::-1])
    codes = np.repeat(np.arange(len(labels), dtype=np.uint16) + 1, list(map(len, labels.values())))
    _, which, uses = np.unique(flat, return_inverse=True, return_counts=True)
    codes[uses[which] > 1] = 0  # a pixel may have several labels there, and then tells nothing
    places = np.column_stack([flat // (sizes[0] * sizes[1]), points[:, 1], points[:, 0]])

    def marked(box: Box) -> Array:
        own, canvas = places - [span.start for span in box.slices()], np.zeros(box.shape, np.uint16)
        inside = ((own >= 0) & (own < box.shape)).all(axis=1)
        canvas[tuple(own[inside].T)] = codes[inside]
        return canvas

    def read(image: Geometry | None) -> Mask:
        grid = stored_grid(image)
        if (sizes[2:].prod(), sizes[1], sizes[0]) != grid.box.shape:
            raise InputError(f"is {'×'.join(map(str, sizes))}, but its image is {grid.size_text}.")
        values = [MaskValue(UNMARKED), *(MaskValue(name=clean_name(name)) for name in labels)]
        return replace(Mask.of_codes(on_image(marked, image), values), drawn=True, geometry=image)

    return read


def with_label_sets(mask: Mask, path: str) -> Mask:
    """Each number of the TIFF stands for a set of labels."""
    with decoding(path, "Labkit's labels"):
        sets = json.loads(Path(path).read_bytes())["labelSets"]
        own = [sets[value.number] for value in mask.mask_values]
        values = [
            MaskValue(name=clean_name(*names)) if len(names) == 1 else MaskValue(UNMARKED) for names in own
        ]
    distinct = list(dict.fromkeys(values))
    merged = Mask.of_codes(mask.translated(np.array(list(map(distinct.index, values)), np.uint16)), distinct)
    return replace(merged, drawn=True, geometry=mask.geometry)
