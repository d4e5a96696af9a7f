"""A trained model: its fitted parts, the way an image takes through them, and its file."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from pixlabel.core.colours import Colour
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Grid, Scores
from pixlabel.core.protocols import Classifier, Consistency, Descriptor, Prior
from pixlabel.core.scaling import resized_labels, scaled_image, working_shape
from pixlabel.core.threads import all_threads, thread_map
from pixlabel.core.tiling import TILES_AT_ONCE, Tile, decide, labelling_tiles
from pixlabel.io import storage
from pixlabel.io.images import as_rgb, read_image
from pixlabel.io.reading import Reading
from pixlabel.parts.encoding import encode
from pixlabel.parts.inference import infer

FORMAT = "pixlabel model"
FORMAT_VERSION = 1

ImageSource = Array | Image.Image | str | os.PathLike[str]


class Verdict(NamedTuple):
    """On one tile, at the working size."""

    scores: Scores
    labels: Array
    doubt: float  # the expected number of wrong pixels, before consistency sharpens the probabilities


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

    def label(self, image: ImageSource, *, threads: int | None = None) -> Array:
        """(H, W) uint8 indices into `classes`, for a path, a Pillow image or an array (grey, RGB or RGBA)."""
        pixels = self.read(image)
        labels = np.empty(working_shape(pixels.shape, self.scale), np.uint8)
        with all_threads(threads):
            for verdict in self.verdicts(pixels):
                labels[verdict.scores.window.slices()] = verdict.labels
        return resized_labels(labels, pixels.shape)

    def probabilities(self, image: ImageSource, *, threads: int | None = None) -> Array:
        """(H, W, classes) float32 that sum to one. The largest is the class that `label` gives."""
        pixels = self.read(image)
        probabilities = np.empty((*working_shape(pixels.shape, self.scale), len(self.classes)), np.float32)
        with all_threads(threads):
            for verdict in self.verdicts(pixels):
                probabilities[verdict.scores.window.slices()] = verdict.scores.probabilities(
                    len(self.classes)
                )
        return probabilities if self.scale == 1 else resized_labels(probabilities, pixels.shape)

    def read(self, image: ImageSource) -> Array:
        """The image as 8-bit RGB, read as the training images were."""
        if isinstance(image, str | os.PathLike):
            return read_image(os.fspath(image), self.reading)
        return as_rgb(image, self.reading)

    def verdicts(self, pixels: Array) -> Iterator[Verdict]:
        image = scaled_image(pixels, self.scale)
        codes = {"image": Grid(image, 1)} | {
            name: encode(encoder, image) for name, encoder in self.encoders.items()
        }
        log_prior = self.prior.log_prior(codes) if self.prior else None

        def judge(tile: Tile) -> Verdict:
            scores = infer(self.classifier, log_prior, codes, tile.padded)
            decided = decide(scores, self.consistency, image, tile.core)
            return Verdict(decided, decided.labels(), _doubt(decide(scores, None, image, tile.core)))

        tiles = labelling_tiles(image.shape, self.classifier.stride, len(self.classes))
        return thread_map(judge, tiles, at_most=TILES_AT_ONCE)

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


def _doubt(scores: Scores) -> float:
    step = max(1, 5 // scores.stride)
    values = scores.values[::step, ::step]
    odds = np.exp(values - values.max(axis=2, keepdims=True)).sum(axis=2)
    height, width = scores.window.shape
    return float(1 - (1 / odds).mean()) * height * width
