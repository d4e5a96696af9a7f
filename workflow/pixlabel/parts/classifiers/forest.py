"""The peer that comparisons include: filters and a random forest, as in ilastik and Trainable Weka.

scikit-image computes the features and scikit-learn grows the trees, which are kept as plain arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.threads import thread_map

if TYPE_CHECKING:
    from pixlabel.config.methods.scikit_image import ForestSettings

LARGEST_SIGMA = 16
REFERENCE_AREA = 320 * 213
MOST_PIXELS = 300_000


def basic_features(image: Array) -> Array:
    from skimage.feature import multiscale_basic_features

    return multiscale_basic_features(image, sigma_min=1, sigma_max=LARGEST_SIGMA, channel_axis=2, workers=1)


def grow_forest(features: Array, labels: Array, trees: int, seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(trees, min_samples_leaf=3, random_state=seed).fit(features, labels)


@dataclass(frozen=True)
class Tree:
    children: Array  # (nodes, 2); -1 at a leaf
    feature: Array
    threshold: Array
    shares: Array  # (nodes, classes), in 255ths

    @classmethod
    def of(cls, tree: Any, seen: Array, class_count: int) -> Self:
        shares = np.zeros((tree.node_count, class_count), np.uint8)
        shares[:, seen] = np.rint(255 * tree.value[:, 0])
        children = np.stack([tree.children_left, tree.children_right], axis=1).astype(np.int32)
        return cls(children, tree.feature.astype(np.int32), np.ascontiguousarray(tree.threshold), shares)


@dataclass(frozen=True)
class Forest:
    trees: tuple[Tree, ...]
    stride: ClassVar[int] = 1

    @classmethod
    def fit(cls, training: TrainingSet, settings: "ForestSettings") -> Self:
        density = min(settings.pixels_per_image / REFERENCE_AREA, MOST_PIXELS / training.pixels.sum())

        def sample(index: int) -> tuple[Array, Array]:
            example = training.examples[index]
            rows, columns = np.nonzero(example.labels != VOID)
            count = max(1, round(density * example.labels.size))
            chosen = np.random.default_rng([settings.seed, index]).permutation(len(rows))[:count]
            at = rows[chosen], columns[chosen]
            return _features(example.codes, example.window)[at], example.labels[at]

        samples = thread_map(sample, range(len(training.examples)))
        features, labels = map(np.concatenate, zip(*samples, strict=True))
        forest = grow_forest(features, labels, settings.trees, settings.seed)
        return cls(tuple(Tree.of(tree.tree_, forest.classes_, training.class_count) for tree in forest))

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        return self

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        features = _features(codes, window).reshape(window.shape[0] * window.shape[1], -1)
        votes = np.zeros((len(features), self.trees[0].shares.shape[1]), np.float32)
        for tree in self.trees:
            _vote(features, tree.children, tree.feature, tree.threshold, tree.shares, votes)
        seen = np.any([tree.shares.any(axis=0) for tree in self.trees], axis=0)
        return np.where(seen, np.log1p(votes), np.float32(-np.inf)).reshape(*window.shape, -1)


def _features(codes: Codes, window: Window) -> Array:
    image = codes["image"]
    padded = window.grown(4 * LARGEST_SIGMA + 2, image.values.shape)
    pixels = image.over(padded)
    # scikit-image's gradients need two pixels each way.
    pixels = np.pad(pixels, [(0, int(side == 1)) for side in pixels.shape], "edge")
    return np.ascontiguousarray(basic_features(pixels)[window.within(padded).slices()], np.float32)


@kernel
def _vote(
    features: Array, children: Array, feature: Array, threshold: Array, shares: Array, votes: Array
) -> None:
    for pixel in range(len(features)):
        node = 0
        while children[node, 0] >= 0:
            node = children[node, int(features[pixel, feature[node]] > threshold[node])]
        for channel in range(shares.shape[1]):
            votes[pixel, channel] += shares[node, channel]
