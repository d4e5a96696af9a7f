"""A trained model: its fitted parts, the way an image takes through them, and its file."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from pixlabel.core.borrowing import borrowing_threads
from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Grid, Scores
from pixlabel.core.protocols import Classifier, Codes, Consistency, Descriptor, Prior
from pixlabel.core.registry import kind_of
from pixlabel.core.scaling import at_full_size
from pixlabel.core.tiling import Tile, decide
from pixlabel.datasets.records import Survey
from pixlabel.io import storage
from pixlabel.io.images import ImageLike, OpenImage
from pixlabel.io.label_values import LabelValues
from pixlabel.io.looks import strangeness
from pixlabel.io.reading import Familiar, Reading
from pixlabel.io.sources import Source, as_source
from pixlabel.learn.confidence import Confidence
from pixlabel.parts.encoding import encode
from pixlabel.parts.inference import scored_tiles

log = logging.getLogger(__name__)

FORMAT = "pixlabel model"
FORMAT_VERSION = 2  # it adds fields to format 1, whose defaults say what that format meant


class LabelledTile(NamedTuple):
    """At the working size."""

    scores: Scores
    labels: Array


@dataclass(frozen=True)
class Model:
    classes: list[str]
    colours: tuple[Colour, ...]
    legend: str = field(repr=False)  # which mask values each class came from
    reading: Reading
    scale: float
    configuration: str = field(repr=False)  # JSON: the experiment's keys
    encoders: dict[str, Descriptor] = field(repr=False)
    classifier: Classifier = field(repr=False)
    prior: Prior | None = field(repr=False)
    consistency: Consistency | None = field(repr=False)
    familiar: Familiar | None = field(default=None, repr=False)
    confidence: Confidence = field(default=Confidence(), repr=False)
    choice: str = field(default="", repr=False)  # what `auto` chose, and why

    @classmethod
    def of(
        cls, survey: Survey, scale: float, configuration: Mapping[str, Any], reason: str, **parts: Any
    ) -> Self:
        """From the parts that were fitted to a surveyed dataset."""
        described = list(survey.classes), survey.colours, survey.legend, survey.reading
        if kind_of(type(blend := parts["classifier"])) == "blend":
            reason, configuration = f"{reason} {blend.verdict}", {**configuration, "blend": blend.shares}
            # What only the losers of the trials read need not be stored, nor computed for new images.
            parts["encoders"] = {
                name: each
                for name, each in parts["encoders"].items()
                if parts["prior"] or name in blend.reads
            }
        return cls(
            *described, scale, json.dumps(configuration), familiar=survey.familiar, choice=reason, **parts
        )

    def label(self, image: ImageLike, *, threads: int | None = None) -> Array:
        """(H, W) uint8 indices into `classes`, with 255 where the image has no data.

        The image is a path, a list of band files, a Pillow image, or an array of (H, W) or (H, W, bands).
        """
        with borrowing_threads(threads):
            opened = self.open(image)
            return at_full_size(self.label_codes(self.encode(opened)), opened.geometry.shape, opened.valid)

    def probabilities(self, image: ImageLike, *, threads: int | None = None) -> Array:
        """(H, W, classes) float32 that sum to one, or are all zero where the image has no data."""
        with borrowing_threads(threads):
            opened, count = self.open(image), len(self.classes)
            probabilities = np.empty((*opened.shape, count), np.float32)
            for tile in self.tiles(self.encode(opened)):
                probabilities[tile.scores.window.slices()] = tile.scores.probabilities(
                    count, self.confidence.temperature
                )
        return at_full_size(probabilities, opened.geometry.shape, opened.valid, invalid=0)

    def open(self, image: ImageLike | Source) -> OpenImage:
        """Read as the training images were. A warning says in what it is unlike them."""
        source = as_source(image)
        opened = OpenImage(source, self.reading, self.scale)
        if (look := opened.look) is None and opened.valid is not None and not opened.valid.any():
            log.warning("%s has no pixel with data in all its bands, and gets no labels.", source)
        elif look and self.familiar:
            for remark in strangeness(look, self.familiar, self.reading):
                log.warning("%s %s", source, remark)
        return opened

    def reading_with(self, channels: tuple[int, ...] | None, axes: str | None) -> "Model":
        """For files that hold the model's bands in other places."""
        reading = replace(self.reading, axes=axes or self.reading.axes)
        if channels:
            if len(channels) not in (
                (reading.bands,) if reading.bands else (1, 3, len(reading.channels or ()))
            ):
                raise InputError(
                    f"--channels names {len(channels)}, but the model takes {reading.bands or '1 or 3'}."
                )
            reading = replace(reading, channels=channels, bands_in_file=None)
        return replace(self, reading=reading)

    def encode(self, image: OpenImage) -> Codes:
        grids = {name: encode(encoder, image.rgb) for name, encoder in self.encoders.items()}

        def grid(name: str) -> Grid:
            return Grid(image.rgb, 1) if name == "image" else grids[name]

        return Codes(image.shape, grid, image.over, image.working_valid, self.reading.normalised_bands)

    def tiles(self, codes: Codes) -> Iterator[LabelledTile]:
        def label(tile: Tile, scores: Scores) -> LabelledTile:
            decided = decide(scores, self.consistency, codes, tile.core)
            return LabelledTile(decided, decided.labels())

        return scored_tiles(self.classifier, self.prior, codes, len(self.classes), then=label)

    def label_codes(self, codes: Codes) -> Array:
        """At the working size."""
        labels = np.empty(codes.shape, np.uint8)
        for tile in self.tiles(codes):
            labels[tile.scores.window.slices()] = tile.labels
        return labels

    def save(self, path: str | os.PathLike[str]) -> None:
        with storage.creating(Path(path)) as file:
            file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, configuration=self.configuration)
            storage.write(file, self)
            file.attrs["checksum"] = storage.checksum(file)


def is_model(path: Path) -> bool:
    with suppress(OSError), storage.opened(path) as file:
        return str(file.attrs.get("format")) == FORMAT
    return False


def load(path: str | os.PathLike[str]) -> Model:
    """Read a `model.h5`. It holds arrays and JSON only, so no code in it can run."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such model file. `pixlabel train` writes one.")
    try:
        with storage.opened(Path(path)) as file:
            if str(file.attrs.get("format")) != FORMAT:
                raise InputError(f"{path}: this HDF5 file is not a pixlabel model.")
            if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
                raise InputError(
                    f"{path}: a newer pixlabel wrote this model (format version {version}; "
                    f"this release reads up to {FORMAT_VERSION}). Upgrade pixlabel."
                )
            if (checksum := storage.checksum(file)) != file.attrs.get("checksum", checksum):
                raise ValueError("its checksum is wrong")
            model = storage.read(file, Model)
            if len(LabelValues.of(model.legend, model.colours).numbers) != len(model.classes):
                raise ValueError("its legend has other classes")
            return model
    except (InputError, MemoryError):
        raise
    except PermissionError:
        raise InputError(f"{path} cannot be read. Check its permissions.") from None
    except Exception as error:  # an outline can be wrong in any way
        raise InputError(f"{path}: not a pixlabel model, or a damaged one ({error}).") from error
