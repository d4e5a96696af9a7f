"""The classifier of `quick`: a small network on filters of all bands, which learns from a few strokes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from pixlabel.core.grid import VOID, Array, Window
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
STRIP = 8192  # pixels whose layers stay in the processor's cache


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
        flat = features.reshape(len(features), -1)
        strips = [self.network(flat[:, start : start + STRIP].T) for start in range(0, flat.shape[1], STRIP)]
        logits = np.concatenate(strips).reshape(*features.shape[1:], -1)
        return smoothed(logits) if self.smooths else logits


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
