"""Shapes from LabelMe and COCO files, drawn as masks."""

import base64
import io
import json
import math
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from pixlabel.config.values import BACKGROUND, clean_name
from pixlabel.core.errors import InputError
from pixlabel.datasets.masks.mask import Mask, MaskSource, MaskValue
from pixlabel.datasets.name_rules import MASK_AFFIX, plain_stem
from pixlabel.io.decoding import check_size, decoding
from pixlabel.io.geometry import Geometry

Shape = tuple[int, int]
Json = dict[str, Any]
# The sizes at which LabelMe's own converter draws lines and points.
_LINE_WIDTH, _POINT_RADIUS = 10, 5
_REACH = 10  # times the image's side. Drawing takes time and memory for what lies outside too.


def annotation_sources(path: str, image_stems: Container[str]) -> list[MaskSource]:
    """A mask for each image of a COCO file, or the one of a LabelMe file. Both name their images."""
    with decoding(path, "annotations"):
        document = _load(path)
        if "annotations" in document:
            return _coco_sources(path, document)
    named = str(document.get("imagePath") or "").strip().replace("\\", "/")
    own = MASK_AFFIX.sub("", plain_stem(path))
    # Renaming an image together with its file leaves the old name inside.
    for stem in (plain_stem(path), own) if named and plain_stem(named) not in image_stems else ():
        if stem in image_stems:
            named = f"{stem}.json"
            break
    image = os.path.join(os.path.dirname(path), named) if named else None
    return [MaskSource(path, path, partial(read_labelme, path), names_image=image)]


def read_labelme(path: str, image: Geometry | None) -> Mask:
    with decoding(path, "a LabelMe file"):
        document = _load(path)
        if "shapes" not in document:
            raise InputError(
                "has neither LabelMe's `shapes` nor COCO's `annotations`. Export it as one of those."
            )
        height, width = _size(document.get("imageHeight"), document.get("imageWidth"), image)
        canvas = Image.new("I", (width, height))
        drawn = sum(_draw(canvas, shape, number) for number, shape in enumerate(document["shapes"], 1))
        names = [BACKGROUND, *(_name(shape["label"]) for shape in document["shapes"])]
        mask = Mask.of_shapes(np.asarray(canvas), [_named(name, None) for name in names])
        return replace(mask, skipped=len(document["shapes"]) - drawn)


def _coco_sources(path: str, document: Json) -> list[MaskSource]:
    categories = _by_id(document["categories"], "categories")
    mask_values = {key: _named(_name(entry["name"]), int(key)) for key, entry in categories.items()}
    images = _by_id(document["images"], "images")
    annotations = defaultdict(list)
    for annotation in document["annotations"]:
        for key, known in (("image_id", images), ("category_id", categories)):
            if _id(annotation[key]) not in known:
                raise InputError(
                    f"has an annotation with the unlisted {key} {annotation[key]}. Export it again."
                )
        annotations[_id(annotation["image_id"])].append(annotation)
    if annotations and not any(each.get("segmentation") for each in document["annotations"]):
        raise InputError("has no polygon or RLE. Boxes are not enough: export the segmentation.")
    sources = []
    for key, image in images.items():
        file = image["file_name"].strip().replace("\\", "/")
        read = partial(_read_coco, path, image, annotations[key], mask_values)
        place = f"{Path(path).parent}/{file}"
        sources.append(MaskSource(place, f"{file} in {path}", read, names_image=place))
    return sources


def _load(path: str) -> Json:
    document = json.loads(Path(path).read_bytes())
    return document if isinstance(document, dict) else {}


def _id(given: object) -> str:
    return str(given).removesuffix(".0")


def _by_id(entries: list[Json], what: str) -> dict[str, Json]:
    by_id = {_id(entry["id"]): entry for entry in entries}
    if len(by_id) < len(entries):
        raise InputError(f"gives two {what} the same id. Number them apart.")
    return by_id


def _name(label: object) -> str:
    name = "" if label is None else clean_name(str(label))
    if not name:
        raise InputError("has a shape or category without a name. Name it.")
    return name


def _named(name: str, number: int | None) -> MaskValue:
    return MaskValue(number=int(name) if name.isdecimal() else 0 if name == BACKGROUND else number, name=name)


def _size(height: Any, width: Any, image: Geometry | None) -> Shape:
    shape = (int(height), int(width)) if height and width else image.shape if image else None
    if shape is None:
        raise InputError("does not give the image's size, and the image cannot be read.")
    if image and shape != image.shape:
        raise InputError(
            f"states {shape[1]}×{shape[0]}, but its image is {image.shape[1]}×{image.shape[0]}. "
            "Annotate the image at its own size, and upright."
        )
    check_size(*shape)
    return shape


