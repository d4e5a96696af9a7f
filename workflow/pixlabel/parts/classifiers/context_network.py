"""The classifier of `combined`: a network at every pixel weighs the scores of the windows around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from pixlabel.core.grid import Array, Window
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.features.pixel_cues import CUE_COUNT
from pixlabel.learn.experts import fit_product
from pixlabel.parts.classifiers.context import context
from pixlabel.parts.classifiers.pixel_head import (
    HIDDEN,
    PixelHead,
    affordable,
    inputs_at,
    sample_pixels,
    sampling_rates,
)
from pixlabel.parts.classifiers.window_scores import STRIDE, WindowScores, folds_of, holding_out

FEWEST_STEPS, PIXELS_PER_STEP = 1000, 500  # small sets need few batches
FEWEST_SURROUNDINGS = 20  # examples: with fewer, surroundings only tell the training images apart
EXAMPLES_AT_ONCE = 6  # bounds memory on machines with many cores


@dataclass(frozen=True)
class ContextNetwork:
    scores: WindowScores
    reach: int
    pixels: PixelHead
    stride: ClassVar[int] = 1

    @classmethod
    def fit(
        cls,
        training: TrainingSet,
        *,
        cues: Sequence[str],
        radii: Sequence[int],
        reach: int,
        words: int,
        windows: int,
        pixel_samples: int,
        head_steps: int,
        class_balance: float,
        memory_mb: int,
        seed: int,
    ) -> Self:
        folds = WindowScores.fit_folds(
            training, cues=cues, radii=radii, words=words, windows=windows, memory_mb=memory_mb, seed=seed
        )
        reach = reach if len(training.pixels) >= FEWEST_SURROUNDINGS else 0
        inputs, labels, fold_of = held_out_pixels(training, folds, reach, pixel_samples, memory_mb, seed)
        network = fit_product(
            inputs,
            labels,
            holding_out(labels, fold_of) == 0,
            training.class_pixels.sum(axis=0),
            context=inputs.shape[1] - CUE_COUNT,
            balance=class_balance,
            hidden=HIDDEN,
            steps=min(head_steps, FEWEST_STEPS + int(training.pixels.sum()) // PIXELS_PER_STEP),
            seed=seed,
        )
        return cls(WindowScores.mean(folds), reach, PixelHead(network, STRIDE))

    def calibrated(self, examples: Sequence[Example]) -> Self:
        def coarse(_: int, example: Example) -> Array:
            return context(self.scores, self.reach, example.codes, example.window)

        return replace(self, pixels=self.pixels.calibrated(examples, coarse, blend=True))

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        features = context(self.scores, self.reach, codes, window)
        return self.pixels.log_probabilities(features, codes["image"].values, window)


def held_out_pixels(
    training: TrainingSet, folds: Sequence[WindowScores], reach: int, count: int, memory_mb: int, seed: int
) -> tuple[Array, ...]:
    """The inputs, labels and folds of random pixels.

    Each pixel's context comes from the scores that never saw it, and so is as fallible as on a new image.
    """
    length = context(folds[0], reach, training.examples[0].codes, Window(0, 0, 1, 1)).shape[2] + CUE_COUNT
    rates = sampling_rates(training.class_pixels.sum(axis=0), affordable(count, length, memory_mb))

    def sample(index: int) -> tuple[Array, ...]:
        example = training.examples[index]
        rows, columns = sample_pixels(example.labels, rates, np.random.default_rng([seed, index]))
        fold_of = folds_of(training, index, example.labels.shape[1])[columns]
        inputs = np.empty((len(rows), length), np.float32)
        for fold in np.unique(fold_of):
            features, at = context(folds[fold], reach, example.codes, example.window), fold_of == fold
            inputs[at] = inputs_at(features, STRIDE, example, rows[at], columns[at])
        return inputs, example.labels[rows, columns], fold_of

    samples = thread_map(sample, range(len(training.pixels)), at_most=EXAMPLES_AT_ONCE)
    return tuple(map(np.concatenate, zip(*samples, strict=True)))
