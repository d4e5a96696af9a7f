"""What U-Nets of planes and of volumes ask of PyTorch, which loads only then."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pixlabel.core.extras import require_extra
from pixlabel.core.grid import Array
from pixlabel.core.protocols import TrainingSet
from pixlabel.learn.unet.patches import Patches
from pixlabel.learn.unet.weights import UnetWeights

if TYPE_CHECKING:
    from pixlabel.config.methods.unet import UnetSettings
    from pixlabel.learn.unet.descent import Learner

GPU_EFFORT = 10

Labelling = Callable[[Array, Array | None], Array]
"""From bands and tokens to finite logits."""


def effort_of(settings: "UnetSettings") -> float:
    from pixlabel.core.torch_setup import fastest

    return settings.effort or (GPU_EFFORT if fastest()[0].type == "cuda" else 1)


def learner(start: UnetWeights) -> "Learner":
    require_extra("unet", "The method unet")
    from pixlabel.core.torch_setup import ONE_THREAD
    from pixlabel.learn.unet.descent import Learner

    with ONE_THREAD:
        return Learner(start, "unet with tokens" if start.takes_tokens else "unet")


def taught(
    pupil: "Learner", patches: Patches, steps: int, seed: list[int], training: TrainingSet
) -> UnetWeights:
    from pixlabel.learn.unet.descent import Batch

    def batch(step: int) -> Batch:
        return Batch(*patches.batch(np.random.default_rng([*seed, steps, step]), step / steps))

    weights = pupil.descend(batch, steps, training.checkpoints)
    weights.biases["classes"][training.class_pixels.sum(axis=0) == 0] = -np.inf
    return weights


def labeller(weights: UnetWeights) -> Labelling:
    require_extra("unet", "The method unet")
    from pixlabel.learn.unet.layers import Labeller

    # Interpolation would turn an infinity into NaN.
    finite = weights.biases | {"classes": np.nan_to_num(weights.biases["classes"], neginf=0)}
    return Labeller(replace(weights, biases=finite))
