"""The classifier of `unet`: a small U-Net on all bands, and on DINOv2's tokens if it is given them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import cv2
import numpy as np

from pixlabel.core.extras import require_extra
from pixlabel.core.grid import VOID, Array, Window, cells, in_groups_of_bands
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.scaling import scaled_truth
from pixlabel.core.threads import thread_map
from pixlabel.learn.budget import within_budget
from pixlabel.learn.network import standardisation
from pixlabel.learn.unet.layout import BATCH_PIXELS, Layout, Scene
from pixlabel.learn.unet.patches import Patches, tokens_at
from pixlabel.learn.unet.weights import UnetWeights

if TYPE_CHECKING:
    from pixlabel.config.methods.unet import UnetSettings
    from pixlabel.learn.unet.layers import Labeller

FEWEST_STEPS, MOST_STEPS, PASSES = 100, 3500, 80  # at an effort of one; and passes over the labelled pixels
GPU_EFFORT = 10
SAMPLED_EXAMPLES = 16
MARGIN = 64  # in the network's pixels. What lies further away hardly counts. Model files rely on it.


@dataclass(frozen=True)
class Standardiser:
    mean: Array
    scale: Array

    def __call__(self, values: Array) -> Array:
        return (values - self.mean) * self.scale


@dataclass(frozen=True)
class Unet:
    weights: UnetWeights
    bands: Standardiser  # of one band, for grey pictures
    tokens: Standardiser | None
    shrink: int
    stride: ClassVar[int] = 1

    @classmethod
    def fit(cls, training: TrainingSet, settings: "UnetSettings") -> Self:
        require_extra("unet", "unet")
        from pixlabel.learn.unet.descent import Batch, descend

        bands, tokens = _standardisers(training, settings.tokens)
        scenes, stride = _scenes(training, bands, tokens, settings)
        layout = Layout.of(scenes, training.class_count)
        scenes = [_shrunk(scene, layout.shrink) for scene in scenes]
        patches = Patches(scenes, layout, stride / layout.shrink)
        effort = settings.effort or usual_effort()
        labelled = sum(np.count_nonzero(scene.labels != VOID) for scene in scenes)
        steps = FEWEST_STEPS + round(effort * min(MOST_STEPS, PASSES * labelled / BATCH_PIXELS))
        seed = [settings.seed, settings.tokens]
        pooling, width = ((2, 2),) * (layout.levels - 1), len(tokens.mean) if tokens else 0
        weights = descend(
            UnetWeights.initial(len(bands.mean), training.class_count, width, pooling, seed),
            lambda step: Batch(*patches.batch(np.random.default_rng([*seed, step + 1]), step / steps)),
            steps,
            training.checkpoints,
            "unet with tokens" if tokens else "unet",
        )
        weights.biases["classes"][training.class_pixels.sum(axis=0) == 0] = -np.inf
        return cls(weights, bands, tokens, layout.shrink)

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        return self

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        cell = self.shrink * 2 ** len(self.weights.pooling)
        region = window.grown(MARGIN * self.shrink, codes.shape, cell)
        padding = [*((0, -side % cell) for side in region.shape), (0, 0)]
        image = _shrunk_bands(np.pad(_bands(codes, region, self.bands), padding, "symmetric"), self.shrink)
        tokens = None
        if self.tokens:
            grid, way = codes["tokens"], np.array([[1, 0, region.left], [0, 1, region.top]])
            shape = tuple(self.shrink * side for side in image.shape[:2])
            tokens = self.tokens(tokens_at(grid.values, grid.stride, way, shape, cell))
        logits = self._labeller(image, tokens)
        if self.shrink > 1:
            logits = in_groups_of_bands(
                lambda some: cv2.resize(some, None, fx=self.shrink, fy=self.shrink), logits, 4
            )
        return logits[window.within(region).slices()] + self._unseen

    @cached_property
    def _unseen(self) -> Array:
        return np.where(np.isinf(self.weights.biases["classes"]), -np.inf, 0).astype(np.float32)

    @cached_property
    def _labeller(self) -> "Labeller":
        require_extra("unet", "unet")
        from pixlabel.learn.unet.layers import Labeller

        # Interpolation would turn an infinity into NaN.
        finite = self.weights.biases | {"classes": np.nan_to_num(self.weights.biases["classes"], neginf=0)}
        return Labeller(replace(self.weights, biases=finite))


def usual_effort() -> float:
    require_extra("unet", "unet")
    from pixlabel.core.torch_setup import fastest

    return GPU_EFFORT if fastest()[0].type == "cuda" else 1


def _bands(codes: Codes, window: Window, standardised: Standardiser) -> Array:
    bands = codes.bands_over(window)
    return standardised(
        bands.mean(axis=2, keepdims=True) if len(standardised.mean) < bands.shape[2] else bands
    )


def _standardisers(training: TrainingSet, with_tokens: bool) -> tuple[Standardiser, Standardiser | None]:
    def sample(index: int) -> tuple[Array, Array]:
        codes, window = (example := training.examples[index]).codes, example.window
        bands = codes.bands_over(window)[codes.valid_over(window)]
        tokens = codes["tokens"].over(window) if with_tokens else np.zeros((1, 1, 1))
        return bands[:: cells(len(bands), 4000)].copy(), tokens.reshape(-1, tokens.shape[2])[::3].copy()

    chosen = range(0, len(training.pixels), cells(len(training.pixels), SAMPLED_EXAMPLES))
    bands, tokens = map(np.concatenate, zip(*thread_map(sample, chosen), strict=True))
    bands = bands if np.ptp(bands, axis=1).any() else bands[:, :1]
    return Standardiser(*standardisation(bands)), Standardiser(
        *standardisation(tokens, 0.5)
    ) if with_tokens else None


def _scenes(
    training: TrainingSet, bands: Standardiser, tokens: Standardiser | None, settings: "UnetSettings"
) -> tuple[list[Scene], int]:
    """In half precision, and the stride of their tokens."""
    stride = training.examples[0].codes["tokens"].stride if tokens else 1
    bytes_each = 1 + 2 * len(bands.mean) + (2 * len(tokens.mean) / stride**2 if tokens else 0)
    budget = settings.memory_mb * 2**20

    def scene(index: int) -> Scene:
        codes, window = (example := training.examples[index]).codes, example.window
        region = window.grown(0, codes.shape, stride)  # so that it starts on a token
        labels = np.full(region.shape, VOID, np.uint8)
        labels[window.within(region).slices()] = example.labels
        own = tokens(codes["tokens"].over(region)).astype(np.float16) if tokens else None
        return Scene(_bands(codes, region, bands).clip(-100, 100).astype(np.float16), labels, own)

    chosen = within_budget(training.class_pixels, training.pixels * bytes_each, budget, seed=settings.seed)
    return list(thread_map(scene, chosen.tolist())), stride


def _shrunk(scene: Scene, shrink: int) -> Scene:
    if shrink == 1:
        return scene
    padding = [(0, -side % shrink) for side in scene.labels.shape]
    bands = _shrunk_bands(np.pad(scene.bands, [*padding, (0, 0)], "symmetric"), shrink).astype(np.float16)
    return Scene(
        bands, scaled_truth(np.pad(scene.labels, padding, constant_values=VOID), 1 / shrink), scene.tokens
    )


def _shrunk_bands(bands: Array, shrink: int) -> Array:
    if shrink == 1:
        return bands
    blocks = bands.reshape(len(bands) // shrink, shrink, -1, shrink, bands.shape[2])
    return np.asarray(blocks.mean(axis=(1, 3), dtype=np.float32))
