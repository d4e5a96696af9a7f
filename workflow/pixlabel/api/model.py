"""A trained model: its fitted parts, the way an image takes through them, and its file."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from pixlabel.core.borrowing import borrowing_threads
from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Grid, Scores
from pixlabel.core.protocols import Classifier, Codes, Consistency, Descriptor, Prior
from pixlabel.core.scaling import resized_labels, scaled_image, working_shape
from pixlabel.core.tiling import Tile, decide
from pixlabel.datasets.records import Survey
from pixlabel.io import storage
from pixlabel.io.images import ImageLike, read_image
from pixlabel.io.in_memory import as_source
from pixlabel.io.reading import Reading
from pixlabel.parts.encoding import encode
from pixlabel.parts.inference import scored_tiles

FORMAT = "pixlabel model"
FORMAT_VERSION = 1


class LabelledTile(NamedTuple):
    """At the working size."""

    scores: Scores
    labels: Array
    expected_errors: float  # in pixels, before consistency sharpens the probabilities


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

    @classmethod
    def of(cls, survey: Survey, scale: float, configuration: Mapping[str, Any], **parts: Any) -> Self:
        """From the parts that were fitted to a surveyed dataset."""
        described = list(survey.classes), survey.colours, survey.legend, survey.reading
        return cls(*described, scale, json.dumps(configuration), **parts)

    def label(self, image: ImageLike, *, threads: int | None = None) -> Array:
        """(H, W) uint8 indices into `classes`, for a path, a Pillow image or an array (grey, RGB or RGBA)."""
        pixels = self.read(image)
        with borrowing_threads(threads):
            return resized_labels(self.label_codes(self.encode(pixels)), pixels.shape)

    def probabilities(self, image: ImageLike, *, threads: int | None = None) -> Array:
        """(H, W, classes) float32 that sum to one. The largest is the class that `label` gives."""
        pixels, count = self.read(image), len(self.classes)
        probabilities = np.empty((*working_shape(pixels.shape, self.scale), count), np.float32)
        with borrowing_threads(threads):
            for tile in self.tiles(self.encode(pixels)):
                probabilities[tile.scores.window.slices()] = tile.scores.probabilities(count)
        return probabilities if self.scale == 1 else resized_labels(probabilities, pixels.shape)

    def read(self, image: ImageLike) -> Array:
        """The image as 8-bit RGB, read as the training images were."""
        return read_image(as_source(image), self.reading)

    def encode(self, pixels: Array) -> Codes:
        image = scaled_image(pixels, self.scale)
        encoded = {name: encode(encoder, image) for name, encoder in self.encoders.items()}
        return Codes.of({"image": Grid(image, 1)} | encoded)

    def tiles(self, codes: Codes) -> Iterator[LabelledTile]:
        def label(tile: Tile, scores: Scores) -> LabelledTile:
            decided = decide(scores, self.consistency, codes, tile.core)
            return LabelledTile(
                decided, decided.labels(), _expected_errors(decide(scores, None, codes, tile.core))
            )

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
            return storage.read(file, Model)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: not a pixlabel model, or a damaged one ({error}).") from error


def _expected_errors(scores: Scores) -> float:
    step = max(1, 5 // scores.stride)
    values = scores.values[::step, ::step]
    odds = np.exp(values - values.max(axis=2, keepdims=True)).sum(axis=2)
    height, width = scores.window.shape
    return float(1 - (1 / odds).mean()) * height * width
