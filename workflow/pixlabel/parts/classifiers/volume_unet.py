"""The classifier of `unet` where whole runs of close slices are labelled: a U-Net in three dimensions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from pixlabel.core.grid import VOID, Array, Box, Window, cells
from pixlabel.core.protocols import Codes, Example, TrainingSet, Volume
from pixlabel.core.solid import is_solid
from pixlabel.core.threads import thread_map
from pixlabel.learn.budget import within_budget
from pixlabel.learn.unet.layout import VOLUME_PATCHES, Layout, Scene
from pixlabel.learn.unet.patches import VolumePatches
from pixlabel.learn.unet.weights import UnetWeights
from pixlabel.parts.classifiers.unet_inputs import Standardiser, standardisers
from pixlabel.parts.classifiers.unet_networks import Labeller, effort_of, labeller, learner, taught

if TYPE_CHECKING:
    from pixlabel.config.methods.unet import UnetSettings

FEWEST_STEPS, MOST_STEPS, PASSES = 100, 1750, 80  # at an effort of one; and passes over the labelled voxels
EXAMINED = 32  # slabs, for the layout
MARGIN = 2  # cells of the coarsest level. What lies further away hardly counts. Model files rely on it.
SAME_ASPECT = 1.1


@dataclass(frozen=True)
class VolumeUnet:
    weights: UnetWeights
    bands: Standardiser
    aspect: float  # how many pixels apart its slices lie. Other volumes are resampled to that.
    mirrors: bool  # whether it learnt from mirror images, and so labels the mirror image too
    stride: ClassVar[int] = 1
    block: ClassVar[tuple[int, int]] = 64, 128

    @staticmethod
    def suits(training: TrainingSet) -> bool:
        volume = training.examples[0].codes.volume
        return bool(volume and is_solid(volume.aspect, map(len, training.by_slab()[0])))

    @classmethod
    def fit(cls, training: TrainingSet, settings: "UnetSettings") -> Self:
        slabs, class_pixels = training.by_slab()
        bands, seed = standardisers(training, with_tokens=False)[0], [settings.seed]
        firsts = (training.examples[slab[0]].codes.volume for slab in slabs[:: cells(len(slabs), EXAMINED)])
        aspect = float(np.median([volume.aspect for volume in firsts if volume]))
        costs = np.array([training.pixels[slab].sum() * (1 + 2 * len(bands.mean)) for slab in slabs])
        chosen = within_budget(class_pixels, costs, settings.memory_mb * 2**20, seed=settings.seed)
        scenes = list(
            thread_map(
                lambda at: _scene([training.examples[index] for index in slabs[at]], bands, aspect), chosen
            )
        )
        coarse = int(np.clip(round(math.log2(aspect)), 0, len(VOLUME_PATCHES) - 1))
        layout = Layout.of_volumes(scenes[:: cells(len(scenes), EXAMINED)], training.class_count, coarse)
        pooling = tuple((1 if level < coarse else 2, 2, 2) for level in range(layout.levels - 1))
        pupil = learner(UnetWeights.initial(len(bands.mean), training.class_count, 0, pooling, seed))
        passes = PASSES * class_pixels.sum() / (layout.batch * layout.slices * layout.patch**2)
        steps = FEWEST_STEPS + round(effort_of(settings) * min(MOST_STEPS, passes))
        return cls(
            taught(pupil, VolumePatches(scenes, layout, 1), steps, seed, training),
            bands,
            aspect,
            layout.mirrors,
        )

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        return self

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        assert codes.volume
        return self.slab_log_probabilities(codes.volume, codes.shape, Box.flat(window, codes.slice_index))[0]

    def slab_log_probabilities(self, volume: Volume, shape: tuple[int, ...], slab: Box) -> Array:
        deep, cell, _ = np.prod(self.weights.pooling, axis=0).tolist()
        stretch = _stretch(volume, self.aspect)
        places = (np.array(slab.planes) + 0.5) * stretch - 0.5  # among our own slices
        first = max(0, int(places[0]) // deep - MARGIN) * deep
        last = (
            min(cells(int(places[-1]) + 1, deep) + MARGIN, cells(math.ceil(volume.slices * stretch), deep))
            * deep
        )
        region = slab.window.grown(MARGIN * cell, shape, cell)
        bands = self.bands.of_bands(_resampled(volume, range(first, last), stretch, region))
        padding = [(0, 0), *((0, -side % cell) for side in region.shape), (0, 0)]
        padded = np.pad(bands, padding, "symmetric")
        logits = self._labeller(padded)
        if self.mirrors:
            logits = (logits + self._labeller(padded[:, :, ::-1].copy())[:, :, ::-1]) / 2
        logits = logits[:, *slab.window.within(region).slices()]
        return _between(logits, (places - first).clip(0, len(logits) - 1)) + self.weights.unseen

    @cached_property
    def _labeller(self) -> Labeller:
        return labeller(self.weights)


def _stretch(volume: Volume, aspect: float) -> float:
    """How many slices of this aspect stand for one of the volume's."""
    ratio = volume.aspect / aspect
    return 1.0 if 1 / SAME_ASPECT < ratio < SAME_ASPECT else min(max(ratio, 1 / 8), 4)


def _resampled(volume: Volume, slices: range, stretch: float, window: Window) -> Array:
    places = (np.array(slices) + 0.5) / stretch - 0.5
    needed = range(math.floor(places[0]), math.ceil(places[-1]) + 1)
    return _between(volume.over(needed, window), places - needed.start)


def _between(slices: Array, places: Array) -> Array:
    """Interpolated linearly along the first axis."""
    below = places.astype(int)
    shares = (places - below).astype(np.float32).reshape(-1, 1, 1, 1)
    if not shares.any():
        return slices[below]
    return (1 - shares) * slices[below] + shares * slices[np.minimum(below + 1, len(slices) - 1)]


def _scene(slab: Sequence[Example], standardised: Standardiser, aspect: float) -> Scene:
    """With some unlabelled slices on either side, where the volume has them."""
    volume, window, indices = slab[0].codes.volume, slab[0].window, [each.codes.slice_index for each in slab]
    assert volume
    stretch, beyond = _stretch(volume, aspect), VOLUME_PATCHES[0][0] // 4
    first, last = max(0, indices[0] - beyond), min(volume.slices, indices[-1] + 1 + beyond)
    slices = range(int(first * stretch), math.ceil(last * stretch))
    labels = np.full((len(slices), *window.shape), VOID, np.uint8)
    for index, example in zip(indices, slab, strict=True):
        start, stop = (round(edge * stretch) - slices.start for edge in (index, index + 1))
        labels[min(start, len(labels) - 1) : max(stop, start + 1)] = example.labels
    bands = (
        standardised.of_bands(_resampled(volume, slices, stretch, window)).clip(-100, 100).astype(np.float16)
    )
    return Scene(np.moveaxis(bands, 0, 2), np.moveaxis(labels, 0, 2), None)
