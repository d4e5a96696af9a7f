"""The head of `dinov2`: one network classifies patches, and a second brings its verdict to the pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from pixlabel.grid import VOID, Array, Window, cell_counts
from pixlabel.learn.budget import within_budget
from pixlabel.learn.network import Network, softmax
from pixlabel.parallel import thread_map
from pixlabel.parts.pixel_head import PixelHead, coarse_window
from pixlabel.parts.protocols import Codes, Example, TrainingSet

HIDDEN = (256,)
DROPOUT = 0.2
RATE = 0.003
DECAY = 0.05
DRAWS = 4  # labels that stand for a patch's mixture of classes
COMPONENTS = 32


@dataclass(frozen=True)
class PatchNetwork:
    patches: Network
    components: Array  # (width, COMPONENTS): the tokens' principal axes
    pixels: PixelHead
    stride: ClassVar[int] = 1

    @classmethod
    def fit(
        cls,
        training: TrainingSet,
        *,
        head_steps: int,
        pixel_samples: int,
        class_balance: float,
        memory_mb: int,
        seed: int,
    ) -> Self:
        tokens, labels = labelled_patches(training, memory_mb, seed)
        class_weights = np.maximum(training.class_pixels.sum(axis=0), 1) ** -class_balance
        patches = Network.fit(
            tokens,
            labels,
            class_weights,
            hidden=HIDDEN,
            shortcuts=tokens.shape[1],
            steps=head_steps,
            dropout=DROPOUT,
            learning_rate=RATE,
            weight_decay=DECAY,
            seed=seed,
        )
        components = principal_axes(tokens)
        del tokens
        pixels = PixelHead.fit(
            training,
            lambda _, example: summarise(patches, components, example.codes, example.window),
            training.examples[0].codes["tokens"].stride,
            samples=pixel_samples,
            steps=head_steps,
            balance=class_balance,
            memory_mb=memory_mb,
            seed=seed,
        )
        return cls(patches, components, pixels)

    def calibrated(self, examples: Sequence[Example]) -> Self:
        pixels = self.pixels.calibrated(
            examples, lambda _, example: self.summary(example.codes, example.window)
        )
        return replace(self, pixels=pixels)

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        return self.pixels.log_probabilities(self.summary(codes, window), codes["image"].values, window)

    def summary(self, codes: Codes, window: Window) -> Array:
        return summarise(self.patches, self.components, codes, window)


def summarise(patches: Network, components: Array, codes: Codes, window: Window) -> Array:
    grid = codes["tokens"]
    tokens = grid.over(coarse_window(window, codes["image"].values.shape, grid.stride))
    flat = tokens.reshape(-1, tokens.shape[2]).astype(np.float32)
    verdict = np.log(softmax(patches(flat)) + 1e-3)
    return np.hstack([verdict, flat @ components]).reshape(*tokens.shape[:2], -1)


def principal_axes(tokens: Array) -> Array:
    sample = tokens[:: 1 + len(tokens) // 10_000].astype(np.float32)
    sample -= sample.mean(axis=0)
    return np.ascontiguousarray(np.linalg.eigh(sample.T @ sample).eigenvectors[:, ::-1][:, :COMPONENTS])


def labelled_patches(training: TrainingSet, memory_mb: int, seed: int) -> tuple[Array, Array]:
    """The tokens of patches that hold labels, and (n, DRAWS) labels drawn evenly from each."""
    first = training.examples[0].codes["tokens"]
    cost = 2 * first.values[0, 0].nbytes / first.stride**2  # held twice while the pieces are joined

    def sample(index: int) -> tuple[Array, Array]:
        example = training.examples[index]
        grid, window = example.codes["tokens"], example.window
        present = np.flatnonzero(training.class_pixels[index]).astype(np.uint8)
        aligned = np.pad(
            example.labels,
            [(window.top % grid.stride, 0), (window.left % grid.stride, 0)],
            constant_values=VOID,
        )
        counts = cell_counts(aligned, grid.stride, present)
        labelled = counts.any(axis=2)
        running = counts[labelled].cumsum(axis=1)
        quantiles = (
            np.arange(DRAWS) + np.random.default_rng([seed, index]).random((len(running), 1))
        ) / DRAWS
        drawn = (running[:, None] <= (quantiles * running[:, -1:])[..., None]).sum(axis=2)
        return grid.over(window)[labelled], present[drawn]

    chosen = within_budget(training.class_pixels, training.pixels * cost, memory_mb * 2**20, seed=seed)
    chosen = chosen[training.class_pixels[chosen].any(axis=1)]
    tokens, labels = map(np.concatenate, zip(*thread_map(sample, chosen.tolist()), strict=True))
    return tokens, labels