def _draw(canvas: Image.Image, shape: Json, code: int) -> bool:
    """False for a shape of too few points to cover anything, which a slip of the mouse leaves."""
    draw = ImageDraw.Draw(canvas)
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if not (np.abs(points) < _REACH * max(canvas.size)).all():
        raise InputError(f"has a {shape['label']} whose points lie far outside the image. Draw it again.")
    match shape.get("shape_type") or "polygon", points:
        case ("polygon" | "oriented_rectangle", [_, _, _, *_]) | ("rectangle", [_, _, _, _]):
            draw.polygon(points, fill=code, outline=code)
        case "rectangle", [(x0, y0), (x1, y1)]:
            draw.rectangle((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)), fill=code)
        case "circle", [centre, rim]:
            draw.circle(centre, math.dist(centre, rim), fill=code)
        case "line" | "linestrip", [_, _, *_]:
            draw.line(points, fill=code, width=_LINE_WIDTH)
        case "point" | "points", _:
            for point in points:
                draw.circle(point, _POINT_RADIUS, fill=code)
        case "mask", [(left, top), _]:
            with Image.open(io.BytesIO(base64.b64decode(shape["mask"]))) as patch:
                if max(patch.size) > _REACH * max(canvas.size):
                    raise InputError(f"has a {shape['label']} far larger than the image. Draw it again.")
                draw.bitmap((int(left), int(top)), Image.fromarray(np.asarray(patch) > 0), fill=code)
        case ("polygon", _) | ("rectangle" | "circle" | "line" | "linestrip", [] | [_]):
            return False
        case kind, _:
            raise InputError(
                f"has a {kind} of {len(points)} points for {shape['label']}. Draw it as a polygon."
            )
    return True


def _read_coco(
    path: str,
    image: Json,
    annotations: list[Json],
    mask_values: dict[str, MaskValue],
    grid: Geometry | None,
) -> Mask:
    from pycocotools import mask as rle

    with decoding(path, f"COCO annotations of {image['file_name']}"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "__array__", DeprecationWarning)  # pycocotools under NumPy 2
        shape = _size(image.get("height"), image.get("width"), grid)
        regions = [
            (region, mask_values[_id(each["category_id"])])
            for each in annotations
            if (region := _region(each, shape))
        ]
        zero_is_taken = any(mask_value.number == 0 for mask_value in mask_values.values())
        ground = MaskValue(number=None if zero_is_taken else 0, name=BACKGROUND)
        canvas = np.zeros(shape, np.min_scalar_type(len(regions)), order="F")
        # COCO has no depth order. Small things go last, so that a cup stays visible on its table.
        regions.sort(key=lambda pair: (-int(rle.area(pair[0])), str(pair[1])))
        for number, (region, _) in enumerate(regions, 1):
            np.copyto(canvas, number, where=rle.decode(region).view(bool))
        mask = Mask.of_shapes(canvas, [ground, *(mask_value for _, mask_value in regions)])
        return replace(mask, skipped=len(annotations) - len(regions))


def _region(annotation: Json, shape: Shape) -> Json | None:
    """An annotation's pixels, run-length encoded, or None if it has no outline."""
    from pycocotools import mask as rle

    outline, subject = annotation.get("segmentation"), f"has an annotation ({annotation.get('id')})"
    if isinstance(outline, dict):
        counts = outline["counts"]
        runs = list(map(int, counts)) if isinstance(counts, list) else _runs(counts)
        size = tuple(map(int, outline["size"]))
        if size != shape or sum(runs) != math.prod(shape) or min(runs) < 0:
            raise InputError(
                f"{subject} whose runs do not fill its {shape[1]}×{shape[0]} image. Export it again."
            )
        return rle.frPyObjects({"size": shape, "counts": runs}, *shape)
    polygons = [[float(number) for number in polygon] for polygon in outline or [] if len(polygon) >= 6]
    if not polygons:
        return None
    if any(len(polygon) % 2 or not (np.abs(polygon) < _REACH * max(shape)).all() for polygon in polygons):
        raise InputError(f"{subject} whose polygon is not a list of x, y in the image. Export it again.")
    return rle.merge(rle.frPyObjects(polygons, *shape))


def _runs(text: str) -> list[int]:
    """COCO's compressed counts. pycocotools would trust them, and read or write past its buffers."""
    runs: list[int] = []
    for digits in re.findall(r"[P-o]{0,7}[0-O]|.", text):
        run = sum((ord(digit) - 48 & 31) << 5 * place for place, digit in enumerate(digits))
        run -= (ord(digits[-1]) - 48 & 16) << 5 * len(digits) - 4
        runs.append(run + (runs[-2] if len(runs) > 2 else 0))
    return runs
