"""Labels many images into a folder: label PNGs, `areas.csv` and, on request, overlays and probabilities."""

import csv
import io
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from tqdm import tqdm

from pixlabel.api.model import Model
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Scores
from pixlabel.core.scaling import nearest_indices, resized_labels, working_shape
from pixlabel.core.workload import PIXELS_AT_ONCE, map_images
from pixlabel.io import storage
from pixlabel.io.decoding import pixel_count
from pixlabel.io.escaping import spreadsheet_text
from pixlabel.io.files import atomically
from pixlabel.io.label_files import write_labels
from pixlabel.io.own_folders import AREAS, AREAS_COLUMNS


class Areas(NamedTuple):
    pixels: list[int]  # of each class
    uncertainty: float  # the share of pixels that the model expects to have wrong


@dataclass(frozen=True)
class Outputs:
    folder: Path
    overlays: bool = False
    probabilities: bool = False

    def of(self, name: str) -> dict[str, Path]:
        kinds = [
            ("labels", "png", True),
            ("overlays", "png", self.overlays),
            ("probabilities", "h5", self.probabilities),
        ]
        return {kind: self.folder / kind / f"{name}.{suffix}" for kind, suffix, wanted in kinds if wanted}


def label_batch(model: Model, images: Mapping[str, str], outputs: Outputs) -> None:
    """Label all that can be read, and then raise one InputError for the rest."""

    def attempt(name: str) -> tuple[str, Areas | InputError]:
        try:
            return name, _label_one(model, images[name], outputs.of(name))
        except InputError as error:
            return name, error

    # A file whose header Pillow cannot read, such as a many-band TIFF, may well be large.
    attempts = map_images(attempt, images, lambda name: pixel_count(images[name]) or PIXELS_AT_ONCE)
    outcomes = dict(tqdm(attempts, "Labelling", len(images), unit="image", mininterval=0.5))
    labelled = {name: outcome for name, outcome in sorted(outcomes.items()) if isinstance(outcome, Areas)}
    if labelled:
        _write_areas(outputs.folder / AREAS, labelled, model.classes)
    if failures := [str(outcome) for outcome in outcomes.values() if isinstance(outcome, InputError)]:
        raise InputError(
            "\n".join([f"{len(failures)} of {len(images)} images could not be labelled.", *failures])
        )


def _label_one(model: Model, path: str, files: Mapping[str, Path]) -> Areas:
    image = model.read(path)
    labels, uncertainty = np.empty(working_shape(image.shape, model.scale), np.uint8), 0.0
    with ExitStack() as stack:
        if "probabilities" in files:
            file = stack.enter_context(storage.creating(files["probabilities"]))
            file.attrs["classes"] = model.classes
            chunks = min(256, image.shape[0]), min(256, image.shape[1]), 1
            shape = (*image.shape[:2], len(model.classes))
            stored = file.create_dataset("probabilities", shape, np.float16, chunks=chunks)
        for tile in model.tiles(model.encode(image)):
            labels[tile.scores.window.slices()] = tile.labels
            uncertainty += tile.expected_errors / labels.size
            if "probabilities" in files:
                _store_probabilities(stored, tile.scores, labels.shape)
        labels = resized_labels(labels, image.shape)
        write_labels(files["labels"], labels, model.colours, model.legend)
    if "overlays" in files:
        _write_overlay(files["overlays"], image, labels, np.array(model.colours, np.uint8))
    return Areas(Image.fromarray(labels).histogram()[: len(model.classes)], uncertainty)


def _store_probabilities(stored: Any, scores: Scores, working: tuple[int, ...]) -> None:
    """One tile, at the image's full size. Classes that it lacks stay zero, and take no room."""
    spans, sources = [], []
    for span, small, full in zip(scores.window.slices(), working, stored.shape, strict=False):
        source = nearest_indices(small, full)
        spans.append(slice(*source.searchsorted([span.start, span.stop])))
        sources.append(source[spans[-1]] - span.start)
    probabilities = scores.probabilities(stored.shape[2])
    for channel in scores.classes:
        stored[spans[0], spans[1], channel] = probabilities[..., channel].astype(np.float16)[np.ix_(*sources)]


def _write_overlay(path: Path, image: Array, labels: Array, colours: Array) -> None:
    overlay = (colours // 2)[labels]
    overlay += image // 2
    with atomically(path) as partial:
        Image.fromarray(overlay).save(partial, compress_level=1)


def _write_areas(path: Path, areas: Mapping[str, Areas], classes: list[str]) -> None:
    """The rows of images that an earlier batch left in this folder stay.

    Importing pandas for this would take half as long again as labelling one image.
    """
    renewed = set(map(spreadsheet_text, areas))
    earlier = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    kept = [row for row in list(csv.reader(io.StringIO(earlier)))[1:] if row and row[0] not in renewed]
    with (
        atomically(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        table = csv.writer(file)
        table.writerows([AREAS_COLUMNS, *kept])
        for name, (pixels, uncertainty) in areas.items():
            image, total = spreadsheet_text(name), sum(pixels)
            table.writerows(
                [image, spreadsheet_text(title), count, f"{count / total:.6f}", f"{uncertainty:.4f}"]
                for title, count in zip(classes, pixels, strict=True)
            )
