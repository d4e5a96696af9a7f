"""A trained model: its fitted parts, the way an image takes through them, and its file."""

import json
import logging
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pixlabel.api.labelling import Labelling
from pixlabel.core.axes import checked_letters
from pixlabel.core.borrowing import borrowing_threads
from pixlabel.core.colours import Colour
from pixlabel.core.devices import holds_network, using_device
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box, reader_of
from pixlabel.core.protocols import Classifier, Consistency, Descriptor, Prior
from pixlabel.core.registry import kind_of
from pixlabel.datasets.series import one_image
from pixlabel.io import storage
from pixlabel.io.geometry import Geometry
from pixlabel.io.images import ImageLike, OpenImage
from pixlabel.io.label_values import LabelValues
from pixlabel.io.looks import strangeness
from pixlabel.io.reading import Familiar, Reading
from pixlabel.io.sources import Source, as_source
from pixlabel.learn.confidence import Confidence
from pixlabel.learn.rims import without_rims

if TYPE_CHECKING:
    from pixlabel.datasets.records import Survey  # labelling starts sooner without the configuration

log = logging.getLogger(__name__)

FORMAT = "pixlabel model"
FORMAT_VERSION = 3  # each adds fields to the last, whose defaults say what the earlier formats meant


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
    object_pixels: float = field(default=0, repr=False)  # of a usual object, if it learnt their rims

    @classmethod
    def of(
        cls, survey: "Survey", scale: float, configuration: Mapping[str, Any], reason: str, **parts: Any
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
            *described,
            scale,
            json.dumps(configuration),
            familiar=survey.familiar,
            choice=reason,
            object_pixels=survey.object_pixels,
            **parts,
        )

    @property
    def learnt_classes(self) -> int:
        return len(self.classes) + bool(self.object_pixels)

    def label(
        self, image: ImageLike, *, axes: str | None = None, threads: int | None = None, device: str = "auto"
    ) -> Array:
        """uint8 indices into `classes`, with 255 where the image has no data. They have its axes but bands.

        The image is a path, a list of band files, a Pillow image, or an array.
        """
        with borrowing_threads(threads), self.on(device):
            geometry, labels = self._with_rims(image, axes)
        return geometry.in_own_axes(self.without_rims(labels))

    def objects(
        self, image: ImageLike, *, axes: str | None = None, threads: int | None = None, device: str = "auto"
    ) -> Array:
        """Like `label`, with the number of each pixel's object, or 0."""
        from pixlabel.evaluate.objects.numbering import Objects, numbers_of

        with borrowing_threads(threads), self.on(device):
            geometry, labels = self._with_rims(image, axes)
        stored, read = geometry.as_stored(reader_of(labels))
        numbers = numbers_of(Objects(self.classes, self.object_pixels_in(geometry)), read(stored.box), stored)
        return stored.in_own_axes(numbers)

    def probabilities(
        self, image: ImageLike, *, axes: str | None = None, threads: int | None = None, device: str = "auto"
    ) -> Array:
        """float32, with classes last. They sum to one, or are all zero where the image has no data."""
        with borrowing_threads(threads), self.on(device):
            labelling = Labelling(self, self._reading_as(axes).open(image))
            found = np.empty((*labelling.image.geometry.box.shape, len(self.classes)), np.float32)
            for piece in labelling.pieces:
                labelling.label(piece, partial(_keep_in, found[piece.slices()]))
        return labelling.image.geometry.in_own_axes(found)

    def on(self, device: str) -> AbstractContextManager[None]:
        return using_device(device, runs_networks=holds_network(self))

    def without_rims(self, labels: Array) -> Array:
        return without_rims(labels) if self.object_pixels else labels

    def object_pixels_in(self, geometry: Geometry) -> float:
        return self.reading.pixels_at(self.object_pixels, geometry.pixel_size)

    def _with_rims(self, image: ImageLike, axes: str | None) -> tuple[Geometry, Array]:
        labelling = Labelling(self, self._reading_as(axes).open(image))
        labels = np.empty(labelling.image.geometry.box.shape, np.uint8)
        for piece in labelling.pieces:
            labels[piece.slices()] = labelling.label(piece).labels
        return labelling.image.geometry, labels

    def _reading_as(self, axes: str | None) -> "Model":
        try:
            return self.reading_with(None, axes and checked_letters(str(axes)))
        except ValueError as error:
            raise InputError(f"axes: {error}.") from None

    def open(self, image: ImageLike | Source) -> OpenImage:
        """Read as the training images were. A warning says in what it is unlike them."""
        source = one_image(as_source(image))
        opened = OpenImage.of(source, self.reading, self.scale)
        if opened.aspect and opened.geometry.stack.slices == 1:
            log.warning("%s has no slices, but the model learnt from volumes.", source)
        if (look := opened.look) is None and opened.is_empty:
            log.warning("%s has no pixel with data in all its bands, and gets no labels.", source)
        elif look and self.familiar:
            for remark in strangeness(look, self.familiar, self.reading):
                log.warning("%s %s", source, remark)
        return opened

    def reading_with(self, channels: tuple[int, ...] | None, axes: str | None) -> "Model":
        """For files that hold the model's bands in other places."""
        reading = replace(self.reading, axes=axes, overruled=None) if axes else self.reading
        if channels:
            if len(channels) not in (
                (reading.bands,) if reading.bands else (1, 3, len(reading.channels or ()))
            ):
                raise InputError(
                    f"--channels names {len(channels)}, but the model takes {reading.bands or '1 or 3'}."
                )
            reading = replace(reading, channels=channels, bands_in_file=None)
        return replace(self, reading=reading)

    def save(self, path: str | os.PathLike[str]) -> None:
        with storage.creating(Path(path)) as file:
            file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, configuration=self.configuration)
            storage.write(file, self)
            file.attrs["checksum"] = storage.checksum(file)


def _keep_in(piece: Array, box: Box, probabilities: Array) -> None:
    piece[box.slices()] = np.nan_to_num(probabilities, copy=False)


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
