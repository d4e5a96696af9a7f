"""Labels many images into a folder: label files, `areas.csv` and, on request, overlays and probabilities."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from pixlabel.api.areas import Areas
from pixlabel.api.model import Model
from pixlabel.api.output_folder import OutputFolder, Outputs
from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Array, Scores, Window, cells
from pixlabel.core.scaling import at_full_size, nearest_indices
from pixlabel.core.workload import PIXELS_AT_ONCE, map_images
from pixlabel.io.decoding import pixel_count
from pixlabel.io.digests import digest
from pixlabel.io.files import atomically
from pixlabel.io.images import OpenImage
from pixlabel.io.label_files import label_suffix, write_label_file
from pixlabel.io.label_values import LabelValues
from pixlabel.io.probability_files import WriteProbabilities, probability_suffix, probability_writer
from pixlabel.io.sources import Source, files_of
from pixlabel.learn.confidence import expected_tally
from pixlabel.learn.network import softmax

SAMPLED_APART = 3  # pixels, for the uncertainty
SHARPER = 0.7  # or faint doubt over a wide ground would outweigh real doubt about a thin class


def label_batch(model: Model, identity: str, images: Mapping[str, Source], outputs: Outputs) -> int:
    """Label all that can be read, and then raise one InputError for the rest. Gives how many were left to do.

    `identity` is a digest of the model, by which a batch knows what an earlier one has done.
    """
    values = LabelValues.of(model.legend, model.colours)
    folder = OutputFolder(outputs, identity, model.classes, images)
    pending, failures = folder.pending(), []

    def attempt(name: str) -> tuple[str, dict[Path, Path], Areas] | InputError:
        staged: dict[Path, Path] = {}

        def file(kind: str, suffix: str) -> Path:
            return staged.setdefault(
                outputs.file(kind, name, suffix), staging / f"{digest([kind, name])}{suffix}"
            )

        try:
            folder.content(name)
            return name, staged, _label_one(model, values, model.open(images[name]), file, outputs)
        except InputError as error:
            return error

    def size(name: str) -> int:
        """A file whose header gives no size at once may well be large."""
        pixels = pixel_count(files_of(images[name])[0]) or PIXELS_AT_ONCE
        return pixels * (1 + model.reading.normalised_bands // 30)

    with folder.staging() as staging, closing(map_images(attempt, pending, size)) as outcomes:
        progress = tqdm(
            outcomes, "Labelling", len(pending), unit="image", mininterval=0.5, disable=not pending
        )
        try:
            for count, outcome in enumerate(progress, start=1):
                if isinstance(outcome, InputError):
                    failures.append(str(outcome))
                else:
                    folder.move_in(*outcome)
                if count.bit_count() == 1:  # ever more seldom, since the table is rewritten whole
                    folder.write_areas(staging)
        finally:
            folder.write_areas(staging)
    if failures:
        raise InputError(
            "\n".join([f"{len(failures)} of {len(images)} images could not be labelled.", *failures])
        )
    return len(pending)


def _label_one(
    model: Model, values: LabelValues, image: OpenImage, file: Callable[[str, str], Path], outputs: Outputs
) -> Areas:
    """`file(kind, suffix)` says where to write."""
    geometry, labels = image.geometry, np.empty(image.shape, np.uint8)
    valid = image.working_valid()
    expected = np.zeros((3, len(model.classes)))
    with ExitStack() as stack:
        if outputs.probabilities:
            path = file("probabilities", probability_suffix(geometry))
            write = stack.enter_context(probability_writer(path, geometry, model.classes))
        for tile in model.tiles(model.encode(image)):
            labels[tile.scores.window.slices()] = tile.labels
            expected += _expected_tally(tile.scores, valid, model)
            if outputs.probabilities:
                _write_probabilities(write, tile.scores, image, model)
    labels = at_full_size(labels, geometry.shape, image.valid)
    suffix = f".{outputs.format}" if outputs.format else label_suffix(geometry, values)
    write_label_file(file("labels", suffix), labels, values, geometry)
    if outputs.overlays:
        _write_overlay(file("overlays", ".png"), image.view, labels, model.colours)
    return Areas.of(labels, len(model.classes), model.confidence.expected_error(expected), geometry)


def _expected_tally(scores: Scores, valid: Array | None, model: Model) -> Array:
    """From evenly spread pixels of a tile."""
    step = cells(SAMPLED_APART, scores.stride)
    values, apart = scores.values[::step, ::step], step * scores.stride
    kept = (
        values.reshape(-1, values.shape[2])
        if valid is None
        else values[valid[scores.window.slices()][::apart, ::apart]]
    )
    counts = np.zeros((3, len(model.classes)))
    counts[:, scores.classes] = expected_tally(
        softmax(kept / np.float32(SHARPER * model.confidence.temperature))
    )
    return counts


def _write_probabilities(write: WriteProbabilities, scores: Scores, image: OpenImage, model: Model) -> None:
    """One tile, at the image's full size."""
    spans, sources = [], []
    for span, small, full in zip(scores.window.slices(), image.shape, image.geometry.shape, strict=True):
        source = nearest_indices(small, full)
        spans.append(slice(*source.searchsorted([span.start, span.stop]).tolist()))
        sources.append(source[spans[-1]] - span.start)
    window = Window(spans[0].start, spans[1].start, spans[0].stop, spans[1].stop)
    probabilities, valid = (
        scores.probabilities(len(model.classes), model.confidence.temperature),
        None if image.valid is None else image.valid[window.slices()],
    )
    for label in range(len(model.classes)) if min(window.shape) else ():
        write(window, label, probabilities[..., label][np.ix_(*sources)], valid)


def _write_overlay(path: Path, image: Array, labels: Array, colours: Sequence[Colour]) -> None:
    table = np.zeros((VOID + 1, 3), np.uint8)
    table[: len(colours)] = colours
    overlay = (table // 2)[labels]
    overlay += image // 2
    overlay[labels == VOID] = 0
    with atomically(path) as partial:
        Image.fromarray(overlay).save(partial, compress_level=1)
