"""The classifier of `combined`: a network at every pixel weighs the scores of the windows around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from pixlabel.features.pixel_cues import CUE_COUNT
from pixlabel.grid import Array, Window
from pixlabel.learn.network import Network
from pixlabel.parallel import thread_map
from pixlabel.parts.context import context
from pixlabel.parts.pixel_head import (
    HIDDEN,
    CoarseFeatures,
    PixelHead,
    affordable,
    coarse_window,
    inputs_at,
    sample_pixels,
    sampling_rates,
)
from pixlabel.parts.protocols import Codes, Example, TrainingSet
from pixlabel.parts.window_scores import STRIDE, WindowScores, folds_of

WEIGHT_DECAY = 1.0  # strong, or the network learns to recognise the training images
FEWEST_STEPS, PIXELS_PER_STEP = 1000, 500  # small sets need few batches
FEWEST_SURROUNDINGS = 20  # examples: with fewer, surroundings only tell the training images apart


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

        def held_out(index: int, example: Example) -> Array:
            """From models that never saw these pixels, and so are as fallible as on a new image."""
            _, across = coarse_window(example.window, example.codes["image"].values.shape, STRIDE).slices(
                STRIDE
            )
            fold_of = folds_of(training, index, across.stop - across.start)
            seen_by = {
                fold: context(folds[fold], reach, example.codes, example.window) for fold in set(fold_of)
            }
            return np.stack([seen_by[fold][:, column] for column, fold in enumerate(fold_of)], axis=1)

        steps = min(head_steps, FEWEST_STEPS + int(training.pixels.sum()) // PIXELS_PER_STEP)
        pixels = decaying_head(training, held_out, pixel_samples, steps, class_balance, memory_mb, seed)
        return cls(WindowScores.mean(folds), reach, pixels)

    def calibrated(self, examples: Sequence[Example]) -> Self:
        pixels = self.pixels.calibrated(
            examples,
            lambda _, example: context(self.scores, self.reach, example.codes, example.window),
            blend=True,
        )
        return replace(self, pixels=pixels)

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        features = context(self.scores, self.reach, codes, window)
        return self.pixels.log_probabilities(features, codes["image"].values, window)


def decaying_head(
    training: TrainingSet,
    coarse: CoarseFeatures,
    samples: int,
    steps: int,
    balance: float,
    memory_mb: int,
    seed: int,
) -> PixelHead:
    """As `PixelHead.fit`, with `WEIGHT_DECAY`."""
    length = coarse(0, training.examples[0]).shape[2]
    pixels = training.class_pixels.sum(axis=0)
    rates = sampling_rates(pixels, affordable(samples, length + CUE_COUNT, memory_mb))

    def sample(index: int) -> tuple[Array, Array]:
        example = training.examples[index]
        rows, columns = sample_pixels(example.labels, rates, np.random.default_rng([seed, index]))
        return inputs_at(coarse(index, example), STRIDE, example, rows, columns), example.labels[
            rows, columns
        ]

    inputs, labels = map(np.concatenate, zip(*thread_map(sample, range(len(training.pixels))), strict=True))
    weights = (
        pixels ** (1 - balance) * (pixels > 0) / np.maximum(np.bincount(labels, minlength=len(pixels)), 1)
    )
    network = Network.fit(
        inputs,
        labels,
        weights,
        hidden=HIDDEN,
        shortcuts=length,
        steps=steps,
        seed=seed,
        weight_decay=WEIGHT_DECAY,
    )
    return PixelHead(network, STRIDE)
