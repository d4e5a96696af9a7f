"""Shapes from LabelMe and COCO files, drawn as masks."""

import base64
import io
import json
import math
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from pixlabel.config.values import BACKGROUND, clean_name
from pixlabel.core.errors import InputError
from pixlabel.datasets.masks.mask import Mask, MaskSource, MaskValue
from pixlabel.io.decoding import check_size, decoding
from pixlabel.io.geometry import Geometry

Shape = tuple[int, int]
Json = dict[str, Any]
# The sizes at which LabelMe's own converter draws lines and points.
_LINE_WIDTH, _POINT_RADIUS = 10, 5


def read_labelme(path: str, image: Geometry | None) -> Mask:
    with decoding(path, "a LabelMe file"):
        document = _load(path)
        if "shapes" not in document:
            raise InputError(
                "has neither LabelMe's `shapes` nor COCO's `annotations`. Export it as one of those."
            )
        height, width = _size(document.get("imageHeight"), document.get("imageWidth"), image)
        canvas = Image.new("I", (width, height))
        codes = {BACKGROUND: 0}
        for shape in document["shapes"]:
            _draw(canvas, shape, codes.setdefault(_name(shape["label"]), len(codes)))
        return Mask.of_codes(np.asarray(canvas), [_named(name, None) for name in codes])


def coco_sources(path: str) -> list[MaskSource] | None:
    """A mask for each image of a COCO file, or None if this is another kind of JSON."""
    with decoding(path, "a COCO file"):
        document = _load(path)
        if "annotations" not in document:
            return None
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
        sources = []
        for key, image in images.items():
            file = image["file_name"].strip().replace("\\", "/")
            read = partial(_read_coco, path, image, annotations[key], mask_values)
            sources.append(MaskSource(f"{Path(path).parent}/{file}", f"{file} in {path}", read))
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
    check_size(*shape)
    return shape


def _draw(canvas: Image.Image, shape: Json, code: int) -> None:
    draw = ImageDraw.Draw(canvas)
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if not np.isfinite(points).all():
        raise InputError(f"has a {shape['label']} whose points are not numbers. Draw it again.")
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
                draw.bitmap((int(left), int(top)), Image.fromarray(np.asarray(patch) > 0), fill=code)
        case kind, _:
            raise InputError(
                f"has a {kind} of {len(points)} points for {shape['label']}. Draw it as a polygon."
            )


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
        regions = [(_region(each, shape), mask_values[_id(each["category_id"])]) for each in annotations]
        zero_is_taken = any(mask_value.number == 0 for mask_value in mask_values.values())
        codes = {MaskValue(number=None if zero_is_taken else 0, name=BACKGROUND): 0}
        canvas = np.zeros(shape, np.uint16, order="F")
        # COCO has no depth order. Small things go last, so that a cup stays visible on its table.
        for region, mask_value in sorted(regions, key=lambda pair: (-int(rle.area(pair[0])), str(pair[1]))):
            np.copyto(canvas, codes.setdefault(mask_value, len(codes)), where=rle.decode(region).view(bool))
        return Mask.of_codes(canvas, list(codes))


def _region(annotation: Json, shape: Shape) -> Json:
    """An annotation's pixels, run-length encoded."""
    from pycocotools import mask as rle

    outline, subject = annotation.get("segmentation"), f"has an annotation ({annotation.get('id')})"
    if isinstance(outline, dict):
        counts = outline["counts"]
        size = tuple(map(int, outline["size"]))
        if size != shape or (isinstance(counts, list) and sum(counts) != math.prod(shape)):
            raise InputError(
                f"{subject} whose runs do not fill its {shape[1]}×{shape[0]} image. Export it again."
            )
        return rle.frPyObjects(outline, *shape) if isinstance(counts, list) else outline
    polygons = [[float(number) for number in polygon] for polygon in outline or [] if len(polygon) >= 6]
    if not polygons:
        raise InputError(
            f"{subject} without a polygon or RLE. Boxes are not enough: export the segmentation."
        )
    if any(len(polygon) % 2 or not (np.abs(polygon) < 10 * max(shape)).all() for polygon in polygons):
        raise InputError(f"{subject} whose polygon is not a list of x, y in the image. Export it again.")
    return rle.merge(rle.frPyObjects(polygons, *shape))
