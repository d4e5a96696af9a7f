"""A dataset's images, and the files that hold their codes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from pixlabel.api.stages.features import read_codes
from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Array, Box, Window
from pixlabel.core.lazy import once
from pixlabel.core.protocols import Codes
from pixlabel.core.scaling import resized_labels, working_shape
from pixlabel.datasets.records import Sample
from pixlabel.io.digests import digest_of_files
from pixlabel.io.images import OpenImage, codes_of
from pixlabel.io.reading import Reading
from pixlabel.parts.inference import Planes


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
        image = OpenImage.of(sample.image, self.reading, self.scale)
        # Or the new picture's results would be kept under the old one's name.
        if digest_of_files(sample.image) != sample.file_digest:
            raise InputError(f"{sample.image} changed during the run. Run the same command again.")
        return image

    def planes(
        self, sample: Sample, folders: Mapping[str, Path], opened: Callable[[], OpenImage] | None = None
    ) -> Planes:
        """`folders` has a folder for each name of codes. Each is read once, however many tiles ask."""
        image, shape = opened or once(lambda: self.open(sample)), self.shape(sample)

        def codes(plane: int) -> Codes:
            grids = {
                name: once(partial(read_codes, sample.image_file(folder), plane))
                for name, folder in folders.items()
            }
            aspect = image().aspect if self.reading.aspect else None
            found = codes_of(
                lambda index: image().plane(index), plane, shape, self.reading, grids, sample.slices, aspect
            )
            return found if sample.has_gaps else replace(found, valid=lambda: None)

        return Planes(codes, Box(range(sample.planes), Window.whole(shape)), sample.slices)

    def assembled(
        self, sample: Sample, tiles: Iterable[tuple[Box, Array]], image: Callable[[], OpenImage]
    ) -> Array:
        """Labels at full size, with the planes one below the other, from their tiles at the working size."""
        working = np.empty((sample.planes, *self.shape(sample)), np.uint8)
        for box, labels in tiles:
            working[box.slices()] = labels
        labels = np.concatenate([resized_labels(plane, sample.box[1:]) for plane in working])
        if sample.has_gaps:
            labels[~image().bands.valid()] = VOID
        return labels
