"""Labels drawn over their image: as a tint, or as outlines, which do not hide a dim signal."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from pixlabel.core.grid import VOID, Array, Box, ReadBox, on_outlines
from pixlabel.core.workload import LARGE_PLANE
from pixlabel.io.decoding import MOST_PIXELS
from pixlabel.io.files import atomically
from pixlabel.io.geometry import Geometry
from pixlabel.io.images import OpenImage
from pixlabel.io.label_values import is_ground
from pixlabel.learn.rims import parted

if TYPE_CHECKING:
    from pixlabel.api.model import Model

REACH = 32  # pixels of labels around a strip, within which its outlines are decided


def overlay_suffix(geometry: Geometry) -> str:
    return ".png" if geometry.stack.planes == 1 and geometry.box.size <= MOST_PIXELS else ".tif"


def write_overlay(path: Path, model: "Model", image: OpenImage, labels: ReadBox, *, outlines: bool) -> None:
    whole, colours = image.geometry, np.zeros((VOID + 1, 3), np.uint8)
    colours[: len(model.colours)] = model.colours
    drawn = np.array(
        [not is_ground(name) for name in model.classes] + [False] * (VOID + 1 - len(model.classes))
    )

    def of_plane(view: Array, around: Array, inner: tuple[slice, slice]) -> Array:
        own = model.without_rims(around)
        if outlines:
            regions = parted(around, model.object_pixels_in(whole))[0] if model.object_pixels else own
            overlay = np.where(
                (on_outlines(regions) & drawn[own])[inner][..., None], colours[own[inner]], view
            )
        else:
            overlay = (colours // 2)[own[inner]] + view // 2
        overlay[own[inner] == VOID] = 0
        return overlay

    def read(box: Box) -> Array:
        around, planes = Box(box.planes, box.window.grown(REACH, whole.shape)), []
        for index, plane in zip(box.planes, labels(around), strict=True):
            view = image.cropped(Box.flat(box.window, index)).plane(0).view()
            planes.append(of_plane(view, plane, box.window.within(around.window).slices()))
        return np.stack(planes)

    if path.suffix == ".tif":
        from pixlabel.io.label_tiffs import write_tiff

        stored, as_stored = whole.as_stored(read)
        write_tiff(path, as_stored, np.dtype(np.uint8), stored, rgb=True)
        return
    strips = whole.strips() if whole.box.size > LARGE_PLANE else [whole.box]
    with atomically(path) as partial:
        Image.fromarray(np.concatenate([read(box)[0] for box in strips])).save(partial, compress_level=1)
