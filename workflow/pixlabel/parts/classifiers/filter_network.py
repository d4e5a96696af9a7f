"""The classifier of `quick`: a small network on filters of all bands, which learns from a few strokes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from pixlabel.core.grid import VOID, Array, Window, cells
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.features.band_cues import MARGIN, smoothed
from pixlabel.learn.budget import within_budget
from pixlabel.learn.network import BATCH, Network
from pixlabel.learn.pseudo_labels import pseudo_logits
from pixlabel.learn.sampling import sample_pixels, sampling_rates
from pixlabel.parts.classifiers.band_filters import BandFilters

if TYPE_CHECKING:
    from pixlabel.config.methods.quick import FilterNetworkSettings

MOST_PIXELS = 40_000_000  # that training filters
COMPONENT_EXAMPLES, COMPONENT_PIXELS = 16, 20_000
PATCH, PATCHES = 16, 2000
MOST_TEACHING = 5000  # marked pixels from which the unmarked get their classes
EPOCHS, FEWEST_STEPS = 12, 400
STRIP = 8192  # pixels whose layers stay in the processor's cache


class _Sample(NamedTuple):
    marked: Array  # (n, length)
    marked_labels: Array
    even: Array  # spread evenly over the valid pixels
    even_labels: Array  # mostly void
    patch_means: Array


@dataclass(frozen=True)
class FilterNetwork:
    filters: BandFilters
    network: Network
    smooths: bool  # its logits: a spectrum's filters are narrow, so neighbours disagree by noise alone
    stride: ClassVar[int] = 1

    @classmethod
    def fit(cls, training: TrainingSet, settings: "FilterNetworkSettings") -> Self:
        chosen = within_budget(training.class_pixels, training.pixels, MOST_PIXELS, seed=settings.seed)
        filters = _fit_filters(training, chosen[:: cells(len(chosen), COMPONENT_EXAMPLES)])
        sample = _sample(training, chosen, filters, settings)
        inputs = np.vstack([sample.marked, sample.even])
        labels = np.concatenate([sample.marked_labels, _completed(sample, settings.seed)])
        network = Network.fit(
            inputs,
            labels,
            np.ones(training.class_count),
            hidden=(min(max(24, 4 * training.class_count), 128),),
            shortcuts=filters.length,
            steps=max(FEWEST_STEPS, EPOCHS * len(inputs) // BATCH),
            weight_decay=0.5,
            seed=settings.seed,
        )
        return cls(filters, network, smooths=not filters.shaped)

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        return self

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        if not self.smooths:
            return self._logits(codes, window)
        region = window.grown(MARGIN, codes.shape)
        return smoothed(self._logits(codes, region))[window.within(region).slices()]

    def _logits(self, codes: Codes, window: Window) -> Array:
        features = self.filters(codes, window).reshape(self.filters.length, -1)
        strips = [
            self.network(features[:, start : start + STRIP].T) for start in range(0, features.shape[1], STRIP)
        ]
        return np.concatenate(strips).reshape(*window.shape, -1)


def _fit_filters(training: TrainingSet, chosen: Array) -> BandFilters:
    def sample(index: int) -> tuple[Array, Array]:
        example = training.examples[index]
        bands, valid = example.codes.bands_over(example.window), _valid_pixels(example)
        rows, columns = np.divmod(valid[:: cells(len(valid) * len(chosen), COMPONENT_PIXELS)], bands.shape[1])
        return bands[rows, columns], bands[rows, columns] - bands[rows, np.maximum(columns - 1, 0)]

    return BandFilters.fit(*map(np.concatenate, zip(*thread_map(sample, chosen.tolist()), strict=True)))


def _valid_pixels(example: Example) -> Array:
    return np.flatnonzero(example.codes.valid_over(example.window) | (example.labels != VOID))


def _sample(
    training: TrainingSet, chosen: Array, filters: BandFilters, settings: "FilterNetworkSettings"
) -> _Sample:
    rates = sampling_rates(training.class_pixels[chosen].sum(axis=0), settings.marked_samples)
    shares = training.pixels / training.pixels[chosen].sum()

    def sample(index: int) -> _Sample:
        example, rng = training.examples[index], np.random.default_rng([settings.seed, index])
        features = filters(example.codes, example.window)
        marked = sample_pixels(example.labels, rates, rng)
        valid = _valid_pixels(example)
        even = np.divmod(
            rng.choice(valid, math.ceil(settings.unmarked_samples * shares[index])), features.shape[2]
        )
        patches = _patch_means(features, *(along[: math.ceil(PATCHES * shares[index])] for along in even))
        return _Sample(
            features[:, marked[0], marked[1]].T,
            example.labels[marked],
            features[:, even[0], even[1]].T,
            example.labels[even],
            patches,
        )

    return _Sample(*map(np.concatenate, zip(*thread_map(sample, chosen.tolist()), strict=True)))


def _patch_means(features: Array, rows: Array, columns: Array) -> Array:
    """(n, length), from every fourth pixel of the squares around these."""
    offsets = np.arange(2 - PATCH // 2, PATCH // 2, 4)
    down, across = (
        np.clip(along[:, None] + offsets, 0, side - 1)
        for along, side in zip((rows, columns), features.shape[1:], strict=True)
    )
    return features[:, down[:, :, None], across[:, None]].mean(axis=(2, 3)).T


def _completed(sample: _Sample, seed: int) -> Array:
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
