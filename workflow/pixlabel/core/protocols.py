"""What each kind of part must do.

A part is a frozen dataclass that holds all that it needs to label, and nothing else. Its fields are arrays,
numbers, strings, tuples of these, or other such dataclasses, so `storage` can write any part to HDF5.
`settings` is the typed group of keys that `config/methods/` gives the part, or None.
Descriptors get an (H, W, 3) uint8 RGB view, of any size from 1×1. `Codes` also gives all bands at full depth.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from pixlabel.core.grid import Array, Box, Grid, Scores, Window
from pixlabel.core.lazy import Lazy


@dataclass(frozen=True)
class Volume:
    """The slices among which a plane lies."""

    slices: int
    aspect: float  # how many pixels apart they lie
    bands: Callable[[int, Window], Array]  # of a slice, like `Codes.bands_over`

    def mirrored(self, index: int) -> int:
        """Beyond its ends, a volume goes on as its mirror image."""
        turn = index % max(2 * self.slices - 2, 1)
        return min(turn, 2 * self.slices - 2 - turn) if self.slices > 1 else 0

    def over(self, slices: Iterable[int], window: Window) -> Array:
        """(slices, height, width, bands)."""
        wanted = list(map(self.mirrored, slices))
        read = {index: self.bands(index, window) for index in set(wanted)}
        return np.stack([read[index] for index in wanted])


@dataclass(frozen=True)
class Codes:
    """One whole plane, as its encoders gave it, by the names in `Part.inputs`. "image" is always there.

    Each is read when a part first asks for it, so a part that needs no pixels decodes no image.
    """

    shape: tuple[int, ...]  # height and width
    read: Callable[[str], Grid]
    bands: Callable[[Window], Array] | None = None  # (height, width, bands) float32, from about 0 to 1
    valid: Callable[[], Array | None] = lambda: None  # (height, width) bool, or None if all pixels are
    band_count: int = 0  # 0 for a picture, of which "image" holds everything
    volume: Volume | None = None  # for a model that learns from volumes
    slice_index: int = 0

    @classmethod
    def of(cls, grids: Mapping[str, Grid]) -> Self:
        return cls(grids["image"].values.shape[:2], grids.__getitem__)

    def valid_over(self, window: Window) -> Array:
        valid = self.valid()
        return np.ones(window.shape, bool) if valid is None else valid[window.slices()]

    def bands_over(self, window: Window) -> Array:
        if self.bands and self.band_count:
            return self.bands(window)
        return self["image"].over(window) * np.float32(1 / 255)

    def __getitem__(self, name: str) -> Grid:
        return self.read(name)


@dataclass(frozen=True)
class Example:
    """A labelled window of an image. A small image is one example, a large one is several."""

    codes: Codes
    window: Window
    labels: Array  # of the window: uint8 class indices, or VOID


@dataclass(frozen=True)
class ScoredExample(Example):
    """An example, with what the parts before this one made of its window."""

    scores: Scores


class Checkpoints(Protocol):
    """Where a long fit keeps its state, to go on after a kill."""

    def load(self, name: str) -> dict[str, Array] | None: ...

    def save(self, name: str, arrays: dict[str, Array]) -> None: ...


class NoCheckpoints:
    def load(self, name: str) -> None:
        return None

    def save(self, name: str, arrays: dict[str, Array]) -> None:
        pass


@dataclass(frozen=True)
class TrainingSet:
    examples: Sequence[Example]  # read from disk on each access: take what is needed, and let go
    class_pixels: Array  # (examples, classes): labelled pixels. A class may have none at all.
    pixels: Array  # (examples,): the area of each window
    groups: Sequence[str] = ()  # examples of one image or `group` share theirs. Left out: each has its own.
    checkpoints: Checkpoints = field(default_factory=NoCheckpoints)
    slabs: Sequence[int] = ()  # in volumes: examples share one if they are a window of slices near each other

    def only(self, chosen: Array) -> "TrainingSet":
        return TrainingSet(
            Lazy(len(chosen), lambda index: self.examples[chosen[index]]),
            self.class_pixels[chosen],
            self.pixels[chosen],
            [self.groups[index] for index in chosen] if self.groups else (),
            self.checkpoints,
            [self.slabs[index] for index in chosen] if self.slabs else (),
        )

    def by_slab(self) -> tuple[list[list[int]], Array]:
        """Each slab's examples, and its (slabs, classes) labelled pixels."""
        members = [list(run) for _, run in groupby(range(len(self.slabs)), self.slabs.__getitem__)]
        return members, np.array([self.class_pixels[each].sum(axis=0) for each in members])

    @property
    def class_count(self) -> int:
        return int(self.class_pixels.shape[1])


class Descriptor(Protocol):
    """Describes every cell of an image. One that has keys is built by its classmethod `of(settings)`."""

    @property
    def stride(self) -> int: ...

    @property
    def margin(self) -> int:
        """How many pixels beyond a cell affect it. Tiles overlap by this much."""

    def __call__(self, image: Array) -> Array:
        """(⌈H / stride⌉, ⌈W / stride⌉, …). With a vocabulary, the last axis is the descriptor's."""


class Encoder(Descriptor, Protocol):
    """Descriptors with a vocabulary that was learnt from them."""

    @classmethod
    def fit(cls, descriptors: Sequence[Descriptor], samples: Sequence[Array], settings: Any) -> Self:
        """`samples[i]` is (n, …, length): `descriptors[i]` at random cells, alike for equal strides."""


class Classifier(Protocol):
    @property
    def stride(self) -> int: ...

    @classmethod
    def fit(cls, training: TrainingSet, settings: Any) -> "Classifier": ...

    def calibrated(self, examples: Sequence[Example], settings: Any) -> Self:
        """Adjusted to the validation images or, where there are none, to the training images."""

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        """A new (rows, columns, classes) float32 array, up to a constant for each cell.

        The window starts on a multiple of the stride. A cell's values do not depend on the window.
        A class that training never saw gets -inf.
        """


@runtime_checkable
class VolumeClassifier(Protocol):
    """A classifier that would waste its work on one slice at a time."""

    @property
    def block(self) -> tuple[int, int]:
        """The slices and the side that it takes at once. Both are powers of two."""

    def slab_log_probabilities(self, volume: Volume, shape: tuple[int, ...], slab: Box) -> Array:
        """As `log_probabilities`, with the slices first."""


class Prior(Protocol):
    """What the image as a whole says about its classes."""

    @classmethod
    def fit(cls, training: TrainingSet, settings: Any) -> Self:
        """Each example is a whole image."""

    def calibrated(self, examples: Sequence[ScoredExample], settings: Any) -> Self:
        """Weighted against the classifier's scores, which hold all classes. `examples` may be empty."""

    def log_prior(self, codes: Codes) -> Array:
        """Finite (rows, columns, classes) float32. It is stretched over the image and added to the scores."""


class Consistency(Protocol):
    """Lets neighbours agree."""

    @classmethod
    def fit(cls, examples: Sequence[ScoredExample], settings: Any) -> Self:
        """From the validation images or, where there are none, from the training images."""

    def __call__(self, scores: Scores, codes: Codes) -> Scores:
        """For the same window. Tiles overlap by `CONSISTENCY_MARGIN`."""


CONSISTENCY_MARGIN = 60
