"""The last stage of a classifier: coarse features and pixel cues in, one score for each pixel out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.bilinear import add_interpolated
from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.core.workers import process_map
from pixlabel.features import band_cues
from pixlabel.features.pixel_cues import CUE_COUNT, PixelCues
from pixlabel.learn.budget import affordable
from pixlabel.learn.experts import LEAST_DEVIATION
from pixlabel.learn.network import Network
from pixlabel.learn.quality import quality, tally
from pixlabel.learn.sampling import sample_pixels, sampling_rates
from pixlabel.learn.temperature import likeliest_temperature
from pixlabel.parts.classifiers.pixel_layers import Source, pixel_logits

if TYPE_CHECKING:
    from pixlabel.config.methods.pixel_network import PixelNetworkSettings

HIDDEN = (64, 32)  # two layers of whole lanes, as `pixel_logits` takes them
TEMPERATURES = 0.5, 4.0
CALIBRATION_EXAMPLES, CALIBRATION_PIXELS, CALIBRATION_INPUTS = 64, 60_000, 25_000_000
BLEND_SHARES = (1.0, 0.75, 0.5, 0.25, 0.1)  # the network's
EVEN_BLEND_LEAD = 0.003  # in quality. Scribbles and training images can hardly tell the blends apart.

CoarseFeatures = Callable[[int, Example], Array]
"""From an example and its index: finite (rows, columns, length) floats over its `coarse_window`.

It is called from several threads.
"""


def coarse_window(window: Window, shape: tuple[int, ...], stride: int) -> Window:
    """The cells that interpolation needs: those of the window and one more around it, cut to the image."""
    return window.grown(stride, shape, align=stride)


@dataclass(frozen=True)
class PixelHead:
    """One network on [interpolated coarse features, pixel cues, band cues]."""

    network: Network
    stride: int  # of the coarse features

    @classmethod
    def fit(
        cls,
        training: TrainingSet,
        coarse: CoarseFeatures,
        stride: int,
        settings: "PixelNetworkSettings",
        weight_decay: float = 0.05,
    ) -> Self:
        def sample(index: int, example: Example, rows: Array, columns: Array) -> tuple[Array]:
            return (inputs_at(coarse(index, example), stride, example, rows, columns),)

        length = coarse(0, training.examples[0]).shape[2]
        labels, inputs = sampled_pixels(training, sample, length, settings)
        pixels = training.class_pixels.sum(axis=0)
        shares = pixels ** (1 - settings.class_balance) * (pixels > 0)
        class_weights = shares / np.maximum(np.bincount(labels, minlength=len(pixels)), 1)
        network = Network.fit(
            inputs,
            labels,
            class_weights,
            hidden=HIDDEN,
            shortcuts=length,
            least_deviation=LEAST_DEVIATION * (np.arange(inputs.shape[1]) < length),
            steps=settings.head_steps,
            weight_decay=weight_decay,
            seed=settings.seed,
        )
        return cls(network, stride)

    def calibrated(self, examples: Sequence[Example], coarse: CoarseFeatures, *, blend: bool = False) -> Self:
        """With the temperature that suits a sample of the examples' pixels.

        `blend` says that the coarse features begin with a log-probability for each class. The network then
        gives way to those, as far as that labels the sample better.
        """
        chosen = range(0, len(examples), 1 + len(examples) // CALIBRATION_EXAMPLES)
        pixels = min(CALIBRATION_PIXELS, CALIBRATION_INPUTS // len(self.network.weights[0]))

        def sample(index: int) -> tuple[Array, Array]:
            example = examples[index]
            labelled = np.flatnonzero(example.labels != VOID)
            count = min(len(labelled), pixels // len(chosen))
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
        temperature = likeliest_temperature(network(inputs), labels, TEMPERATURES)
        return replace(self, network=network.scaled(1 / temperature))

    def log_probabilities(self, features: Array, codes: Codes, window: Window) -> Array:
        """(H, W, classes) for a window of an image, from features over its `coarse_window`."""
        cues, bands = PixelCues.of(codes["image"].values, window), _band_cues(codes, window)
        coarse = Source.of(features, self.stride, coarse_window(window, codes.shape, self.stride), window)
        fine, wide = (
            Source.of(cues.fine, 1, cues.region, window),
            Source.of(cues.wide, 2, cues.region, window),
        )
        return pixel_logits(self.network, coarse, fine, wide, bands, window.shape)


def cue_count(codes: Codes) -> int:
    return CUE_COUNT + band_cues.band_cue_count(codes.band_count)


def _band_cues(codes: Codes, window: Window) -> Source:
    region = window.grown(band_cues.MARGIN, codes.shape)
    none = np.empty((*region.shape, 0), np.float32)
    return Source.of(
        band_cues.band_cues(codes.bands_over(region)) if codes.band_count else none, 1, region, window
    )


def sampled_pixels(
    training: TrainingSet,
    describe: Callable[[int, Example, Array, Array], tuple[Array, ...]],
    coarse_length: int,
    settings: "PixelNetworkSettings",
) -> tuple[Array, ...]:
    """The labels of random pixels, then all that `describe(index, example, rows, columns)` says of them."""
    # float32. A trial holds a copy of most, and the networks need as much again for a while.
    bytes_each = 4 * 4 * (coarse_length + cue_count(training.examples[0].codes))
    count = affordable(settings.pixel_samples, bytes_each, settings.memory_mb, "pixels")
    rates = sampling_rates(training.class_pixels.sum(axis=0), count)

    def sample(index: int) -> tuple[Array, ...]:
        example = training.examples[index]
        rows, columns = sample_pixels(example.labels, rates, np.random.default_rng([settings.seed, index]))
        return (example.labels[rows, columns], *describe(index, example, rows, columns)) if len(rows) else ()

    samples = process_map(sample, range(len(training.pixels)))
    return tuple(map(np.concatenate, zip(*filter(None, samples), strict=True)))


def inputs_at(features: Array, stride: int, example: Example, rows: Array, columns: Array) -> Array:
    """The network's inputs at pixels that are counted from the corner of the example's window."""
    codes, window = example.codes, example.window
    corner, bands = coarse_window(window, codes.shape, stride).within(window), _band_cues(codes, window)
    coarse = np.zeros((len(rows), features.shape[2]), np.float32)
    grid = np.ascontiguousarray(features, np.float32)
    add_interpolated(coarse, 0, grid, stride, rows - corner.top, columns - corner.left)
    cues = PixelCues.of(codes["image"].values, window).at(rows + window.top, columns + window.left)
    return np.hstack([coarse, cues, bands.values[rows - bands.top, columns - bands.left]])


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
