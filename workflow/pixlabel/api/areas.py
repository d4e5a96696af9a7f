"""`areas.csv`: each class's pixels and real area in each image, and the image's uncertainty."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from pixlabel.core.grid import ReadBox
from pixlabel.io.escaping import spreadsheet_text
from pixlabel.io.geometry import Geometry
from pixlabel.io.own_folders import AREAS_COLUMNS
from pixlabel.io.tables import writing_table

HECTARE = 1e4  # in square metres


class Areas(NamedTuple):
    pixels: list[int]  # of each class
    uncertainty: float  # one minus the mean IoU that the model expects
    areas: list[float] | None
    unit: str

    @classmethod
    def of(cls, labels: ReadBox, class_count: int, uncertainty: float, geometry: Geometry) -> Self:
        """A time-lapse has the pixels of all its frames, and the mean of their areas."""
        pixels, square_metres, of_row = np.zeros(class_count, np.int64), np.zeros(class_count), None
        if geometry.place and geometry.spacing:
            from pixlabel.io.places import row_areas

            of_row = row_areas(geometry)
        for box in geometry.strips():
            rows = labels(box).reshape(-1, geometry.shape[1])
            pixels += Image.fromarray(rows).histogram()[:class_count]
            if of_row is not None:
                by_row = np.array([np.bincount(row, minlength=class_count)[:class_count] for row in rows])
                square_metres += of_row[box.window.slices()[0]] @ by_row
        if of_row is not None:
            return cls(pixels.tolist(), uncertainty, (square_metres / HECTARE).tolist(), "ha")
        if not (voxel := geometry.voxel):
            return cls(pixels.tolist(), uncertainty, None, "")
        unit, size = geometry.unit
        each = math.prod(voxel) / size ** len(voxel) / geometry.stack.frames
        return cls(pixels.tolist(), uncertainty, (pixels * each).tolist(), unit + "²³"[len(voxel) - 2])


def write_areas(path: Path, earlier: Path, areas: Mapping[str, Areas], classes: Sequence[str]) -> None:
    """The rows that the `earlier` table has for other images stay.

    Importing pandas for this would take half as long again as labelling one image.
    """
    renewed = set(map(spreadsheet_text, areas))
    text = earlier.read_text(encoding="utf-8", errors="replace") if earlier.exists() else ""
    kept = [row for row in list(csv.reader(io.StringIO(text)))[1:] if _is_ours(row) and row[0] not in renewed]
    with writing_table(path) as table:
        table.writerows([AREAS_COLUMNS, *(row + [""] * (len(AREAS_COLUMNS) - len(row)) for row in kept)])
        for name, image in areas.items():
            total = sum(image.pixels) or 1
            for label, (title, count) in enumerate(zip(classes, image.pixels, strict=True)):
                area = f"{image.areas[label]:.8g}" if image.areas else ""
                texts = spreadsheet_text(name), spreadsheet_text(title)
                table.writerow(
                    [*texts, count, f"{count / total:.6f}", f"{image.uncertainty:.4f}", area, image.unit]
                )


def _is_ours(row: list[str]) -> bool:
    """A user's own rows, such as a total, would be out of date. They stay in the copy that is kept."""
    return len(row) > 4 and all(row[:5])
