"""OME-Zarr, at its finest level, and plain Zarr arrays."""

from dataclasses import replace
from typing import Any

import zarr

from pixlabel.core.errors import InputError
from pixlabel.core.units import in_metres, in_seconds
from pixlabel.io.rasters.arrays import named_axes
from pixlabel.io.rasters.raster import Raster, from_array


def zarr_raster(path: str, axes: str | None, usual_bands: int | None) -> Raster:
    array, multiscale = _finest(zarr.open(path, mode="r"))
    described = [axis if isinstance(axis, dict) else {"name": axis} for axis in multiscale.get("axes", ())]
    names = [axis["name"] for axis in described] or getattr(array.metadata, "dimension_names", None) or ()
    stated = "".join(name.upper() if name in tuple("tzcyxTZCYX") else "Q" for name in names)
    # OME-Zarr always had five axes before version 0.3. A plain array has bands last only if they are few.
    pages = "Q" * (array.ndim - 2) + "YX" if array.ndim > 2 and usual_bands != array.shape[-1] > 4 else None
    usual = "TCZYX" if multiscale and array.ndim == 5 else pages
    axes = None if multiscale and len(axes or "") != array.ndim else axes
    own = named_axes(array.shape, axes or (stated if {"Y", "X"} <= set(stated) else usual), usual_bands)
    raster = Raster.of(own, array.shape, array.dtype, from_array(lambda: array, own))
    steps, origin = _transform(multiscale, own)
    units = {axis: each.get("unit") for axis, each in zip(own, described, strict=False)}
    apart, down, across = (in_metres(steps.get(axis), units.get(axis)) for axis in "ZYX")
    raster = raster.measured(apart, down, across, in_seconds(steps.get("T"), units.get("T")))
    raster = replace(raster, geometry=replace(raster.geometry, origin=origin))
    return replace(raster, alpha="unmarked") if own == "YXC" and raster.bands in (2, 4) else raster


def _transform(multiscale: dict[str, Any], axes: str) -> tuple[dict[str, float], tuple[float, ...]]:
    """The step along each axis, and the origin as a geometry has it."""
    steps, shifts = dict.fromkeys(axes, 1.0), dict.fromkeys(axes, 0.0)
    for holder in (*multiscale.get("datasets", ())[:1], multiscale):
        for change in holder.get("coordinateTransformations", ()):
            for axis, factor in zip(axes, change.get("scale", ()), strict=False):
                steps[axis], shifts[axis] = steps[axis] * factor, shifts[axis] * factor
            for axis, shift in zip(axes, change.get("translation", ()), strict=False):
                shifts[axis] += shift
    origin = tuple(shifts.get(axis, 0) / (steps.get(axis) or 1) for axis in "TZYX")
    return steps, origin if any(origin) else ()


def _finest(node: Any) -> tuple[Any, dict[str, Any]]:
    if isinstance(node, zarr.Array):
        return node, {}
    attributes = node.attrs.get("ome", node.attrs)
    if multiscales := attributes.get("multiscales"):
        return node[multiscales[0]["datasets"][0]["path"]], multiscales[0]
    members = sorted(set(node) - {"OME"})
    if len(members) != 1:
        raise InputError(f"holds {len(members)} images. Name one of the folders in it.")
    return _finest(node[members[0]])
