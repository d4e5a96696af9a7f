"""The classifier of `combined`: a network at every pixel weighs the verdicts of the windows around it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from pixlabel.grid import Array, Window
from pixlabel.parts.pixel_head import PixelHead, coarse_window
from pixlabel.parts.protocols import Codes, Example, TrainingSet
from pixlabel.parts.window_scores import STRIDE, WindowScores, folds_of

PIXELS_PER_STEP = 500  # small sets need few batches


@dataclass(frozen=True)
class ContextNetwork:
    windows: WindowScores
    pixels: PixelHead
    stride: ClassVar[int] = 1

    @classmethod
    def fit(
        cls,
        training: TrainingSet,
        *,
        cues: Sequence[str],
        radii: Sequence[int],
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

        def held_out(index: int, example: Example) -> Array:
            """Scores from models that never saw these pixels, and so are as fallible as on a new image."""
            window = cells_around(example.codes, example.window)
            fold_of = folds_of(training, index, -(-window.shape[1] // STRIDE))
            scores = {fold: folds[fold](example.codes, window) for fold in set(fold_of)}
            return np.stack([scores[fold][:, column] for column, fold in enumerate(fold_of)], axis=1)

        pixels = PixelHead.fit(
            training,
            held_out,
            STRIDE,
            samples=pixel_samples,
            steps=min(head_steps, 1000 + int(training.pixels.sum()) // PIXELS_PER_STEP),
            balance=class_balance,
            memory_mb=memory_mb,
            seed=seed,
        )
        return cls(WindowScores.mean(folds), pixels)

    def calibrated(self, examples: Sequence[Example]) -> Self:
        pixels = self.pixels.calibrated(
            examples, lambda _, example: self.context(example.codes, example.window)
        )
        return replace(self, pixels=pixels)

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        return self.pixels.log_probabilities(self.context(codes, window), codes["image"].values, window)

    def context(self, codes: Codes, window: Window) -> Array:
        return self.windows(codes, cells_around(codes, window))


def cells_around(codes: Codes, window: Window) -> Window:
    return coarse_window(window, codes["image"].values.shape, STRIDE)
