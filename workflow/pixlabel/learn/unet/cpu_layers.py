"""A U-Net's layers for labelling on the CPU, without PyTorch.

Values are (slices, H, W, channels in whole lanes). A plane is a volume of one slice.
"""

import numpy as np

from pixlabel.core.bilinear import between
from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.core.lanes import LANES, load, padded, spread, store
from pixlabel.core.products import NO_FLOOR, multiply
from pixlabel.learn.unet.forward import forward
from pixlabel.learn.unet.weights import UnetWeights
from pixlabel.learn.unet.winograd import convolve, transformed


class CpuLayers:
    def __init__(self, weights: UnetWeights) -> None:
        self._weights = weights
        self._biases = {name: padded(bias) for name, bias in weights.biases.items()}
        self._kernels = {
            name: transformed(own.reshape(*own.shape[:2], -1, 3, 3))
            if own.shape[-1] > 1
            else padded(own.reshape(own.shape[:2]).T)
            for name, own in weights.kernels.items()
        }

    def __call__(self, image: Array, tokens: Array | None = None) -> Array:
        """(*axes, classes) float32 logits of (*axes, bands)."""
        with_room = np.zeros(image.size + LANES, np.float32)  # for the last pixel's lanes
        volume = with_room[: image.size].reshape(-1, *image.shape[-3:])
        volume[...] = image
        coarse = None if tokens is None else np.ascontiguousarray(tokens[None], np.float32)
        logits = forward(self, self._weights.pooling, volume, coarse)
        return np.asarray(logits.reshape(*image.shape[:-1], -1)[..., : len(self._weights.biases["classes"])])

    def convolved(self, name: str, values: Array) -> Array:
        out = self._output(name, values)
        convolve(values, self._kernels[name], self._biases[name], out)
        return out

    def mixed(self, name: str, values: Array) -> Array:
        out = self._output(name, values)
        rows, into = (each.reshape(-1, each.shape[-1]) for each in (values, out))
        multiply(rows, self._kernels[name], self._biases[name][None], NO_FLOOR, into)
        return out

    def pooled(self, values: Array, factors: tuple[int, ...]) -> Array:
        return _largest(values, factors[0] if len(factors) == 3 else 1)

    def merged(self, coarse: Array, skip: Array) -> Array:
        _add_enlarged(coarse, skip)
        return skip

    def _output(self, name: str, values: Array) -> Array:
        return np.empty((*values.shape[:-1], len(self._biases[name])), np.float32)


@kernel
def _largest(values: Array, deep: int) -> Array:
    """Of each 2 × 2 pixels in `deep` slices."""
    slices, height, width, channels = values.shape
    out = np.empty((slices // deep, height // 2, width // 2, channels), np.float32)
    for z in range(slices):
        for y in range(height // 2):
            for c in range(0, channels, LANES):
                for x in range(width // 2):
                    upper = max(load(values, (z, 2 * y, 2 * x, c)), load(values, (z, 2 * y, 2 * x + 1, c)))
                    lower = max(
                        load(values, (z, 2 * y + 1, 2 * x, c)), load(values, (z, 2 * y + 1, 2 * x + 1, c))
                    )
                    at = z // deep, y, x, c
                    store(out, at, max(max(upper, lower), load(out, at) if z % deep else spread(-np.inf)))
    return out


@kernel
def _add_enlarged(coarse: Array, out: Array) -> None:
    """Twice as high and wide, and once or twice as deep."""
    slices, height, width, channels = coarse.shape
    line = np.empty((width, channels), np.float32)
    for z in range(len(out)):
        front, back, deeper = between(z, len(out) // slices, slices)
        for y in range(2 * height):
            top, bottom, down = between(y, 2, height)
            for c in range(0, channels, LANES):
                for x in range(width):
                    near = (1 - down) * load(coarse, (front, top, x, c)) + down * load(
                        coarse, (front, bottom, x, c)
                    )
                    far = (1 - down) * load(coarse, (back, top, x, c)) + down * load(
                        coarse, (back, bottom, x, c)
                    )
                    store(line, (x, c), near + deeper * (far - near))
                for x in range(width):
                    own, left, right = 0.75 * load(line, (x, c)), (z, y, 2 * x, c), (z, y, 2 * x + 1, c)
                    store(out, left, load(out, left) + own + 0.25 * load(line, (max(x - 1, 0), c)))
                    store(out, right, load(out, right) + own + 0.25 * load(line, (min(x + 1, width - 1), c)))
