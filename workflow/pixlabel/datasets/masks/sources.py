"""Which reader a mask gets."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from pixlabel.core.errors import InputError
from pixlabel.datasets.masks.annotations import read_labelme
from pixlabel.datasets.masks.files import mask_in_memory, read_mask
from pixlabel.datasets.masks.mask import Mask, MaskSource, MaskValue
from pixlabel.io.formats import VECTORS
from pixlabel.io.geometry import Geometry
from pixlabel.io.sources import InMemory

_GEOJSON_HEAD = 2000  # bytes in which it names its type


def mask_source(
    mask: str | InMemory, field: str | None = None, name_class: Callable[[str], MaskValue] | None = None
) -> MaskSource:
    if isinstance(mask, InMemory):
        return MaskSource("", mask.title, partial(mask_in_memory, mask))
    if holds_shapes(mask):
        return shapes_source([mask], field)
    if mask.lower().endswith(".json"):
        return MaskSource(mask, mask, partial(read_labelme, mask))
    holder = re.match(r"(.*\.zarr)/labels/", mask, re.IGNORECASE)  # OME-Zarr keeps masks inside their image
    return MaskSource(
        mask,
        mask,
        lambda image: _on_grid(read_mask(mask, image, name_class), image),
        names_image=holder and holder[1],
    )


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
    if path.lower().endswith(".json"):
        with suppress(OSError), open(path, "rb") as file:
            return b'"FeatureCollection"' in file.read(_GEOJSON_HEAD)
    return path.lower().endswith(VECTORS)


def _on_grid(mask: Mask, image: Geometry | None) -> Mask:
    own = mask.grid
    if not (own.place and image and image.place) or (own.place, own.shape) == (image.place, image.shape):
        return mask
    from pixlabel.datasets.masks.aligning import aligned

    return aligned(mask, image)
