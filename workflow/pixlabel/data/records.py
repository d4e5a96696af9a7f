"""What the survey of a dataset finds. Later steps know a dataset only through these records."""

from dataclasses import dataclass
from typing import Literal

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Reading:
    """How a file becomes an 8-bit RGB image. A model stores this, so new images are read like its own."""

    channels: tuple[int, ...] | None = None
    black: float = 0.0  # black and white apply to files deeper than 8 bits
    white: float | None = None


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
