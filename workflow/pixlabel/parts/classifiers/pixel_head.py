"""The last stage of a classifier: coarse features and pixel cues in, one score for each pixel out."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.protocols import Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.features.bilinear import add_interpolated
from pixlabel.features.pixel_cues import CUE_COUNT, PixelCues
from pixlabel.learn.network import Network, sharpness
from pixlabel.learn.quality import quality, tally

log = logging.getLogger(__name__)

HIDDEN = (64, 32)
BORDER_BOOST = 2.0  # how much likelier a pixel beside another class is to be sampled
STRIP = 2048  # pixels whose layers stay in the processor's cache
CALIBRATION_EXAMPLES, CALIBRATION_PIXELS = 64, 60_000
BLEND_SHARES = (1.0, 0.75, 0.5, 0.25, 0.1)  # the network's
EVEN_BLEND_LEAD = 0.003  # in quality. Scribbles and training images can hardly tell the blends apart.

CoarseFeatures = Callable[[int, Example], Array]
"""From an example and its index: finite (rows, columns, length) floats over its `coarse_window`.

It is called from several threads, at most once for each example.
"""


def coarse_window(window: Window, shape: tuple[int, ...], stride: int) -> Window:
    """The cells that interpolation needs: those of the window and one more around it, cut to the image."""
    return window.grown(stride, shape, align=stride)


@dataclass(frozen=True)
class PixelHead:
    """One network on [interpolated coarse features, pixel cues].

    Its first layer and its shortcut are linear, so labelling applies their coarse halves on the grid and
    interpolates the sums. The cost for each pixel does not depend on the number of coarse features.
    """

    network: Network
    stride: int  # of the coarse features

    @classmethod
    def fit(
        cls,
        training: TrainingSet,
        coarse: CoarseFeatures,
        stride: int,
        *,
        samples: int,
        steps: int,
        balance: float,
        memory_mb: int,
        seed: int,
        weight_decay: float = 0.05,
    ) -> Self:
        """Train on about `samples` pixels, for `steps` batches. A class weighs frequency^−`balance`."""
        first = coarse(0, training.examples[0])
        length = first.shape[2]
        pixels = training.class_pixels.sum(axis=0)
        shares = pixels ** (1 - balance) * (pixels > 0)
        rates = sampling_rates(pixels, affordable(samples, length + CUE_COUNT, memory_mb))

        def sample(index: int) -> tuple[Array, Array]:
            example = training.examples[index]
            rows, columns = sample_pixels(example.labels, rates, np.random.default_rng([seed, index]))
            if not len(rows):
                return np.empty((0, length + CUE_COUNT), np.float32), np.empty(0, np.uint8)
            features = coarse(index, example) if index else first
            return inputs_at(features, stride, example, rows, columns), example.labels[rows, columns]

        inputs, labels = map(
            np.concatenate, zip(*thread_map(sample, range(len(training.pixels))), strict=True)
        )
        class_weights = shares / np.maximum(np.bincount(labels, minlength=len(pixels)), 1)
        network = Network.fit(
            inputs,
            labels,
            class_weights,
            hidden=HIDDEN,
            shortcuts=length,
            steps=steps,
            weight_decay=weight_decay,
            seed=seed,
        )
        return cls(network, stride)

    def calibrated(self, examples: Sequence[Example], coarse: CoarseFeatures, *, blend: bool = False) -> Self:
        """With the temperature that suits a sample of the examples' pixels.

        `blend` says that the coarse features begin with a log-probability for each class. The network then
        gives way to those, as far as that labels the sample better.
        """
        chosen = range(0, len(examples), 1 + len(examples) // CALIBRATION_EXAMPLES)

        def sample(index: int) -> tuple[Array, Array]:
            example = examples[index]
            labelled = np.flatnonzero(example.labels != VOID)
            count = min(len(labelled), CALIBRATION_PIXELS // len(chosen))
            picked = np.random.default_rng(index).choice(labelled, count, replace=False)
            rows, columns = np.divmod(picked, example.labels.shape[1])
            inputs = inputs_at(coarse(index, example), self.stride, example, rows, columns)
            return inputs, example.labels[rows, columns]

        if not chosen:
            return self
        inputs, labels = map(np.concatenate, zip(*thread_map(sample, chosen), strict=True))
        if not len(labels):
            return self
        network = best_blend(self.network, inputs, labels) if blend else self.network
        return replace(self, network=network.scaled(sharpness(network(inputs), labels)))

    def log_probabilities(self, features: Array, image: Array, window: Window) -> Array:
        """(H, W, classes) for a window of the whole `image`, from features over its `coarse_window`."""
        network, length = self.network, features.shape[2]
        flat = features.reshape(-1, length).astype(np.float32, copy=False)
        coarse_sums = (flat @ network.weights[0][:length] + network.biases[0]).reshape(
            *features.shape[:2], -1
        )
        coarse_logits = (flat @ network.shortcut).reshape(*features.shape[:2], -1)
        corner = coarse_window(window, image.shape, self.stride)
        cues = PixelCues.of(image, window)
        height, width = window.shape
        logits = np.empty((height * width, coarse_logits.shape[2]), np.float32)
        for start in range(0, len(logits), STRIP):
            rows, columns = np.divmod(np.arange(start, min(start + STRIP, len(logits))), width)
            rows, columns = rows + window.top, columns + window.left
            on_grid = self.stride, rows - corner.top, columns - corner.left
            sums = cues.at(rows, columns) @ network.weights[0][length:]
            add_interpolated(sums, 0, coarse_sums, *on_grid)
            strip = network.activations_from(sums)[-1]
            add_interpolated(strip, 0, coarse_logits, *on_grid)
            logits[start : start + STRIP] = strip
        return logits.reshape(height, width, -1)


def inputs_at(features: Array, stride: int, example: Example, rows: Array, columns: Array) -> Array:
    """The network's inputs at pixels that are counted from the corner of the example's window."""
    image, window = example.codes["image"].values, example.window
    rows, columns = rows + window.top, columns + window.left
    corner = coarse_window(window, image.shape, stride)
    inputs = np.zeros((len(rows), features.shape[2] + CUE_COUNT), np.float32)
    grid = np.ascontiguousarray(features, np.float32)
    add_interpolated(inputs, 0, grid, stride, rows - corner.top, columns - corner.left)
    inputs[:, -CUE_COUNT:] = PixelCues.of(image, window).at(rows, columns)
    return inputs


def best_blend(network: Network, inputs: Array, labels: Array) -> Network:
    """Pixel cues are decisive in microscopy. In a few photographs, they mostly identify the photograph."""
    # A sample cannot show the harm to classes that it lacks, so it must then make a stronger case.
    lead = EVEN_BLEND_LEAD * (np.isfinite(network.biases[-1]).sum() / len(np.unique(labels))) ** 2

    def blended(share: float) -> Network:
        own = network.scaled(share)
        return replace(
            own, shortcut=own.shortcut + (1 - share) * np.eye(*own.shortcut.shape, dtype=np.float32)
        )

    def merit(share: float) -> float:
        predicted = blended(share)(inputs).argmax(axis=1)
        return quality(tally(labels, predicted)) + lead * (share == 0.5)

    return blended(max(BLEND_SHARES, key=merit))


def affordable(samples: int, length: int, memory_mb: int) -> int:
    most = max(1, memory_mb * 2**20 // (2 * 4 * length))  # float32, held twice while the pieces are joined
    if most < samples:
        log.warning("To stay within its memory budget, training samples %d pixels, not %d.", most, samples)
    return min(most, samples)


def sampling_rates(class_pixels: Array, samples: int) -> Array:
    """For each label, the share of its pixels to take. Classes get samples by the root of their size."""
    roots = np.sqrt(class_pixels)
    rates = np.zeros(VOID + 1, np.float32)
    rates[: len(roots)] = np.maximum(samples * roots / roots.sum(), 32) / np.maximum(class_pixels, 1)
    return rates


def sample_pixels(labels: Array, rates: Array, rng: np.random.Generator) -> tuple[Array, ...]:
    """Rows and columns of random labelled pixels, with more of those that lie near another class."""
    near = np.ones((5, 5), np.uint8)
    # Void is the largest label, and after adding one it is the smallest, so it makes no border.
    on_border = cv2.dilate(labels + np.uint8(1), near) - np.uint8(1) != cv2.erode(labels, near)
    chance = rates[labels]
    chance[on_border] *= BORDER_BOOST
    return np.nonzero(rng.random(labels.shape, np.float32) < chance)
