"""The local model of Omiya and Hotta: each small region's class, from the colours and textures around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pixlabel.core.grid import VOID, Array, Window, cell_labels, cells, mirrored_places
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.features.hsv_lbp import mirrored
from pixlabel.learn.budget import within_budget
from pixlabel.learn.intersection_svm import IntersectionSvm
from pixlabel.learn.sigmoids import Sigmoids

if TYPE_CHECKING:
    from pixlabel.config.methods.local_global import LocalSvmCalibration, LocalSvmSettings

BYTES_PER_VOTE = 6  # in training: its bin, and its column of the thermometer code
STRIP = 512  # regions whose decisions stay in the processor's cache
CALIBRATION_REGIONS = 30_000
CLASS_WEIGHT = 8  # neighbouring regions are alike, so in calibration a class counts as this many samples
SIGMOID_PULLS = (1.0, 5.0)  # of slope and intercept


@dataclass(frozen=True)
class Regions:
    """Square cells of `size` pixels, each described by the histogram of the `context` pixels around it."""

    size: int
    context: int

    def bags(self, codes: Codes, window: Window) -> Array:
        """A (rows, columns, context, context) view of the codes that each region's histogram counts."""
        bins = codes["hsv_lbp"].values
        rows, columns = map(self._pixels, window.slices(self.size), bins.shape)
        top, left = rows.min(), columns.min()
        around = bins[top : rows.max() + 1, left : columns.max() + 1]
        around = around.take(rows - top, axis=0).take(columns - left, axis=1)
        return sliding_window_view(around, (self.context, self.context))[:: self.size, :: self.size]

    def labelled(self, example: Example) -> tuple[Array, Array]:
        """The bags and classes of the regions that hold a labelled pixel."""
        labels = cell_labels(example.labels, self.size)
        bags = self.bags(example.codes, example.window)[labels != VOID]
        return bags.reshape(-1, self.context**2), labels[labels != VOID]

    def _pixels(self, span: slice, length: int) -> Array:
        """Along one axis, the pixels that a span of regions sees. Borders are mirrored."""
        start = span.start * self.size - (self.context - self.size) // 2
        return mirrored_places(
            start + np.arange((span.stop - span.start - 1) * self.size + self.context), length
        )


@dataclass(frozen=True)
class LocalSvm:
    regions: Regions
    sizes: Array  # (classes,): the training regions of each. The SVM knows those that have any.
    svm: IntersectionSvm
    sigmoids: Sigmoids
    offsets: Array  # (known classes,): added to their log-posteriors

    @property
    def stride(self) -> int:
        return self.regions.size

    @property
    def known(self) -> Array:
        return np.flatnonzero(self.sizes)

    @classmethod
    def fit(cls, training: TrainingSet, settings: "LocalSvmSettings") -> Self:
        regions = Regions(settings.region_size, settings.histogram_size)
        # Scribbles and void leave fewer labelled regions than the area holds.
        most_regions = np.minimum(training.pixels / regions.size**2, training.class_pixels.sum(axis=1))
        memory = most_regions * regions.context**2 * BYTES_PER_VOTE
        chosen = within_budget(training.class_pixels, memory, settings.memory_mb * 2**20, seed=settings.seed)
        bags = _bags_by_class(regions, training, chosen, settings.mirror_regions)
        sizes = np.array([len(class_bags) for class_bags in bags])
        known = np.flatnonzero(sizes)
        costs = settings.local_c * (sizes[known].mean() / sizes[known]) ** settings.local_class_balance
        svm = IntersectionSvm.fit(
            [bags[index] for index in known], costs, epochs=settings.local_epochs, seed=settings.seed
        )
        return cls(regions, sizes, svm, Sigmoids.usual(len(known)), np.zeros(len(known), np.float32))

    def calibrated(self, examples: Sequence[Example], settings: "LocalSvmCalibration") -> Self:
        def sample(index: int) -> tuple[Array, Array]:
            bags, labels = self.regions.labelled(examples[index])
            picked = np.random.default_rng(index).permutation(len(bags))
            picked = picked[: cells(CALIBRATION_REGIONS, len(examples))]
            return self.svm.decisions(bags[picked]), labels[picked]

        decisions, labels = map(np.concatenate, zip(*thread_map(sample, range(len(examples))), strict=True))
        members = labels[:, None] == self.known
        weights = members * (CLASS_WEIGHT / np.maximum(members.sum(axis=0), CLASS_WEIGHT))
        offsets = -settings.local_rarity_boost * np.log(self.sizes[self.known], dtype=np.float32)
        return replace(self, sigmoids=Sigmoids.fit(decisions, weights, SIGMOID_PULLS), offsets=offsets)

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        bags = self.regions.bags(codes, window)
        rows, columns = bags.shape[:2]
        scores = np.full((rows, columns, len(self.sizes)), -np.inf, np.float32)
        step = cells(STRIP, columns)
        for top in range(0, rows, step):
            strip = bags[top : top + step].copy().reshape(-1, self.regions.context**2)
            posteriors = self.sigmoids.log_posteriors(self.svm.decisions(strip)) + self.offsets
            scores[top : top + step, :, self.known] = posteriors.reshape(-1, columns, len(self.offsets))
        return scores


def _bags_by_class(regions: Regions, training: TrainingSet, chosen: Array, mirror: bool) -> list[Array]:
    def gather(index: int) -> list[Array]:
        bags, labels = regions.labelled(training.examples[index])
        if mirror:  # neighbours share most of their pixels, so nearly every pixel is seen both ways
            bags[1::2] = mirrored(bags[1::2])
        return [bags[labels == label] for label in range(training.class_count)]

    return [np.concatenate(pieces) for pieces in zip(*thread_map(gather, chosen.tolist()), strict=True)]
