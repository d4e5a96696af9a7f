"""A dataset's images, and the files that hold their codes."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Grid
from pixlabel.core.protocols import Codes
from pixlabel.core.scaling import scaled_image, working_shape
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.io.digests import file_digest
from pixlabel.io.images import read_image
from pixlabel.io.reading import Reading


@dataclass(frozen=True)
class Images:
    samples: list[Sample]  # ordered by content
    reading: Reading
    scale: float

    def shape(self, sample: Sample) -> tuple[int, int]:
        return working_shape((sample.height, sample.width), self.scale)

    def read(self, sample: Sample) -> Array:
        """At the working size."""
        image = read_image(sample.image, self.reading)
        # Or the new picture's results would be kept under the old one's name.
        if isinstance(sample.image, str) and file_digest(sample.image) != sample.file_digest:
            raise InputError(f"{sample.image} changed during the run. Run the same command again.")
        return scaled_image(image, self.scale)

    def codes(self, sample: Sample, folders: Mapping[str, Path]) -> Codes:
        """`folders` has a folder for each name of codes. Each is read once, however many tiles ask."""
        reading = threading.Lock()

        @cache
        def grid(name: str) -> Grid:
            if name == "image":
                return Grid(self.read(sample), 1)
            stored: Grid = storage.load(sample.image_file(folders[name]), Grid)
            return stored

        def read(name: str) -> Grid:
            with reading:
                return grid(name)

        return Codes(self.shape(sample), read)
