"""What the survey of a dataset finds. Later steps know a dataset only through these records."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pixlabel.config.methods.auto import Profile
from pixlabel.core.colours import Colour
from pixlabel.core.splits import Split
from pixlabel.io.reading import Familiar, Reading
from pixlabel.io.sources import Source


@dataclass(frozen=True)
class Sample:
    name: str  # the image's path below its folder, without the extension
    image: Source  # its path, as the configuration leads to it, its band files, or the array itself
    file_digest: str  # of its file, if it has one
    image_digest: str  # names its intermediates, and orders and seeds training: see `survey`
    labels_digest: str  # of the decoded class indices, which the survey stores as `<digest>.png`
    split: Split
    height: int
    width: int
    class_pixels: tuple[int, ...]
    pixel_size: float | None = None  # in metres
    has_gaps: bool = False  # pixels without data
    label_suffix: str = ".png"
    group: str = ""  # shared by images that must be held out together, if there are several
    region_digest: str = ""  # like `labels_digest`: 1 where a fold holds out a part of the image

    @property
    def area(self) -> int:
        return self.height * self.width

    @property
    def content(self) -> tuple[str, str]:
        """Training sorts by this, so that neither names nor shards affect it."""
        return self.image_digest, self.labels_digest

    def image_file(self, folder: str | Path) -> Path:
        """Where a folder of intermediates holds this image's."""
        return Path(folder, f"{self.image_digest}.h5")

    def label_file(self, folder: str | Path) -> Path:
        return Path(folder, self.image_digest + self.label_suffix)

    def truth_file(self, folder: str | Path) -> Path:
        return Path(folder, f"{self.labels_digest}.png")


class Fold(NamedTuple):
    train: tuple[Sample, ...]
    test: tuple[Sample, ...]


@dataclass(frozen=True)
class Survey:
    classes: tuple[str, ...]
    colours: tuple[Colour, ...]
    reading: Reading
    samples: tuple[Sample, ...]  # ordered by name
    notes: tuple[str, ...]  # what was left out, duplicates, mask noise, classes missing from a split
    legend: str = ""  # JSON: the mask values behind each class, for the label files
    familiar: Familiar | None = None
    folds: tuple[Fold, ...] = ()  # then all `samples` train the model

    def profile(self) -> Profile:
        training = [sample for sample in self.samples if sample.split == "train"]
        labelled = sum(sum(sample.class_pixels) for sample in training)
        return Profile(
            len(training), labelled / sum(sample.area for sample in training), self.reading.bands or 3
        )
