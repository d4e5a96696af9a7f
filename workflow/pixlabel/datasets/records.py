"""What the survey of a dataset finds. Later steps know a dataset only through these records."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pixlabel.config.methods.auto import Profile
from pixlabel.core.colours import Colour
from pixlabel.core.solid import is_solid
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
    frames: int = 1
    slices: int = 1
    marked_planes: int = 1  # that hold labels
    objects_digest: str = ""  # like `labels_digest`: the numbers of its objects, with `instances`

    @property
    def planes(self) -> int:
        return self.frames * self.slices

    @property
    def area(self) -> int:
        return self.planes * self.height * self.width

    @property
    def box(self) -> tuple[int, int, int]:
        return self.planes, self.height, self.width

    @property
    def content(self) -> tuple[str, str]:
        """Training sorts by this, so that neither names nor shards affect it."""
        return self.image_digest, self.labels_digest + self.objects_digest

    def image_file(self, folder: str | Path) -> Path:
        """Where a folder of intermediates holds this image's."""
        return Path(folder, f"{self.image_digest}.h5")

    def label_file(self, folder: str | Path) -> Path:
        return Path(folder, self.image_digest + self.label_suffix)

    def truth_file(self, folder: str | Path) -> Path:
        return Path(folder, f"{self.labels_digest}.png")

    def true_objects_file(self, folder: str | Path) -> Path:
        return Path(folder, f"{self.objects_digest}.png")

    def rims_file(self, folder: str | Path) -> Path:
        """Its labels as the model gave them: with the rims of objects, if it learnt those."""
        return (
            Path(folder, f"{self.image_digest}.rims{self.label_suffix}")
            if self.objects_digest
            else self.label_file(folder)
        )

    def objects_file(self, folder: str | Path) -> Path:
        return Path(folder, f"{self.image_digest}.tif")

    def rows_file(self, folder: str | Path) -> Path:
        """With a row for each of those objects."""
        return Path(folder, f"{self.image_digest}.csv")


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
    object_pixels: float = 0  # of a usual object, with `instances`

    @property
    def learnt_classes(self) -> tuple[str, ...]:
        """A model parts objects by their rims, which are a class that users never see."""
        return (*self.classes, "rims") if self.object_pixels else self.classes

    def profile(self) -> Profile:
        training = [sample for sample in self.samples if sample.split == "train"]
        labelled = sum(sum(sample.class_pixels) for sample in training)
        marked, aspect = [sample.marked_planes for sample in training], self.reading.aspect
        area = sum(sample.marked_planes * sample.height * sample.width for sample in training)
        solid = bool(aspect and is_solid(aspect, marked))
        return Profile(len(training), labelled / area, self.reading.bands or 3, solid)
