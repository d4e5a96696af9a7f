"""What the survey of a dataset finds. Later steps know a dataset only through these records."""

from dataclasses import dataclass

from pixlabel.core.colours import Colour
from pixlabel.core.splits import Split
from pixlabel.io.reading import Reading


@dataclass(frozen=True)
class Sample:
    name: str  # the image's path below its folder, without the extension
    image: str  # its path, as the configuration leads to it
    image_digest: str
    labels_digest: str  # of the decoded class indices, which the survey stores as `<digest>.png`
    split: Split
    height: int
    width: int
    class_pixels: tuple[int, ...]


@dataclass(frozen=True)
class Survey:
    classes: tuple[str, ...]
    colours: tuple[Colour, ...]
    reading: Reading
    samples: tuple[Sample, ...]  # ordered by name
    notes: tuple[str, ...]  # what was left out, duplicates, mask noise, classes missing from a split
    legend: str = ""  # JSON: the mask values behind each class, for `write_labels`
