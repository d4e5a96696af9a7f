"""DINOv2's vision transformer in a few lines of torch, because importing `transformers` takes seconds."""

from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from pixlabel.core.grid import Array
from pixlabel.core.torch_setup import ONE_THREAD, fastest
from pixlabel.features.transformer_weights import Affine, BlockWeights, TransformerWeights


def parameter(values: Array) -> nn.Parameter:
    return nn.Parameter(torch.tensor(values, dtype=torch.float32), requires_grad=False)


def linear(affine: Affine) -> nn.Linear:
    layer = nn.Linear(affine.weight.shape[1], affine.weight.shape[0], device="meta")
    layer.weight, layer.bias = parameter(affine.weight), parameter(affine.bias)
    return layer


def layer_norm(affine: Affine, epsilon: float) -> nn.LayerNorm:
    layer = nn.LayerNorm(len(affine.weight), epsilon)
    layer.weight, layer.bias = parameter(affine.weight), parameter(affine.bias)
    return layer


def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Each is (1, heads, tokens, width)."""
    if query.dtype != torch.bfloat16:
        return functional.scaled_dot_product_attention(query, key, value)
    # torch's fused kernel makes no use of AVX-512 BF16. Plain products do, and one head's fit in the cache.
    heads = zip(query[0] * query.shape[-1] ** -0.5, key[0], value[0], strict=True)
    return torch.stack([(queries @ keys.T).softmax(dim=1) @ values for queries, keys, values in heads])[None]


class Block(nn.Module):
    def __init__(self, weights: BlockWeights, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.attend = nn.Sequential(layer_norm(weights.attention_norm, epsilon), linear(weights.attention))
        self.merge = linear(weights.merge)
        self.perceptron = nn.Sequential(
            layer_norm(weights.perceptron_norm, epsilon),
            linear(weights.expand),
            nn.GELU(),
            linear(weights.contract),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.attend(tokens).view(1, len(tokens), 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        attended = attention(query, key, value)
        tokens = tokens + self.merge(attended.transpose(1, 2).reshape(tokens.shape))
        return tokens + self.perceptron(tokens)


class Transformer(nn.Module):
    def __init__(self, weights: TransformerWeights) -> None:
        super().__init__()
        self.embed = linear(weights.embedding)
        self.class_token = parameter(weights.class_token)
        self.blocks = nn.Sequential(
            *(Block(block, weights.heads, weights.epsilon) for block in weights.blocks)
        )
        self.norm = layer_norm(weights.norm, weights.epsilon)
        trained = parameter(weights.positions).permute(2, 0, 1)[None]

        @lru_cache(maxsize=8)
        def positions(rows: int, columns: int) -> Tensor:
            return functional.interpolate(trained, (rows, columns), mode="bicubic")[0].permute(1, 2, 0)

        self.positions = positions

    def forward(self, patches: Tensor) -> Tensor:
        """(rows, columns, width) tokens of (rows, columns, patch · patch · 3) normalised pixels."""
        rows, columns, _ = patches.shape
        embedded = self.embed(patches) + self.positions(rows, columns).to(patches)
        tokens = torch.cat([self.class_token[None], embedded.flatten(0, 1)])
        return self.norm(self.blocks(tokens))[1:].unflatten(0, (rows, columns))

    def tokens(self, patches: Array) -> Array:
        """The same from and to NumPy, on one thread. The result is float16."""
        with ONE_THREAD, torch.inference_mode():
            return self(torch.from_numpy(patches).to(self.class_token)).half().cpu().numpy()


def fastest_transformer(weights: TransformerWeights, *, exact: bool) -> Transformer:
    with ONE_THREAD:
        return Transformer(weights).to(*fastest(exact=exact))
