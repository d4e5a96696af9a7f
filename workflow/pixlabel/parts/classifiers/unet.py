"""The classifier of `unet`: a small U-Net on all bands, and on DINOv2's tokens if it is given them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import cv2
import numpy as np

from pixlabel.core.grid import Array, Window, along_rows, cells, in_groups_of_bands
from pixlabel.core.protocols import Codes, Example, TrainingSet, Volume
from pixlabel.learn.unet.layout import BATCH_PIXELS, Layout
from pixlabel.learn.unet.patches import Patches, tokens_at
from pixlabel.learn.unet.weights import UnetWeights
from pixlabel.parts.classifiers.unet_inputs import (
    Standardiser,
    bands_of,
    scenes_of,
    shrunk,
    shrunk_bands,
    standardisers,
)
from pixlabel.parts.classifiers.unet_networks import Labeller, effort_of, labeller, learner, taught
from pixlabel.parts.classifiers.volume_unet import VolumeUnet

if TYPE_CHECKING:
    from pixlabel.config.methods.unet import UnetSettings

FEWEST_STEPS, MOST_STEPS, PASSES = 100, 3500, 80  # at an effort of one; and passes over the labelled pixels
CLOSE_SLICES = 2  # pixels
EXAMINED = 32  # examples, for the layout
MARGIN = 64  # in the network's pixels. What lies further away hardly counts. Model files rely on it.


@dataclass(frozen=True)
class Unet:
    weights: UnetWeights
    bands: Standardiser  # of one band, for grey pictures
    tokens: Standardiser | None
    shrink: int
    neighbours: tuple[float, ...] = ()  # in a volume: how many pixels away the slices lie that it also sees
    stride: ClassVar[int] = 1

    @classmethod
    def fit(cls, training: TrainingSet, settings: "UnetSettings") -> "Unet | VolumeUnet":
        if VolumeUnet.suits(training) and not settings.tokens:
            return VolumeUnet.fit(training, settings)
        return Course(training, settings).teach(training)

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        return self

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        cell = self.shrink * 2 ** len(self.weights.pooling)
        region = window.grown(MARGIN * self.shrink, codes.shape, cell)
        padding = [*((0, -side % cell) for side in region.shape), (0, 0)]
        image = shrunk_bands(
            np.pad(bands_of(codes, region, self.bands, self.neighbours), padding, "symmetric"), self.shrink
        )
        tokens = []
        if self.tokens:
            grid, way = codes["tokens"], np.array([[1, 0, region.left], [0, 1, region.top]])
            shape = tuple(self.shrink * side for side in image.shape[:2])
            tokens.append(self.tokens(tokens_at(grid.values, grid.stride, way, shape, cell)))
        logits = self._labeller(image, *tokens)
        if self.shrink > 1:
            logits = in_groups_of_bands(
                lambda some: cv2.resize(some, None, fx=self.shrink, fy=self.shrink), logits, 4
            )
        return (logits + along_rows(self.weights.unseen, logits))[window.within(region).slices()]

    @cached_property
    def _labeller(self) -> Labeller:
        return labeller(self.weights)


class Course:
    """The training of one U-Net. It can start on a part of the examples, be judged, and go on with all."""

    def __init__(self, training: TrainingSet, settings: "UnetSettings") -> None:
        self._settings, self._seed = settings, [settings.seed, settings.tokens]
        self._bands, self._tokens = bands, tokens = standardisers(training, settings.tokens)
        examined = training.only(np.arange(0, len(training.pixels), cells(len(training.pixels), EXAMINED)))
        self._neighbours = _neighbours(training.examples[0].codes.volume)
        layout = Layout.of(scenes_of(examined, bands, None, (), settings)[0], training.class_count)
        self._layout = layout = replace(layout, slices=1 + 2 * len(self._neighbours))
        passes = PASSES * training.class_pixels.sum() / layout.shrink**2 / BATCH_PIXELS
        pooling, width = ((2, 2),) * (layout.levels - 1), len(tokens.mean) if tokens else 0
        start = UnetWeights.initial(
            len(bands.mean) * layout.slices, training.class_count, width, pooling, self._seed
        )
        self._learner = learner(start)
        self._steps = effort_of(settings) * min(MOST_STEPS, passes)

    def teach(self, training: TrainingSet, share: float = 1) -> Unet:
        """For this share of the effort."""
        shrink, steps = self._layout.shrink, FEWEST_STEPS + round(share * self._steps)
        scenes, stride = scenes_of(training, self._bands, self._tokens, self._neighbours, self._settings)
        patches = Patches([shrunk(scene, shrink) for scene in scenes], self._layout, stride / shrink)

        return Unet(
            taught(self._learner, patches, steps, self._seed, training),
            self._bands,
            self._tokens,
            shrink,
            self._neighbours,
        )


def _neighbours(volume: Volume | None) -> tuple[float, ...]:
    """The next slice on either side, and a further one where slices lie close."""
    if not volume:
        return ()
    return (volume.aspect, 3 * volume.aspect) if volume.aspect <= CLOSE_SLICES else (volume.aspect,)
