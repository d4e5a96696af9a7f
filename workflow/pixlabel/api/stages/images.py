"""A dataset's images, and the files that hold their codes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Grid
from pixlabel.core.lazy import once
from pixlabel.core.protocols import Codes
from pixlabel.core.scaling import working_shape
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.io.digests import digest_of_files
from pixlabel.io.images import OpenImage
from pixlabel.io.reading import Reading


@dataclass(frozen=True)
class Images:
    samples: list[Sample]  # ordered by content
    reading: Reading
    scale: float

    def scale_of(self, sample: Sample) -> float:
        return self.scale * self.reading.scale_for(sample.pixel_size)

    def shape(self, sample: Sample) -> tuple[int, int]:
        return working_shape((sample.height, sample.width), self.scale_of(sample))

    def open(self, sample: Sample) -> OpenImage:
        image = OpenImage(sample.image, self.reading, self.scale)
        # Or the new picture's results would be kept under the old one's name.
        if digest_of_files(sample.image) != sample.file_digest:
            raise InputError(f"{sample.image} changed during the run. Run the same command again.")
        return image

    def read(self, sample: Sample) -> Array:
        """The RGB view, at the working size."""
        return self.open(sample).rgb

    def codes(
        self, sample: Sample, folders: Mapping[str, Path], opened: Callable[[], OpenImage] | None = None
    ) -> Codes:
        """`folders` has a folder for each name of codes. Each is read once, however many tiles ask."""
        image = opened or once(lambda: self.open(sample))
        grids = {
            name: once(partial(storage.load, sample.image_file(folder), Grid))
            for name, folder in folders.items()
        }
        grids["image"] = lambda: Grid(image().rgb, 1)
        return Codes(
            self.shape(sample),
            lambda name: grids[name](),
            lambda window: image().over(window),
            lambda: image().working_valid() if sample.has_gaps else None,
            self.reading.normalised_bands,
        )
