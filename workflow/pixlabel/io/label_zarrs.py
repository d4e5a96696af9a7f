"""Labels as OME-Zarr 0.4, the version that most viewers read."""

from pathlib import Path
from typing import Any

import zarr

from pixlabel.core.grid import ReadBox
from pixlabel.io.files import atomically
from pixlabel.io.geometry import Geometry
from pixlabel.io.label_values import LabelValues

CHUNK = 512


def write_label_zarr(
    path: Path, read: ReadBox, values: LabelValues, geometry: Geometry, attributes: dict[str, str]
) -> None:
    stack, leading = geometry.stack, geometry.stack.leading
    with atomically(path) as partial:
        group = zarr.create_group(
            partial, zarr_format=2, attributes=_described(geometry, values) | attributes
        )
        array: Any = group.create_array(
            "0",
            shape=(*leading.values(), *geometry.shape),
            dtype=values.dtype,
            chunks=(*[1] * len(leading), *(min(side, CHUNK) for side in geometry.shape)),
            chunk_key_encoding={"name": "v2", "separator": "/"},
            fill_value=0,
        )
        for box in geometry.strips(CHUNK):
            for index, plane in zip(box.planes, read(box), strict=True):
                array[*stack.index_of(index), *box.window.slices()] = plane


def _described(geometry: Geometry, values: LabelValues) -> dict[str, Any]:
    stack, axes, scale = geometry.stack, [], []
    steps = (stack.interval, stack.spacing, *(geometry.spacing or (None, None)))
    for axis, step in zip("TZYX", steps, strict=True):
        if axis in stack.axes:
            kind, unit, factor = ("time", "second", 1) if axis == "T" else ("space", "micrometer", 1e6)
            axes.append({"name": axis.lower(), "type": kind} | ({"unit": unit} if step else {}))
            scale.append(float(f"{step * factor:.12g}") if step else 1.0)
    changes = [{"type": "scale", "scale": scale}]
    if shifts := [shift for axis, shift in zip("TZYX", geometry.origin, strict=False) if axis in stack.axes]:
        translation = [float(f"{shift * step:.12g}") for shift, step in zip(shifts, scale, strict=True)]
        changes.append({"type": "translation", "translation": translation})
    level = {"path": "0", "coordinateTransformations": changes}
    colours = [
        {"label-value": number, "rgba": [*colour, 255]}
        for number, colour in zip(values.numbers, values.colours, strict=True)
    ]
    return {
        "multiscales": [{"version": "0.4", "axes": axes, "datasets": [level]}],
        "image-label": {"version": "0.4", "colors": colours},
    }
