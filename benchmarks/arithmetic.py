"""The multiply-adds that each method needs for one image: those of its matrices and its linear filters."""

import math
from collections import Counter
from collections.abc import Callable

from pixlabel import Model
from pixlabel.core.grid import Array, cells
from pixlabel.features import shape_filters
from pixlabel.features.transformer.forward import forward as through_transformer
from pixlabel.features.transformer.weights import Affine, TransformerWeights
from pixlabel.learn.network import Network
from pixlabel.learn.unet.forward import forward as through_unet
from pixlabel.learn.unet.weights import UnetWeights
from pixlabel.parts.classifiers.pixel_head import PixelHead
from pixlabel.parts.classifiers.window_scores import spacing

WINOGRAD = 4  # F(4 × 4, 3 × 3) needs 36 products where a plain convolution needs 144


def _pixels(image: Array) -> int:
    return math.prod(image.shape[:2])


def _vectors(descriptor: Callable[[Array], Array], image: Array) -> int:
    return math.prod(descriptor(image).shape[:-1])


def _weights(network: Network) -> int:
    return sum(each.size for each in (*network.weights, network.shortcut))


def _head(head: PixelHead, image: Array) -> float:
    """What it gets from the grid is multiplied once for each cell."""
    network = head.network
    on_grid = network.weights[0][: len(network.shortcut)].size + network.shortcut.size
    return _pixels(image) * (_weights(network) - on_grid + on_grid / head.stride**2)


class _CountingUnet(Counter):
    """Its values are numbers of pixels."""

    def __init__(self, weights: UnetWeights) -> None:
        self._kernels = weights.kernels

    def convolved(self, name: str, pixels: float) -> float:
        self["float32"] += pixels * self._kernels[name].size / WINOGRAD
        return pixels

    def mixed(self, name: str, pixels: float) -> float:
        self["float32"] += pixels * self._kernels[name].size
        return pixels

    def pooled(self, pixels: float, factors: tuple[int, ...]) -> float:
        return pixels / math.prod(factors)

    def merged(self, _: float, pixels: float) -> float:
        return pixels


class _CountingTransformer(Counter):
    """Its values are numbers of tokens."""

    def __init__(self, weights: TransformerWeights) -> None:
        self._embedding = weights.embedding

    def linear(self, affine: Affine, tokens: int) -> int:
        self["float32" if affine is self._embedding else "int8"] += tokens * affine.weight.size
        return tokens

    def attended(self, tokens: int) -> int:
        self["float32"] += 2 * tokens**2 * len(self._embedding.bias)
        return tokens

    normalised = gelu = sum = staticmethod(lambda *given: given[-1])


def quick(model: Model, image: Array) -> Counter:
    filters = model.classifier.filters
    shaping = (*shape_filters.SIGMAS, *sum(shape_filters.ENERGY_SIGMAS, ()), 1.0)
    sigmas = filters.shaped * shaping + (filters.components.shape[1] - filters.shaped) * filters.sigmas
    taps = sum(2 * (2 * int(3 * sigma + 1) + 1) for sigma in sigmas)
    return Counter(float32=_pixels(image) * (taps + _weights(model.classifier.network)))


def unet(model: Model, image: Array) -> Counter:
    weights = model.classifier.weights
    through_unet(
        counts := _CountingUnet(weights), weights.pooling, _pixels(image) / model.classifier.shrink**2
    )
    return counts


def local_global(model: Model, image: Array) -> Counter:
    words = model.encoders["words"]
    return Counter(float32=_vectors(words.descriptor, image) * words.centres.size)


def textonboost(model: Model, image: Array) -> Counter:
    return Counter(float32=_pixels(image) * model.encoders["textons"].centres.size)


def combined(model: Model, image: Array) -> Counter:
    scores = model.classifier.scores
    codes = sum(
        _vectors(each.descriptor, image) * (each.codebook.components.size + each.codebook.centres.size)
        for each in model.encoders.values()
    )
    of_window = sum(each.size for each in scores.models[: len(scores.cues)])
    windows = sum(_pixels(image) / spacing(radius) ** 2 for radius in scores.radii)
    return Counter(float32=codes + windows * of_window + _head(model.classifier.pixels, image))


def dinov2(model: Model, image: Array) -> Counter:
    backbone = model.encoders["tokens"]
    patches = math.prod(cells(side, backbone.stride) for side in image.shape[:2])
    through_transformer(
        counts := _CountingTransformer(backbone.weights), backbone.weights, patches + 1, patches + 1
    )
    counts["float32"] += patches * _weights(model.classifier.patches) + _head(model.classifier.pixels, image)
    return counts
