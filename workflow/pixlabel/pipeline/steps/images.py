"""A dataset's images as jobs see them, and the per-image files that jobs make of them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Grid
from pixlabel.core.scaling import scaled_image, working_shape
from pixlabel.core.workload import map_images
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.io.digests import file_digest
from pixlabel.io.images import read_image
from pixlabel.io.label_files import is_intact
from pixlabel.io.reading import Reading
from pixlabel.pipeline import manifest

VOCABULARY_IMAGES = 2000


@dataclass(frozen=True)
class Images:
    samples: list[Sample]
    reading: Reading
    scale: float

    @classmethod
    def of(cls, argument: Mapping[str, Any]) -> Self:
        samples = manifest.read_samples(argument["shards"])
        return cls(samples, manifest.as_reading(argument["reading"]), argument["scale"])

    def for_vocabulary(self) -> Self:
        """The first by their hashes: a random choice, which each shard can make for itself."""
        return replace(self, samples=self.samples[:VOCABULARY_IMAGES])

    def read(self, sample: Sample) -> Array:
        image = read_image(sample.image, self.reading)
        # Or the new picture's results would be kept under the old one's name.
        if file_digest(sample.image) != sample.image_digest:
            raise InputError(f"{sample.image} changed during the run. Run the same command again.")
        return scaled_image(image, self.scale)

    def shape(self, sample: Sample) -> tuple[int, int]:
        return working_shape((sample.height, sample.width), self.scale)

    def code(self, pools: Mapping[str, str], sample: Sample, name: str) -> Grid:
        if name == "image":
            return Grid(self.read(sample), 1)
        grid: Grid = storage.load(pooled(pools[name], sample), Grid)
        return grid

    def write_each(self, pool: str, write: Callable[[Sample, Path], None], suffix: str = ".h5") -> list[Path]:
        """A file for each image, named by its content, so that one that is there already is right."""
        paths = {pooled(pool, sample, suffix): sample for sample in self.samples}
        missing = [sample for path, sample in paths.items() if not _whole(path)]
        list(map_images(lambda sample: write(sample, pooled(pool, sample, suffix)), missing, area))
        return list(paths)


@dataclass(frozen=True)
class StoredCodes(Mapping[str, Grid]):
    """One image's codes, which are read when they are asked for."""

    names: tuple[str, ...]
    read: Callable[[str], Grid]

    def __getitem__(self, name: str) -> Grid:
        return self.read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def pooled(pool: str, sample: Sample, suffix: str = ".h5") -> Path:
    return Path(pool, sample.image_digest + suffix)


def area(sample: Sample) -> int:
    return sample.height * sample.width


def _whole(path: Path) -> bool:
    if path.suffix == ".png":
        return is_intact(path)
    try:
        storage.opened(path).close()  # HDF5 compares the file's length with its header
    except OSError:
        return False
    return True
