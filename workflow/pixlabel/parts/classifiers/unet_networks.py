"""Training and running the U-Nets of planes and of volumes. PyTorch loads only to train, or for a GPU."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pixlabel.core.devices import current_device, once_for_each_device
from pixlabel.core.extras import require_extra
from pixlabel.core.grid import Array
from pixlabel.core.protocols import TrainingSet
from pixlabel.learn.unet.cpu_layers import CpuLayers
from pixlabel.learn.unet.patches import Patches
from pixlabel.learn.unet.weights import UnetWeights

if TYPE_CHECKING:
    from pixlabel.config.methods.unet import UnetSettings
    from pixlabel.learn.unet.descent import Learner

GPU_EFFORT = 10

Labeller = Callable[..., Array]
"""From bands, and tokens if it takes them, to finite logits."""


def effort_of(settings: "UnetSettings") -> float:
    return settings.effort or (GPU_EFFORT if current_device() == "cuda" else 1)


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


def labeller(weights: UnetWeights) -> Labeller:
    """On whichever device is current when it is called."""
    # Interpolation would turn an infinity into NaN.
    biases = weights.biases | {"classes": np.nan_to_num(weights.biases["classes"], neginf=0)}

    def make(device: str) -> Labeller:
        if device == "cpu":
            return CpuLayers(replace(weights, biases=biases))
        from pixlabel.learn.unet.torch_layers import torch_labeller

        return torch_labeller(replace(weights, biases=biases))

    current = once_for_each_device(make)
    return lambda *inputs: current()(*inputs)
