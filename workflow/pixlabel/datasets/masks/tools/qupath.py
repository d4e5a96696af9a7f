"""QuPath's GeoJSON. Its coordinates are pixels, even on a map."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shapely.geometry import shape

from pixlabel.config.values import clean_name
from pixlabel.datasets.masks.mask import MaskValue
from pixlabel.datasets.masks.tools.drawing import Figure

UNCLASSIFIED = "unclassified"
REGION = "Region*"  # says where to look, and not what is there
_GRIDS = ("tile", "tmacore", "root")


def qupath_figures(path: str, field: str | None) -> list[Figure]:
    """Objects without a class count only where none has one, and then detections go before annotations."""
    objects = [each for each in _objects(json.loads(Path(path).read_bytes())) if _kind(each) not in _GRIDS]
    named = [(each, _class_of(each["properties"], field)) for each in objects]
    if not any(name for _, name in named if name != REGION):
        bare = [each for each, name in named if not name]
        named = [
            (each, UNCLASSIFIED) for each in [each for each in bare if _kind(each) != "annotation"] or bare
        ]
    return [_figure(each["geometry"], name) for each, name in named if name and name != REGION]


def _objects(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, list) or "features" in node:
        for each in node if isinstance(node, list) else node["features"]:
            yield from _objects(each)
        return
    node["properties"] = node.get("properties") or {}
    if node.get("geometry"):
        yield node
    yield from _objects(node["properties"].get("childObjects", []))


def _kind(feature: dict[str, Any]) -> str:
    """Each of three releases has its own place for it."""
    own = feature["properties"]
    kind = own.get("objectType") or own.get("object_type") or feature.get("id", "")
    return str(kind).lower().replace("_", "").removeprefix("path").removesuffix("object")


def _class_of(properties: dict[str, Any], field: str | None) -> str:
    given = properties.get(field or "classification") or ""
    if isinstance(given, dict):
        given = given.get("name") or ": ".join(given.get("names", ()))
    return clean_name(str(given))


def _figure(geometry: dict[str, Any], name: str) -> Figure:
    plane = geometry.get("plane", {})
    return Figure(shape(geometry), MaskValue(name=name), int(plane.get("t", 0)), int(plane.get("z", 0)))
