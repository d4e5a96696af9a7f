"""Labels many images into a folder: label files, `areas.csv` and, on request, overlays and probabilities."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from pixlabel.api.areas import Areas, write_areas
from pixlabel.api.model import Model
from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Array, Scores, Window
from pixlabel.core.scaling import at_full_size, nearest_indices
from pixlabel.core.workload import PIXELS_AT_ONCE, map_images
from pixlabel.io.decoding import pixel_count
from pixlabel.io.files import atomically
from pixlabel.io.images import OpenImage
from pixlabel.io.label_files import label_suffix, read_label_values, write_label_file
from pixlabel.io.label_values import LabelValues
from pixlabel.io.own_folders import AREAS
from pixlabel.io.probability_files import WriteProbabilities, probability_suffix, probability_writer
from pixlabel.io.sources import Source, files_of


@dataclass(frozen=True)
class Outputs:
    folder: Path
    overlays: bool = False
    probabilities: bool = False
    format: str | None = None  # of the labels, in place of the one that suits each image

    def file(self, kind: str, name: str, suffix: str) -> Path:
        return self.folder / kind / f"{name}{suffix}"

    def possible(self, name: str) -> list[Path]:
        """Every file that an image of this name may get."""
        kinds = {
            "labels": (".png", ".tif"),
            "overlays": (".png",) * self.overlays,
            "probabilities": (".h5", ".tif") * self.probabilities,
        }
        return [self.file(kind, name, suffix) for kind, suffixes in kinds.items() for suffix in suffixes]


def label_batch(model: Model, images: Mapping[str, Source], outputs: Outputs) -> None:
    """Label all that can be read, and then raise one InputError for the rest."""
    values = LabelValues.of(model.legend, model.colours)

    def attempt(name: str) -> tuple[str, Areas | InputError]:
        try:
            return name, _label_one(model, values, model.open(images[name]), name, outputs)
        except InputError as error:
            return name, error

    def size(name: str) -> int:
        """A file whose header gives no size at once may well be large."""
        pixels = pixel_count(files_of(images[name])[0]) or PIXELS_AT_ONCE
        return pixels * (1 + model.reading.normalised_bands // 30)

    outcomes = dict(
        tqdm(map_images(attempt, images, size), "Labelling", len(images), unit="image", mininterval=0.5)
    )
    labelled = {name: outcome for name, outcome in sorted(outcomes.items()) if isinstance(outcome, Areas)}
    if labelled:
        write_areas(outputs.folder / AREAS, labelled, model.classes)
    if failures := [str(outcome) for outcome in outcomes.values() if isinstance(outcome, InputError)]:
        raise InputError(
            "\n".join([f"{len(failures)} of {len(images)} images could not be labelled.", *failures])
        )


def _label_one(model: Model, values: LabelValues, image: OpenImage, name: str, outputs: Outputs) -> Areas:
    geometry, labels = image.geometry, np.empty(image.shape, np.uint8)
    valid = image.working_valid()
    errors = np.zeros(2)
    with ExitStack() as stack:
        if outputs.probabilities:
            path = outputs.file("probabilities", name, probability_suffix(geometry))
            write = stack.enter_context(probability_writer(path, geometry, model.classes))
        for tile in model.tiles(model.encode(image)):
            labels[tile.scores.window.slices()] = tile.labels
            errors += _expected_errors(tile.unsmoothed, valid)
            if outputs.probabilities:
                _write_probabilities(write, tile.scores, image, len(model.classes))
        labels = at_full_size(labels, geometry.shape, image.valid)
        suffix = f".{outputs.format}" if outputs.format else label_suffix(geometry, values)
        write_label_file(outputs.file("labels", name, suffix), labels, values, geometry)
    earlier = outputs.file("labels", name, ".tif" if suffix == ".png" else ".png")
    if earlier.exists() and read_label_values(earlier):  # or the image would have two label files
        earlier.unlink()
    if outputs.overlays:
        _write_overlay(outputs.file("overlays", name, ".png"), image.view, labels, model.colours)
    return Areas.of(labels, len(model.classes), errors[0] / (errors[1] or 1), geometry)


def _expected_errors(scores: Scores, valid: Array | None) -> tuple[float, float]:
    """How many of a tile's valid pixels the model expects to have wrong, and how many there are."""
    step = max(1, 5 // scores.stride)
    values = scores.values[::step, ::step]
    doubts = 1 - 1 / np.exp(values - values.max(axis=2, keepdims=True)).sum(axis=2)
    share = (
        1.0
        if valid is None
        else valid[scores.window.slices()][:: step * scores.stride, :: step * scores.stride]
    )
    pixels = scores.window.shape[0] * scores.window.shape[1]
    return float(np.mean(doubts * share)) * pixels, float(np.mean(share)) * pixels


def _write_probabilities(
    write: WriteProbabilities, scores: Scores, image: OpenImage, class_count: int
) -> None:
    """One tile, at the image's full size."""
    spans, sources = [], []
    for span, small, full in zip(scores.window.slices(), image.shape, image.geometry.shape, strict=True):
        source = nearest_indices(small, full)
        spans.append(slice(*source.searchsorted([span.start, span.stop]).tolist()))
        sources.append(source[spans[-1]] - span.start)
    window = Window(spans[0].start, spans[1].start, spans[0].stop, spans[1].stop)
    probabilities, valid = (
        scores.probabilities(class_count),
        None if image.valid is None else image.valid[window.slices()],
    )
    for label in range(class_count) if min(window.shape) else ():
        write(window, label, probabilities[..., label][np.ix_(*sources)], valid)


def _write_overlay(path: Path, image: Array, labels: Array, colours: Sequence[Colour]) -> None:
    table = np.zeros((VOID + 1, 3), np.uint8)
    table[: len(colours)] = colours
    overlay = (table // 2)[labels]
    overlay += image // 2
    overlay[labels == VOID] = 0
    with atomically(path) as partial:
        Image.fromarray(overlay).save(partial, compress_level=1)
