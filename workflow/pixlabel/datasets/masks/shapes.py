"""Polygons, lines and points from shapefiles, GeoPackage and GeoJSON, drawn on an image's grid."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from rasterio import Affine, features, warp
from shapely.affinity import affine_transform

from pixlabel.config.validation import suggestion
from pixlabel.config.values import clean_name
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.core.problems import counted, some
from pixlabel.datasets.masks.mask import UNMARKED, Mask, MaskValue
from pixlabel.io.decoding import check_size, decoding
from pixlabel.io.geometry import Geometry
from pixlabel.io.places import CPLE_BaseError

log = logging.getLogger(__name__)


def drawn(layers: Sequence["Layer"], image: Geometry) -> Mask:
    """Small shapes go last, so that a pond stays visible in its forest, and a point in any polygon."""
    shapes = [shape for layer in layers for shape in layer.on(image)]
    values = list(dict.fromkeys([MaskValue(UNMARKED), *(value for _, value in shapes)]))
    code_of = {value: code for code, value in enumerate(values)}
    check_size(*image.shape)
    codes = np.zeros(image.shape, np.min_scalar_type(len(values)))
    if shapes:
        ordered = sorted(shapes, key=lambda shape: (-shape[0].area, str(shape[1])))
        transform = Affine(*image.place.transform) if image.place else Affine.translation(*_corner(image))
        features.rasterize(
            [(shape, code_of[value]) for shape, value in ordered], out=codes, transform=transform
        )
    return replace(Mask.of_codes(codes, values), drawn=True, off_the_map=not shapes)


def _corner(image: Geometry) -> tuple[int, int]:
    """The column and row at which a piece starts in its image."""
    return (image.part_of[1].window.left, image.part_of[1].window.top) if image.part_of else (0, 0)


@dataclass(frozen=True)
class Layer:
    path: str
    crs: str | None
    shapes: Array  # of shapely's geometries
    values: list[MaskValue]

    def on(self, image: Geometry) -> list[tuple[Any, MaskValue]]:
        """The shapes that touch the image, in its coordinates."""
        height, width = image.shape
        left, top = (0, 0) if image.place else _corner(image)
        shapes, outline = self.shapes, shapely.box(left, top, left + width, top + height)
        if image.place:
            a, b, c, d, e, f = image.place.transform
            outline = affine_transform(outline, (a, b, d, e, c, f))
            if self.crs and image.place.crs:
                near = self._near(outline, image.place.crs)
                shapes = np.full(len(shapes), None)
                shapes[near] = _projected(self.shapes[near], self.crs, image.place.crs)
        elif self.crs and not self.path.lower().endswith("json"):  # GeoJSON claims degrees for pixels too
            raise InputError(
                f"{self.path} lies on a map, but its image has no georeference. Use the image as a GeoTIFF."
            )
        return [
            (shapes[index], self.values[index])
            for index in np.flatnonzero(shapely.intersects(shapely.envelope(shapes), outline))
        ]

    def _near(self, outline: Any, crs: str) -> Array:
        """A projection may fail, or mislead, far from its own region."""
        try:
            bounds = warp.transform_bounds(crs, self.crs, *outline.bounds)
        except CPLE_BaseError:
            return np.zeros(len(self.shapes), bool)
        if bounds[0] > bounds[2]:  # across the date line
            return np.ones(len(self.shapes), bool)
        return shapely.intersects(
            shapely.envelope(self.shapes), shapely.box(*bounds).buffer(0.01 * (bounds[2] - bounds[0]))
        )


def _projected(shapes: Array, source: str, target: str) -> Array:
    return shapely.transform(
        shapes, lambda points: np.column_stack(warp.transform(source, target, *points.T)).reshape(-1, 2)
    )


def read_layers(path: str, field: str | None) -> list[Layer]:
    """Every layer of the file that has shapes, and the field."""
    with decoding(path, "a file of shapes"):
        kinds = {name: kind for name, kind in pyogrio.list_layers(path) if kind}
        found = {name: pyogrio.raw.read(path, layer=name, force_2d=True) for name in kinds}
        tables = {
            name: (meta["crs"], shapely.from_wkb(shapes), dict(zip(meta["fields"], columns, strict=True)))
            for name, (meta, _, shapes, columns) in found.items()
            if len(shapes)
        }
        if not tables:
            raise InputError("holds no shapes.")
        if lost := sum(shapely.is_missing(shapes).sum() for _, shapes, _ in tables.values()):
            log.warning("%s: left out %s without a readable shape.", path, counted(lost, "feature"))
        names = {name.casefold(): name for *_, columns in tables.values() for name in columns}
        if field and field.casefold() not in names:
            raise InputError(f"has no field '{field}'. {suggestion(field, names.values())}")
        field = names[field.casefold()] if field else _class_field(next(iter(tables.values()))[2])
        layers = {
            name: Layer(path, crs, shapes, _values(columns, field))
            for name, (crs, shapes, columns) in tables.items()
            if field in columns
        }
        # A study area, or the fields that were kept for testing, must not be trained on unasked.
        if len({shapely.get_dimensions(layer.shapes).max() for layer in layers.values()}) < len(layers):
            raise InputError(
                f"has several layers with the field '{field}': {some(layers)}. "
                "Export each layer that marks classes as a file of its own, into one folder."
            )
        return list(layers.values())


def _class_field(columns: dict[str, Array]) -> str:
    """The only one that groups the shapes, or else the only names that have codes beside them."""
    groupings = {name: _grouping(column.tolist()) for name, column in columns.items()}
    usable = [
        name
        for name, groups in groupings.items()
        if len(columns) == 1
        or 0 < max(groups) < len(groups) - 1
        or (max(groups) and columns[name].dtype == object)
    ]
    coded = [
        name for name in usable if _codes(columns, name) and max(groupings[name]) < len(groupings[name]) - 1
    ]
    for candidates in (usable, coded):
        if len({groupings[name] for name in candidates}) == 1:
            return max(candidates, key=lambda name: columns[name].dtype == object)
    listed = some(f"{name} ({some(dict.fromkeys(column.tolist()), 3)})" for name, column in columns.items())
    raise InputError(
        f"does not say which field holds the class. Name it with `field`, from: {listed or 'none'}."
    )


def _codes(columns: dict[str, Array], field: str) -> list[int] | None:
    """For a field of names: the only whole numbers that group the shapes in the same way."""
    groups = _grouping(columns[field].tolist())
    twins = {
        tuple(map(int, column))
        for column in columns.values()
        if column.dtype.kind in "iuf"
        and _grouping(column.tolist()) == groups
        and ((column >= 0) & (column < 2**31) & (column == column.round())).all()
    }
    return list(*twins) if len(twins) == 1 and columns[field].dtype == object else None


def _values(columns: dict[str, Array], field: str) -> list[MaskValue]:
    values = [_value(cell, field) for cell in columns[field].tolist()]
    if codes := _codes(columns, field):
        pairs = zip(values, codes, strict=True)
        return [value._replace(number=code, coded=True) if value.name else value for value, code in pairs]
    return values


def _grouping(cells: list[Any]) -> tuple[int, ...]:
    groups: dict[str, int] = {}
    return tuple(groups.setdefault(str(cell), len(groups)) for cell in cells)


def _value(cell: Any, field: str) -> MaskValue:
    """A shape without a class marks nothing."""
    text = "" if cell is None or cell != cell else clean_name(str(cell))
    if re.fullmatch(r"-?\d+(\.0*)?", text):
        return MaskValue(int(text.partition(".")[0]))
    if isinstance(cell, float) and text:
        raise InputError(f"has {cell} in the field '{field}', which is no class. Name another with `field`.")
    return MaskValue(name=text) if text else MaskValue(UNMARKED)
