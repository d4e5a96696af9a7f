"""The image-level prior: which classes the whole image seems to hold, and where such classes lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.grid import VOID, Array, Grid
from pixlabel.core.protocols import Codes, ScoredExample, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.core.workers import process_map
from pixlabel.learn.budget import within_budget
from pixlabel.learn.fisher import Windows, fisher_vectors
from pixlabel.learn.fusion import fusion_weights
from pixlabel.learn.position import COLUMNS, ROWS, layout, position_evidence
from pixlabel.learn.presence import Presence

if TYPE_CHECKING:
    from pixlabel.config.methods.fisher_codes import FisherSettings
    from pixlabel.config.methods.scene import SceneCalibration

BANDS = np.array([[1 / 6, 0.5], [0.5, 0.5], [5 / 6, 0.5]])  # their centres, as shares of the image's sides
CELLS_READ = 20_000  # at most about this many of an image's codes
MOST_IMAGES = 4000  # the kernel matrix grows with their square
USUAL_WEIGHTS = np.array([0.8, 0.6])  # of presence and position
FEWEST_IMAGES = 10  # below which only validation images can switch the prior on
PULL = 1.0  # of the usual weights, against one validation image: a few images give noisy weights
CALIBRATION_EXAMPLES, CALIBRATION_SCORES = 200, 1_000_000


@dataclass(frozen=True)
class ScenePrior:
    cues: tuple[str, ...]  # names of codes
    words: int
    centre: Array  # (length,): the mean of the training images' vectors
    presence: Presence
    position: Array  # (ROWS, COLUMNS, classes)
    weights: Array  # of presence and position

    @classmethod
    def fit(cls, training: TrainingSet, settings: "FisherSettings") -> Self:
        cues, words, budget = tuple(settings.encoders()), settings.fisher_words, settings.memory_mb * 2**20

        def summarise(index: int) -> tuple[Array, Array]:
            example = training.examples[index]
            return scene_vector(example.codes, cues, words), layout(example.labels, training.class_count)

        # Vectors and layouts are each held in a few forms at once.
        cost = max(4 * sum(array.nbytes for array in summarise(0)), budget / MOST_IMAGES)
        chosen = within_budget(
            training.class_pixels, np.full(len(training.pixels), cost), budget, seed=settings.seed
        )
        vectors, layouts = map(np.array, zip(*process_map(summarise, chosen.tolist()), strict=True))
        centre = vectors.mean(axis=0)
        presence = Presence.fit(direction(vectors - centre), layouts.sum(axis=(1, 2)) > 0)
        weights = USUAL_WEIGHTS * (len(chosen) >= FEWEST_IMAGES)
        return cls(cues, words, centre, presence, position_evidence(layouts), weights)

    def calibrated(self, examples: Sequence[ScoredExample], settings: "SceneCalibration") -> Self:
        wanted = np.array([settings.scene_presence, settings.scene_position])
        chosen = range(0, len(examples), 1 + len(examples) // CALIBRATION_EXAMPLES)

        def sample(index: int) -> tuple[Array, ...]:
            return self.sample(
                examples[index], CALIBRATION_SCORES // len(chosen) // self.position.shape[2], index
            )

        samples = [found for found in thread_map(sample, chosen) if len(found[0])]
        if not samples:
            return replace(self, weights=self.weights * wanted)
        scores, evidence, labels = map(np.concatenate, zip(*samples, strict=True))
        weights = fusion_weights(
            scores, evidence * wanted, labels, self.weights * wanted, PULL / len(samples)
        )
        return replace(self, weights=weights)

    def log_prior(self, codes: Codes) -> Array:
        return (self.evidence(codes) @ self.weights).astype(np.float32)

    def evidence(self, codes: Codes) -> Array:
        """(ROWS, COLUMNS, classes, 2): of presence and of position."""
        presence = self.presence.evidence(direction(scene_vector(codes, self.cues, self.words) - self.centre))
        return np.stack(np.broadcast_arrays(presence, self.position), axis=3)

    def sample(self, example: ScoredExample, count: int, seed: int) -> tuple[Array, ...]:
        """The scores, evidence and labels of random pixels whose class the classifier knows."""
        labelled = np.flatnonzero(example.labels != VOID)
        picked = np.random.default_rng(seed).choice(labelled, min(count, len(labelled)), replace=False)
        rows, columns = np.divmod(picked, example.labels.shape[1])
        labels = example.labels[rows, columns]
        rows, columns = rows + example.window.top, columns + example.window.left
        scored, (height, width) = example.scores, example.codes.shape
        scores = scored.values[
            (rows - scored.window.top) // scored.stride, (columns - scored.window.left) // scored.stride
        ]
        evidence = self.evidence(example.codes)[rows * ROWS // height, columns * COLUMNS // width]
        known = np.isfinite(scores[np.arange(len(labels)), labels])
        margins = np.maximum(scores - scores.max(axis=1, keepdims=True), -20)
        return margins[known], evidence[known], labels[known]


def scene_vector(codes: Codes, cues: Sequence[str], words: int) -> Array:
    """The Fisher vectors of three overlapping level bands, for each cue."""
    height, width = codes.shape

    def bands(grid: Grid) -> Array:
        skip = 1 + int(np.sqrt(height * width / CELLS_READ)) // grid.stride
        return fisher_vectors(
            Windows.of(grid, BANDS * (height, width), (height / 3, 10.0 * width), skip), words
        )

    return np.concatenate([bands(codes[cue]).ravel() for cue in cues])


def direction(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-3)
