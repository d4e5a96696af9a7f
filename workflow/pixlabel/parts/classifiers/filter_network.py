"""The classifier of `quick`: a small network on filters of all bands, which learns from a few strokes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.lanes import LANES, load, store
from pixlabel.core.products import NO_FLOOR, multiply
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.features.band_cues import MARGIN, smoothed
from pixlabel.learn.budget import within_budget
from pixlabel.learn.network import BATCH, Network
from pixlabel.learn.pseudo_labels import pseudo_logits
from pixlabel.parts.classifiers.band_filters import BandFilters
from pixlabel.parts.classifiers.filter_samples import (
    FilterSample,
    filtering_costs,
    fit_filters,
    sample_filters,
)

if TYPE_CHECKING:
    from pixlabel.config.methods.quick import FilterNetworkSettings

MOST_PIXELS = 40_000_000  # that training filters
MOST_TEACHING = 5000  # marked pixels from which the unmarked get their classes
EPOCHS, FEWEST_STEPS = 12, 400
RUN = 4 * LANES  # pixels whose layers stay in the processor's cache


@dataclass(frozen=True)
class FilterNetwork:
    filters: BandFilters
    network: Network
    smooths: bool  # its logits: a spectrum's filters are narrow, so neighbours disagree by noise alone
    stride: ClassVar[int] = 1

    @classmethod
    def fit(cls, training: TrainingSet, settings: "FilterNetworkSettings") -> Self:
        chosen = within_budget(
            training.class_pixels, filtering_costs(training), MOST_PIXELS, seed=settings.seed
        )
        filters = fit_filters(training, chosen)
        sample = sample_filters(training, chosen, filters, settings)
        return cls(filters, fit_network(sample, training.class_count, settings.seed), not filters.shaped)

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        return self

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        region = window.grown(MARGIN * self.smooths, codes.shape)
        return self.of_features(self.filters(codes, region))[window.within(region).slices()]

    def of_features(self, features: Array) -> Array:
        """(H, W, classes) from (length, H, W) planes, whose rows are contiguous."""
        network, (_, height, width) = self.network, features.shape
        first, last = network.weights[0].T.copy(), np.vstack([network.shortcut, network.weights[1]]).T.copy()
        logits = np.empty((height, width, len(last)), np.float32)
        _fill(
            features, first, network.biases[0][:, None].repeat(RUN, axis=1), last, network.biases[1], logits
        )
        return smoothed(logits) if self.smooths else logits


@kernel
def _fill(planes: Array, first: Array, starts: Array, last: Array, last_biases: Array, logits: Array) -> None:
    """The lanes run along the pixels. The hidden layer goes below the inputs, and `last` reads both."""
    length, height, width = planes.shape
    layers, sums = np.zeros((last.shape[1], RUN), np.float32), np.empty((len(last), RUN), np.float32)
    zeros = np.zeros((1, RUN), np.float32)
    for y in range(height):
        for left in range(0, width, RUN):
            x, count = max(0, min(left, width - RUN)), min(RUN, width)  # the last run overlaps the one before
            for k in range(length):
                if count == RUN:
                    for i in range(0, RUN, LANES):
                        store(layers, (k, i), load(planes, (k, y, x + i)))
                else:
                    for i in range(count):
                        layers[k, i] = planes[k, y, i]
            multiply(first, layers[:length], starts, np.float32(0), layers[length:])
            multiply(last, layers, zeros, NO_FLOOR, sums)
            for c in range(len(last)):
                for i in range(count):
                    logits[y, np.uintp(x + i), c] = sums[c, i] + last_biases[c]


def fit_network(sample: FilterSample, class_count: int, seed: int) -> Network:
    inputs = np.vstack([sample.marked, sample.even])
    return Network.fit(
        inputs,
        np.concatenate([sample.marked_labels, _completed(sample, seed)]),
        np.ones(class_count),
        hidden=(min(max(24, 4 * class_count), 128),),
        shortcuts=inputs.shape[1],
        steps=max(FEWEST_STEPS, EPOCHS * len(inputs) // BATCH),
        weight_decay=0.5,
        seed=seed,
    )


def _completed(sample: FilterSample, seed: int) -> Array:
    """The labels of the even sample, with the likeliest class where there is none."""
    classes, unmarked = np.unique(sample.marked_labels), sample.even_labels == VOID
    if len(classes) == 1 or not unmarked.any():
        return np.where(unmarked, classes[0], sample.even_labels)
    # Each class keeps its first pixels, however few it has.
    order = np.random.default_rng(seed).permutation(len(sample.marked))
    turns = np.concatenate(
        [order[sample.marked_labels[order] == label][: MOST_TEACHING // len(classes)] for label in classes]
    )
    mean, deviation = sample.even.mean(axis=0), sample.even.std(axis=0) + 1e-6
    marked, even, patches = (
        (each - mean) / deviation for each in (sample.marked[turns], sample.even, sample.patch_means)
    )
    likeliest = classes[
        pseudo_logits(marked, sample.marked_labels[turns], even, patches, seed).argmax(axis=1)
    ]
    return np.where(unmarked, likeliest, sample.even_labels)
