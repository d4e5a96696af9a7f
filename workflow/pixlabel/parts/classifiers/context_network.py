"""The classifier of `combined`: a network at every pixel weighs the scores of the windows around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from pixlabel.core.grid import Array, Window
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.learn.experts import fit_product
from pixlabel.parts.classifiers.context import context
from pixlabel.parts.classifiers.pixel_head import HIDDEN, PixelHead, cue_count, inputs_at, sampled_pixels
from pixlabel.parts.classifiers.window_scores import FOLDS, STRIDE, WindowScores, folds_of, holding_out

if TYPE_CHECKING:
    from pixlabel.config.methods.combined import ContextNetworkSettings

FEWEST_STEPS, PIXELS_PER_STEP = 1000, 500  # small sets need few batches
FEWEST_SURROUNDINGS = 20  # examples: with fewer, surroundings only tell the training images apart


@dataclass(frozen=True)
class ContextNetwork:
    scores: WindowScores
    reach: int
    pixels: PixelHead
    blends: bool = True  # whether calibration may give way to the windows, which flatter training images
    stride: ClassVar[int] = 1

    @classmethod
    def fit(cls, training: TrainingSet, settings: "ContextNetworkSettings") -> Self:
        folds = WindowScores.fit_folds(training, settings)
        few_images = len(training.pixels) < FEWEST_SURROUNDINGS
        reach = 0 if few_images else settings.context_reach
        labels, inputs, fold_of = held_out_pixels(training, folds, reach, settings)
        held_out = holding_out(labels, fold_of)
        # A fold that lacks classes could not tell the trial's networks apart.
        richest = max(range(FOLDS), key=lambda fold: len(np.unique(labels[held_out == fold])))
        network, by_pixels = fit_product(
            inputs,
            labels,
            held_out == richest,
            training.class_pixels.sum(axis=0),
            context=inputs.shape[1] - cue_count(training.examples[0].codes),
            balance=settings.class_balance,
            hidden=HIDDEN,
            steps=min(settings.head_steps, FEWEST_STEPS + int(training.pixels.sum()) // PIXELS_PER_STEP),
            seed=settings.seed,
            few_images=few_images,
        )
        return cls(WindowScores.mean(folds), reach, PixelHead(network, STRIDE), not by_pixels)

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        def coarse(_: int, example: Example) -> Array:
            return context(self.scores, self.reach, example.codes, example.window)

        return replace(self, pixels=self.pixels.calibrated(examples, coarse, blend=self.blends))

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        features = context(self.scores, self.reach, codes, window)
        return self.pixels.log_probabilities(features, codes, window)


def held_out_pixels(
    training: TrainingSet, folds: Sequence[WindowScores], reach: int, settings: "ContextNetworkSettings"
) -> tuple[Array, ...]:
    """The labels, inputs and folds of random pixels.

    Each pixel's context comes from the scores that never saw it, and so is as fallible as on a new image.
    """
    length = context(folds[0], reach, training.examples[0].codes, Window(0, 0, 1, 1)).shape[2]

    def describe(index: int, example: Example, rows: Array, columns: Array) -> tuple[Array, Array]:
        fold_of = folds_of(training, index, example.labels.shape[1])[columns]
        inputs = np.empty((len(rows), length + cue_count(example.codes)), np.float32)
        for fold in np.unique(fold_of):
            features, at = context(folds[fold], reach, example.codes, example.window), fold_of == fold
            inputs[at] = inputs_at(features, STRIDE, example, rows[at], columns[at])
        return inputs, fold_of

    return sampled_pixels(training, describe, length, settings)
