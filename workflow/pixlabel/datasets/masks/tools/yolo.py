"""YOLO's polygons: a line for each object, of its class and its corners as shares of the image's sides."""

from functools import lru_cache

import numpy as np
import shapely
import yaml

from pixlabel.config.values import BACKGROUND, clean_name
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.datasets.masks.mask import Mask, MaskValue
from pixlabel.datasets.masks.tools.drawing import Figure, drawn, stored_grid
from pixlabel.io.annotation_files import yolo_names_file
from pixlabel.io.geometry import Geometry
from pixlabel.io.text import read_text

BEYOND = 0.5  # of a side, by which a corner may lie outside the image


def read_yolo(path: str, text: str, image: Geometry | None) -> Mask:
    grid, listing = stored_grid(image), yolo_names_file(path)
    if grid.stack.planes > 1:
        raise InputError("holds YOLO's polygons, which do not say on which plane of the stack they lie.")
    names = _names(listing, read_text(listing, "a list of classes")) if listing else None
    figures = []
    for row, line in enumerate(text.splitlines(), 1):
        if words := line.split():
            number, corners = int(words[0]), _corners(words[1:], row) * grid.shape[::-1]
            if names is not None and number not in names:
                raise InputError(f"has the class {number}, which {listing} does not name.")
            figures.append(
                Figure(
                    shapely.Polygon(corners), MaskValue(number, name=(names or {}).get(number, str(number)))
                )
            )
    ground = next((number for number, name in (names or {}).items() if name == BACKGROUND), None)
    return drawn(figures, MaskValue(ground, name=BACKGROUND), image)


def _corners(words: list[str], row: int) -> Array:
    if len(words) == 4:
        raise InputError(f"has a box in line {row}. Boxes are not enough: export the segmentation.")
    shares = np.array(words, float)
    if len(shares) < 6 or len(shares) % 2 or not (np.abs(shares - 0.5) <= 0.5 + BEYOND).all():
        raise InputError(
            f"has no polygon in line {row}: a class, and then x and y of three corners or more, from 0 to 1."
        )
    return shares.reshape(-1, 2)


@lru_cache(4)
def _names(path: str, text: str) -> dict[int, str]:
    try:
        names = (
            text.strip().splitlines() if path.endswith(".txt") else yaml.load(text, yaml.BaseLoader)["names"]
        )
        numbered = enumerate(names) if isinstance(names, list) else names.items()
        return {int(number): clean_name(name) for number, name in numbered}
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError):
        raise InputError(
            f"goes with {path}, which does not list the classes as `names: [road, sky]`."
        ) from None
