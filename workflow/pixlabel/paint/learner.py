"""`quick`, fitted anew after each stroke. Only the tiles that a stroke touched are sampled again."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pixlabel.config.methods.quick import FilterNetworkSettings
from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.protocols import Example
from pixlabel.core.threads import thread_map
from pixlabel.learn.confidence import Confidence, expected_tally
from pixlabel.learn.network import softmax
from pixlabel.learn.sampling import sampling_rates
from pixlabel.paint.canvas import TILE, Sheet, Tile
from pixlabel.paint.features import TileFeatures
from pixlabel.paint.strokes import as_labels
from pixlabel.parts.classifiers.filter_network import FilterNetwork, fit_network
from pixlabel.parts.classifiers.filter_samples import LARGE_IMAGE, FilterSample, joined, sample_example

# As many pixels as the network gets through in its fewest steps.
SETTINGS = FilterNetworkSettings(marked_samples=3000, unmarked_samples=5500)
SUGGESTED = 600  # pixels at which a model's labels count like strokes
PROBED_APART = 11  # pixels, in the tile by which an image is judged


class _Sampled(NamedTuple):
    strokes: Array | None
    share: float
    sample: FilterSample


class Learner:
    def __init__(self, features: TileFeatures) -> None:
        self._features = features
        self._classifier: FilterNetwork | None = None
        self._samples: dict[Tile, _Sampled] = {}
        self._shapes: dict[str, tuple[int, int]] = {}
        self._probes: dict[str, Array] = {}

    @property
    def has_learnt(self) -> bool:
        return self._classifier is not None

    def learn(self, strokes: Mapping[Tile, Array], class_count: int) -> None:
        tiles = sorted({near for tile in strokes for near in self._teaching(tile)})
        areas = np.array([math.prod(tile.window.shape) for tile in tiles])
        shares = dict(zip(tiles, (areas / areas.sum()).tolist(), strict=True))
        sampled = thread_map(lambda tile: self._sample(tile, strokes.get(tile), shares[tile]), tiles)
        self._samples = dict(zip(tiles, sampled, strict=True))
        parts = [_share_of(self._samples[tile], shares[tile]) for tile in tiles]
        sample = _thinned(joined(parts)) if parts else None
        if sample is None or len(np.unique(sample.marked_labels)) < 2:
            self._classifier = None
        else:
            filters, network = self._features.filters, fit_network(sample, class_count, SETTINGS.seed)
            self._classifier = FilterNetwork(filters, network, not filters.shaped)

    def predict(self, tile: Tile) -> Array:
        """Class numbers, with 0 where there is nothing to go by."""
        codes, window, features, suggested = self._features(tile)
        if classifier := self._classifier:
            labels = classifier.of_features(features).argmax(axis=2).astype(np.uint8)
            return np.where(codes.valid_over(window), labels + np.uint8(1), np.uint8(0))
        return np.zeros(window.shape, np.uint8) if suggested is None else suggested + np.uint8(1)

    def doubt(self, image: str) -> float:
        """The error to expect, as in `areas.csv`, judged by the middle of the image."""
        if image not in self._probes:
            geometry = self._features.image(image).geometry
            top, left = ((side - TILE) // 2 for side in geometry.shape)
            window = Window(top, left, top + TILE, left + TILE).overlap(geometry.box.window)
            found = self._features(Tile(image, geometry.stack.slices // 2, window), keep=False)
            apart = (slice(None, None, PROBED_APART),) * 2
            self._probes[image] = found.features[:, *apart][:, found.codes.valid_over(found.window)[apart]].T
        probe, classifier = self._probes[image], self._classifier
        chances = (
            softmax(classifier.network(probe)) if classifier else probe[:, self._features.filters.length :]
        )
        return Confidence().expected_error(expected_tally(chances)) if chances.size else 0.0

    def _teaching(self, tile: Tile) -> list[Tile]:
        """As in `quick`: a painted plane teaches whole, unless it is large."""
        if tile.image not in self._shapes:
            self._shapes[tile.image] = self._features.image(tile.image).geometry.shape
        shape = self._shapes[tile.image]
        return [tile] if math.prod(shape) > LARGE_IMAGE else Sheet(*tile[:2], Window.whole(shape)).tiles()

    def _sample(self, tile: Tile, strokes: Array | None, share: float) -> _Sampled:
        known = self._samples.get(tile)
        if known and known.strokes is strokes and known.share >= share:
            return known
        codes, window, features, suggested = self._features(tile)
        rng = np.random.default_rng([SETTINGS.seed, tile.plane, *tile.window])
        labels = np.full(window.shape, VOID, np.uint8) if strokes is None else as_labels(strokes)
        if suggested is not None:
            chosen = rng.random(window.shape, np.float32) < _rates(suggested, SUGGESTED)[suggested]
            labels = np.where(chosen & (labels == VOID), suggested, labels)
        rates = _rates(labels, SETTINGS.marked_samples)
        example = Example(codes, window, labels)
        return _Sampled(strokes, share, sample_example(example, features, rates, share, SETTINGS, rng))


def _rates(labels: Array, samples: int) -> Array:
    counts = np.bincount(labels[labels != VOID])
    return sampling_rates(counts, samples) if len(counts) else np.zeros(VOID + 1, np.float32)


def _share_of(sampled: _Sampled, share: float) -> FilterSample:
    """A tile's share shrinks as other planes are painted. Its even sample is in random order."""
    marked, marked_labels, *evenly = sampled.sample
    return FilterSample(
        marked, marked_labels, *(each[: math.ceil(len(each) * share / sampled.share)] for each in evenly)
    )


def _thinned(sample: FilterSample) -> FilterSample:
    labels = sample.marked_labels
    kept = (
        np.random.default_rng(SETTINGS.seed).random(len(labels))
        < _rates(labels, SETTINGS.marked_samples)[labels]
    )
    return sample._replace(marked=sample.marked[kept], marked_labels=labels[kept])
