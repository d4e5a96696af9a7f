"""Bands and tokens as a U-Net takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pixlabel.core.grid import VOID, Array, Window, along_rows, cells
from pixlabel.core.protocols import Codes, TrainingSet
from pixlabel.core.scaling import scaled_truth
from pixlabel.core.threads import thread_map
from pixlabel.learn.budget import within_budget
from pixlabel.learn.network import standardisation
from pixlabel.learn.unet.layout import Scene

if TYPE_CHECKING:
    from pixlabel.config.methods.unet import UnetSettings

SAMPLED_EXAMPLES = 16


@dataclass(frozen=True)
class Standardiser:
    mean: Array
    scale: Array

    def __call__(self, values: Array) -> Array:
        centred = values - along_rows(self.mean, values)
        return np.multiply(centred, along_rows(self.scale, values), out=centred)

    def of_bands(self, bands: Array) -> Array:
        """One of a single band takes a grey picture."""
        return self(bands.mean(axis=-1, keepdims=True) if len(self.mean) < bands.shape[-1] else bands)


def bands_of(
    codes: Codes, window: Window, standardised: Standardiser, neighbours: Sequence[float] = ()
) -> Array:
    """`neighbours` are the distances, in pixels, of the slices on either side that count as further bands."""
    if not (neighbours and codes.volume):
        return standardised.of_bands(codes.bands_over(window))
    steps = [max(1, round(distance / codes.volume.aspect)) for distance in neighbours]
    slices = [codes.slice_index + step for step in (*(-step for step in reversed(steps)), 0, *steps)]
    return np.dstack(list(standardised.of_bands(codes.volume.over(slices, window))))


def standardisers(training: TrainingSet, with_tokens: bool) -> tuple[Standardiser, Standardiser | None]:
    def sample(index: int) -> tuple[Array, Array]:
        codes, window = (example := training.examples[index]).codes, example.window
        bands = codes.bands_over(window)[codes.valid_over(window)]
        tokens = codes["tokens"].over(window) if with_tokens else np.zeros((1, 1, 1))
        return bands[:: cells(len(bands), 4000)].copy(), tokens.reshape(-1, tokens.shape[2])[::3].copy()

    chosen = range(0, len(training.pixels), cells(len(training.pixels), SAMPLED_EXAMPLES))
    bands, tokens = map(np.concatenate, zip(*thread_map(sample, chosen), strict=True))
    bands = bands if np.ptp(bands, axis=1).any() else bands[:, :1]
    of_tokens = Standardiser(*standardisation(tokens, 0.5)) if with_tokens else None
    return Standardiser(*standardisation(bands)), of_tokens


def scenes_of(
    training: TrainingSet,
    bands: Standardiser,
    tokens: Standardiser | None,
    neighbours: Sequence[float],
    settings: "UnetSettings",
) -> tuple[list[Scene], int]:
    """In half precision, and the stride of their tokens."""
    stride = training.examples[0].codes["tokens"].stride if tokens else 1
    bytes_each = (
        1
        + 2 * len(bands.mean) * (1 + 2 * len(neighbours))
        + (2 * len(tokens.mean) / stride**2 if tokens else 0)
    )
    budget = settings.memory_mb * 2**20

    def scene(index: int) -> Scene:
        codes, window = (example := training.examples[index]).codes, example.window
        region = window.grown(0, codes.shape, stride)  # so that it starts on a token
        labels = np.full(region.shape, VOID, np.uint8)
        labels[window.within(region).slices()] = example.labels
        own = tokens(codes["tokens"].over(region)).astype(np.float16) if tokens else None
        return Scene(
            bands_of(codes, region, bands, neighbours).clip(-100, 100).astype(np.float16), labels, own
        )

    chosen = within_budget(training.class_pixels, training.pixels * bytes_each, budget, seed=settings.seed)
    return list(thread_map(scene, chosen.tolist())), stride


def shrunk(scene: Scene, shrink: int) -> Scene:
    if shrink == 1:
        return scene
    padding = [(0, -side % shrink) for side in scene.labels.shape]
    bands = shrunk_bands(np.pad(scene.bands, [*padding, (0, 0)], "symmetric"), shrink).astype(np.float16)
    return Scene(
        bands, scaled_truth(np.pad(scene.labels, padding, constant_values=VOID), 1 / shrink), scene.tokens
    )


def shrunk_bands(bands: Array, shrink: int) -> Array:
    if shrink == 1:
        return bands
    blocks = bands.reshape(len(bands) // shrink, shrink, -1, shrink, bands.shape[2])
    return np.asarray(blocks.mean(axis=(1, 3), dtype=np.float32))
