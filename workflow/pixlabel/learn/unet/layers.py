"""The way through a U-Net, written once for training and labelling."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from pixlabel.core.grid import Array
from pixlabel.core.torch_setup import ONE_THREAD, fastest
from pixlabel.learn.unet.weights import UnetWeights

Layer = Callable[[str, Tensor], Tensor]
"""Applies the convolution of this name."""


def forward(layer: Layer, pooling: Sequence[tuple[int, ...]], image: Tensor, tokens: Tensor | None) -> Tensor:
    """Logits. Skips are added, not joined, which halves the cost of the way up."""
    pool, mode = (
        (functional.max_pool2d, "bilinear") if image.ndim == 4 else (functional.max_pool3d, "trilinear")
    )

    def block(level: int, values: Tensor) -> Tensor:
        return layer(f"deep{level}", layer(f"down{level}", values).relu_()).relu_()

    skips = [block(0, image)]
    for level, factors in enumerate(pooling, start=1):
        skips.append(block(level, pool(skips[-1], factors)))
    values = skips.pop() if tokens is None else skips.pop() + layer("tokens", tokens)
    for level in range(len(pooling), 0, -1):
        narrowed = layer(f"narrow{level}", values)
        enlarged = functional.interpolate(narrowed, skips[-1].shape[2:], mode=mode)
        values = layer(f"up{level}", enlarged + skips.pop()).relu_()
    return layer("classes", values)


def convolved(values: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    convolve = functional.conv2d if values.ndim == 4 else functional.conv3d
    return convolve(values, kernel, bias, padding=[side // 2 for side in kernel.shape[2:]])


def channels_last(kernel: Array) -> Tensor:
    """The order in memory that processors' convolutions are fastest with."""
    return torch.tensor(kernel).movedim(1, -1).contiguous().movedim(-1, 1)


def as_batch(values: Array, device: torch.device, dtype: torch.dtype) -> Tensor:
    """From (n, *axes, channels)."""
    return torch.from_numpy(values).to(device, dtype).movedim(-1, 1)


class Labeller:
    def __init__(self, weights: UnetWeights) -> None:
        self._pooling, self._place = weights.pooling, fastest()
        with ONE_THREAD:
            self._layers = {
                name: (
                    channels_last(kernel).to(*self._place),
                    torch.tensor(weights.biases[name]).to(*self._place),
                )
                for name, kernel in weights.kernels.items()
            }

    def __call__(self, image: Array, tokens: Array | None) -> Array:
        """(*axes, classes) float32 logits of (*axes, bands)."""
        with ONE_THREAD, torch.inference_mode():
            coarse = None if tokens is None else as_batch(tokens[None], *self._place)
            logits = forward(self._layer, self._pooling, as_batch(image[None], *self._place), coarse)
            return logits[0].movedim(0, -1).float().cpu().numpy()

    def _layer(self, name: str, values: Tensor) -> Tensor:
        if values.ndim == 5 and values.is_cpu and torch.backends.mkldnn.is_available():
            # PyTorch would take a single small volume through a far slower way of its own.
            kernel, bias = self._layers[name]
            padding = [side // 2 for side in kernel.shape[2:]]
            return torch.mkldnn_convolution(values, kernel, bias, padding, (1, 1, 1), (1, 1, 1), 1)
        return convolved(values, *self._layers[name])
