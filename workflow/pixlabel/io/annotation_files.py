"""Telling which tool wrote a file of annotations, where its ending does not."""

import os
import re
import zipfile
from contextlib import suppress
from pathlib import Path

ROIS, LABELING, LABEL_SETS = (".roi", ".zip"), ".labeling", ".labels"
YOLO_NAMES = ("data.yaml", "dataset.yaml", "data.yml", "classes.txt")
YOLO_DEPTH = 3  # labels/train lies two folders below them
_HEAD = 2000  # bytes in which a file shows its kind


def _head(path: str | Path) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(_HEAD)
    return b""


def is_geojson(path: str) -> bool:
    return bool(re.search(rb'"FeatureCollection"|"type"\s*:\s*"Feature"', _head(path)))


def is_qupath(path: str) -> bool:
    """Its properties follow an outline of any length."""
    if path.lower().endswith("json"):
        with suppress(OSError):
            marks = rb'"object(Type|_type)"\s*:\s*"(annotation|detection|cell)"|"Path[A-Z]\w+Object"'
            return bool(re.search(marks, Path(path).read_bytes()))
    return False


def is_labkit(path: str) -> bool:
    name = path.lower()
    return name.endswith(LABELING) or (
        name.endswith(".json") and bool(re.match(rb'\W*"interval"', _head(path)))
    )


def holds_rois(path: str) -> bool:
    """A damaged archive counts, so that its reader names it."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return any(name.lower().endswith(".roi") for name in archive.namelist())
    return b".roi" in _head(path)[:300]


def is_yolo(path: str) -> bool:
    """A matrix holds whole numbers. An empty file is an image without objects, if it lies among YOLO's."""
    if not path.lower().endswith(".txt"):
        return False
    if head := _head(path).strip():
        return bool(re.match(rb"(\xef\xbb\xbf)?\s*\d+[ \t]+[-+\deE \t]*\.", head))
    others = (str(file) for file in Path(path).parent.glob("*.txt") if _head(file).strip())
    return bool(yolo_names_file(path)) or any(map(is_yolo, others))


def yolo_names_file(path: str) -> str | None:
    folders = (os.path.join(os.path.dirname(path), *[os.pardir] * up) for up in range(YOLO_DEPTH))
    places = (os.path.normpath(os.path.join(folder, name)) for folder in folders for name in YOLO_NAMES)
    return next(filter(os.path.isfile, places), None)
