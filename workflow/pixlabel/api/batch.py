"""Labels many images into a folder: label files, `areas.csv`, and what else is asked for."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from pixlabel.api.areas import Areas
from pixlabel.api.labelling import Labelling
from pixlabel.api.model import Model
from pixlabel.api.output_folder import FORMATS, ROWS, OutputFolder, Outputs
from pixlabel.api.overlays import overlay_suffix, write_overlay
from pixlabel.api.piece_files import PieceFiles
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box, reader_of
from pixlabel.core.progress import Progress
from pixlabel.core.workload import LARGE_PLANE, map_images
from pixlabel.io.decoding import pixel_count
from pixlabel.io.digests import digest
from pixlabel.io.images import OpenImage
from pixlabel.io.label_files import label_suffix, write_label_file
from pixlabel.io.label_values import WITH_RIMS, LabelValues
from pixlabel.io.probability_files import (
    probability_suffix,
    write_probabilities,
)
from pixlabel.io.sources import Source, files_of


def label_batch(model: Model, identity: str, images: Mapping[str, Source], outputs: Outputs) -> int:
    """Label all that can be read, and then raise one InputError for the rest. Gives how many were left to do.

    `identity` is a digest of the model, by which a batch knows what an earlier one has done.
    """
    folder = OutputFolder(outputs, identity, model.classes, images)
    pending, failures = folder.pending(), []

    def attempt(name: str) -> tuple[str, str, dict[Path, Path], Areas] | InputError:
        staged: dict[Path, Path] = {}

        def file(kind: str, suffix: str) -> Path:
            return staged.setdefault(
                outputs.file(kind, name, suffix), staging / f"{digest([kind, name])}{suffix}"
            )

        try:
            content = folder.content(name)
            return (
                name,
                content,
                staged,
                _label_one(model, name, model.open(images[name]), file, outputs, folder),
            )
        except InputError as error:
            return error

    def size(name: str) -> int:
        """A file whose header gives no size at once may well be large."""
        pixels = pixel_count(files_of(images[name])[0]) or LARGE_PLANE + 1
        return pixels * (1 + model.reading.normalised_bands // 30)

    with folder.staging() as staging, closing(map_images(attempt, pending, size)) as outcomes:
        progress = Progress(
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
            folder.write_objects(staging)
    if failures:
        raise InputError(
            "\n".join([f"{len(failures)} of {len(images)} images could not be labelled.", *failures])
        )
    return len(pending)


def _label_one(
    model: Model,
    name: str,
    image: OpenImage,
    file: Callable[[str, str], Path],
    outputs: Outputs,
    folder: OutputFolder,
) -> Areas:
    """`file(kind, suffix)` says where to write."""
    labelling, geometry = Labelling(model, image), image.geometry
    with ExitStack() as stack:
        if len(labelling.pieces) == 1 and not outputs.probabilities:
            labels, expected = labelling.label(geometry.box)
            read = reader_of(labels)
        else:
            folders = [
                stack.enter_context(folder.pieces_of(name)),
                *(shared / digest(name) for shared in outputs.shared_pieces),
            ]
            pieces = PieceFiles(labelling, folders, probabilities=outputs.probabilities)
            left = pieces.missing()
            done = len(pieces.pieces) - len(left)
            for index in Progress(
                left, name, len(pieces.pieces), False, unit="piece", initial=done, disable=len(left) < 2
            ):
                pieces.label(index)
            read, expected = pieces.labels, pieces.expected()

        def shown(box: Box) -> Array:
            return model.without_rims(read(box))

        values = LabelValues.of(model.legend, model.colours)
        usual = label_suffix(image.bands.source, geometry, values)
        write_label_file(file("labels", FORMATS.get(outputs.format or "", usual)), shown, values, geometry)
        if outputs.rims:
            write_label_file(file("rims", usual), read, WITH_RIMS, geometry)
        if outputs.probabilities:
            path = file("probabilities", probability_suffix(geometry))
            write_probabilities(
                path, lambda label: partial(pieces.probabilities, label), geometry, model.classes
            )
        if outputs.overlays:
            write_overlay(
                file("overlays", overlay_suffix(geometry)), model, image, read, outlines=outputs.outlines
            )
        if outputs.objects:
            from pixlabel.api.object_files import Objects, write_objects

            objects = Objects(model.classes, model.object_pixels_in(geometry))
            write_objects(file("objects", ".tif"), file(ROWS, ".csv"), name, objects, read, image.bands)
        return Areas.of(shown, len(model.classes), model.confidence.expected_error(expected), geometry)
