"""A U-Net's layers in PyTorch: for training, and for labelling on a GPU."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from pixlabel.core.batching import Batching
from pixlabel.core.grid import Array
from pixlabel.core.torch_setup import ONE_THREAD, placement
from pixlabel.learn.unet.forward import forward
from pixlabel.learn.unet.weights import UnetWeights


@dataclass(frozen=True)
class TorchLayers:
    mixed: Callable[[str, Tensor], Tensor]  # applies the convolution of this name, of any size

    def convolved(self, name: str, values: Tensor) -> Tensor:
        return self.mixed(name, values).relu_()

    def pooled(self, values: Tensor, factors: tuple[int, ...]) -> Tensor:
        return (functional.max_pool2d if values.ndim == 4 else functional.max_pool3d)(values, factors)

    def merged(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return (
            functional.interpolate(coarse, skip.shape[2:], mode="bilinear" if skip.ndim == 4 else "trilinear")
            + skip
        )


def convolved(values: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    convolve = functional.conv2d if values.ndim == 4 else functional.conv3d
    return convolve(values, kernel, bias, padding=[side // 2 for side in kernel.shape[2:]])


def channels_last(kernel: Array) -> Tensor:
    """The order in memory that processors' convolutions are fastest with."""
    return torch.tensor(kernel).movedim(1, -1).contiguous().movedim(-1, 1)


def as_batch(values: Array, device: torch.device, dtype: torch.dtype) -> Tensor:
    """From (n, *axes, channels)."""
    return torch.from_numpy(values).to(device, dtype).movedim(-1, 1)


def torch_labeller(weights: UnetWeights) -> Batching:
    """From (*axes, bands) and any tokens to (*axes, classes) float32 logits."""
    place = placement()
    with ONE_THREAD:
        kernels = {name: channels_last(kernel).to(*place) for name, kernel in weights.kernels.items()}
        biases = {name: torch.tensor(bias).to(*place) for name, bias in weights.biases.items()}
    layers = TorchLayers(lambda name, values: convolved(values, kernels[name], biases[name]))

    def logits(*inputs: Array) -> Array:
        with ONE_THREAD, torch.inference_mode():
            found = forward(layers, weights.pooling, *(as_batch(each, *place) for each in inputs))
            return found.movedim(1, -1).float().cpu().numpy()

    return Batching(logits)
