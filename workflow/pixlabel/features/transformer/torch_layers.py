"""The transformer on a GPU, in PyTorch."""

import torch
from torch import Tensor
from torch.nn import functional

from pixlabel.core.batching import Batching
from pixlabel.core.grid import Array
from pixlabel.core.torch_setup import ONE_THREAD, placement
from pixlabel.features.transformer.forward import forward
from pixlabel.features.transformer.weights import Affine, TransformerWeights


def torch_transformer(weights: TransformerWeights, *, exact: bool) -> Batching:
    """From (tokens, …) patches and offsets to tokens."""
    device, halved = placement()
    layers = _Layers(weights, device, torch.float32 if exact else halved)

    def tokens(patches: Array, offsets: Array) -> Array:
        with ONE_THREAD, torch.inference_mode():
            return (
                forward(layers, weights, layers.placed(patches), layers.placed(offsets)).half().cpu().numpy()
            )

    return Batching(tokens)


class _Layers:
    def __init__(self, weights: TransformerWeights, device: torch.device, dtype: torch.dtype) -> None:
        self._weights, self._place = weights, (device, dtype)
        self._tensors: dict[int, tuple[Tensor, Tensor]] = {}

    def placed(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(*self._place)

    def linear(self, affine: Affine, values: Tensor) -> Tensor:
        return functional.linear(values, *self._of(affine))

    def normalised(self, affine: Affine, values: Tensor) -> Tensor:
        return functional.layer_norm(values, affine.bias.shape, *self._of(affine), self._weights.epsilon)

    def attended(self, queries_keys_values: Tensor) -> Tensor:
        by_head = queries_keys_values.unflatten(2, (3, self._weights.heads, -1)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)

    gelu, sum = staticmethod(functional.gelu), staticmethod(torch.add)

    def _of(self, affine: Affine) -> tuple[Tensor, Tensor]:
        if id(affine) not in self._tensors:
            self._tensors[id(affine)] = self.placed(affine.weight), self.placed(affine.bias)
        return self._tensors[id(affine)]
