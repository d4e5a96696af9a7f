"""The pixels that `quick` learns from, with their filters' values."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pixlabel.core.grid import VOID, Array, Window, cells, tiles
from pixlabel.core.protocols import Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.learn.sampling import sample_pixels, sampling_rates
from pixlabel.parts.classifiers.band_filters import BandFilters

if TYPE_CHECKING:
    from pixlabel.config.methods.quick import FilterNetworkSettings

LARGE_IMAGE = 4_000_000  # pixels, beyond which training keeps to the surroundings of sparse marks
BLOCK, SURROUNDINGS = 256, 48
PIXELS_FOR_A_MARK = 50  # that those surroundings take, roughly
COMPONENT_EXAMPLES, COMPONENT_PIXELS = 16, 20_000
PATCH, PATCHES = 16, 2000


class FilterSample(NamedTuple):
    marked: Array  # (n, length)
    marked_labels: Array
    even: Array  # spread evenly over the valid pixels
    even_labels: Array  # mostly void
    patch_means: Array


def filtering_costs(training: TrainingSet) -> Array:
    if not _is_large(training.examples[0]):
        return training.pixels
    return np.minimum(training.pixels, BLOCK**2 + PIXELS_FOR_A_MARK * training.class_pixels.sum(axis=1))


def _is_large(example: Example) -> bool:
    return math.prod(example.codes.shape) > LARGE_IMAGE


def _around_marks(example: Example) -> list[Example]:
    """A satellite scene has a few polygons among millions of pixels, and filtering those is wasted."""
    shape, marked, pieces = example.labels.shape, example.labels != VOID, []
    for block in tiles(shape, BLOCK) if _is_large(example) else ():
        if box := Window.around(marked[block.slices()]):
            pieces.append(box.grown(SURROUNDINGS, block.shape).moved(block))
    if not pieces or len(pieces) > cells(shape[0], BLOCK) * cells(shape[1], BLOCK) / 2:
        return [example]
    return [Example(example.codes, box.moved(example.window), example.labels[box.slices()]) for box in pieces]


def fit_filters(training: TrainingSet, chosen: Array) -> BandFilters:
    chosen = chosen[:: cells(len(chosen), COMPONENT_EXAMPLES)]

    def sample(index: int) -> tuple[Array, Array]:
        example = training.examples[index]
        bands, valid = example.codes.bands_over(example.window), _valid_pixels(example)
        rows, columns = np.divmod(valid[:: cells(len(valid) * len(chosen), COMPONENT_PIXELS)], bands.shape[1])
        return bands[rows, columns], bands[rows, columns] - bands[rows, np.maximum(columns - 1, 0)]

    filters = BandFilters.fit(*map(np.concatenate, zip(*thread_map(sample, chosen.tolist()), strict=True)))
    return replace(filters, deep=training.examples[0].codes.volume is not None)


def _valid_pixels(example: Example) -> Array:
    return np.flatnonzero(example.codes.valid_over(example.window) | (example.labels != VOID))


def sample_filters(
    training: TrainingSet, chosen: Array, filters: BandFilters, settings: "FilterNetworkSettings"
) -> FilterSample:
    rates = sampling_rates(training.class_pixels[chosen].sum(axis=0), settings.marked_samples)
    shares = training.pixels / training.pixels[chosen].sum()

    def sample(index: int) -> FilterSample:
        pieces, rng = _around_marks(training.examples[index]), np.random.default_rng([settings.seed, index])
        share = shares[index] / len(pieces)
        return joined(
            sample_example(piece, filters(piece.codes, piece.window), rates, share, settings, rng)
            for piece in pieces
        )

    return joined(thread_map(sample, chosen.tolist()))


def sample_example(
    example: Example,
    features: Array,
    rates: Array,
    share: float,
    settings: "FilterNetworkSettings",
    rng: np.random.Generator,
) -> FilterSample:
    """Its marks at these rates, and this share of the even sample."""
    marked, valid = sample_pixels(example.labels, rates, rng), _valid_pixels(example)
    count = math.ceil(settings.unmarked_samples * share) if len(valid) else 0
    even = np.divmod(rng.choice(valid, count), features.shape[2])
    return FilterSample(
        features[:, marked[0], marked[1]].T,
        example.labels[marked],
        features[:, even[0], even[1]].T,
        example.labels[even],
        _patch_means(features, *(along[: math.ceil(PATCHES * share)] for along in even)),
    )


def joined(samples: Iterable[FilterSample]) -> FilterSample:
    return FilterSample(*map(np.concatenate, zip(*samples, strict=True)))


def _patch_means(features: Array, rows: Array, columns: Array) -> Array:
    """(n, length), from every fourth pixel of the squares around these."""
    offsets = np.arange(2 - PATCH // 2, PATCH // 2, 4)
    down, across = (
        np.clip(along[:, None] + offsets, 0, side - 1)
        for along, side in zip((rows, columns), features.shape[1:], strict=True)
    )
    return features[:, down[:, :, None], across[:, None]].mean(axis=(2, 3)).T
