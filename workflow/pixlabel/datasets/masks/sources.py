"""Which reader a mask gets."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any

from pixlabel.core.errors import InputError
from pixlabel.core.lazy import once
from pixlabel.datasets.masks.annotations import read_labelme
from pixlabel.datasets.masks.files import mask_in_memory, read_mask
from pixlabel.datasets.masks.mask import OUTSIDE, Mask, MaskSource, MaskValue
from pixlabel.io.annotation_files import LABEL_SETS, ROIS, is_geojson, is_labkit, is_qupath, is_yolo
from pixlabel.io.decoding import decoding
from pixlabel.io.formats import VECTORS
from pixlabel.io.geometry import Geometry
from pixlabel.io.sources import InMemory

Read = Callable[[Geometry | None], Mask]


def mask_source(
    mask: str | InMemory, field: str | None = None, name_class: Callable[[str], MaskValue] | None = None
) -> MaskSource:
    if isinstance(mask, InMemory):
        return MaskSource("", mask.title, partial(mask_in_memory, mask))
    if is_labkit(mask):
        return MaskSource(mask, mask, _lazily(mask, "Labkit's labeling", partial(_labkit, mask)))
    if mask.lower().endswith(ROIS):
        return MaskSource(
            mask, mask, _lazily(mask, "ImageJ's ROIs", lambda: partial(_read_rois, mask, field))
        )
    if holds_shapes(mask) and is_qupath(mask):
        return MaskSource(mask, mask, _lazily(mask, "QuPath's objects", partial(_qupath, mask, field)))
    if holds_shapes(mask):
        return shapes_source([mask], field)
    if mask.lower().endswith(".json"):
        return MaskSource(mask, mask, partial(read_labelme, mask))
    holder = re.match(r"(.*\.zarr)/labels/", mask, re.IGNORECASE)  # OME-Zarr keeps masks inside their image
    return MaskSource(mask, mask, partial(_read_pixels, mask, name_class), names_image=holder and holder[1])


def names_its_images(path: str) -> bool:
    """As LabelMe's and COCO's files do."""
    return path.lower().endswith(".json") and not (holds_shapes(path) or is_labkit(path))


def _lazily(path: str, what: str, prepare: Callable[[], Read]) -> Read:
    """What was parsed is kept only for the pieces of a large image, since each of them asks."""

    def read(image: Geometry | None) -> Mask:
        with decoding(path, what):
            return (kept() if image and image.part_of else prepare())(image)

    kept = once(prepare)
    return read


def _labkit(path: str) -> Read:
    from pixlabel.datasets.masks.tools.labkit import labkit_reader

    return labkit_reader(path)


def _read_rois(path: str, field: str | None, image: Geometry | None) -> Mask:
    from pixlabel.datasets.masks.tools.drawing import drawn, stored_grid
    from pixlabel.datasets.masks.tools.imagej import imagej_figures

    return drawn(imagej_figures(path, field, stored_grid(image).stack), OUTSIDE, image)


def _qupath(path: str, field: str | None) -> Read:
    from pixlabel.datasets.masks.tools.drawing import drawn
    from pixlabel.datasets.masks.tools.qupath import qupath_figures

    return partial(drawn, qupath_figures(path, field), OUTSIDE)


def _read_pixels(path: str, name_class: Callable[[str], MaskValue] | None, image: Geometry | None) -> Mask:
    if is_yolo(path):
        from pixlabel.datasets.masks.tools.yolo import read_yolo

        with decoding(path, "YOLO's polygons") if os.path.getsize(path) else nullcontext():
            return read_yolo(path, Path(path).read_text(encoding="utf-8-sig"), image)
    mask = _on_grid(read_mask(path, image, name_class), image)
    if os.path.isfile(path + LABEL_SETS):
        from pixlabel.datasets.masks.tools.labkit import with_label_sets

        return with_label_sets(mask, path + LABEL_SETS)
    return mask


def shapes_source(paths: Sequence[str], field: str | None) -> MaskSource:
    @cache
    def layers() -> list[Any]:
        from pixlabel.datasets.masks.shapes import read_layers

        return [layer for path in paths for layer in read_layers(path, field)]

    def read(image: Geometry | None) -> Mask:
        from pixlabel.datasets.masks.shapes import drawn

        if image is None:
            raise InputError(f"{paths[0]} has no grid of its own, and its image cannot be read.")
        return drawn(layers(), image)

    return MaskSource(paths[0], " and ".join(paths), read)


def holds_shapes(path: str) -> bool:
    return is_geojson(path) if path.lower().endswith(".json") else path.lower().endswith(VECTORS)


def _on_grid(mask: Mask, image: Geometry | None) -> Mask:
    own = mask.grid
    if not (own.place and image and image.place) or (own.place, own.shape) == (image.place, image.shape):
        return mask
    from pixlabel.datasets.masks.aligning import aligned

    return aligned(mask, image)
