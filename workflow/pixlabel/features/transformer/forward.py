"""The way through the transformer, written once for both runtimes."""

from typing import Any, Protocol

import cv2
import numpy as np

from pixlabel.core.grid import Array
from pixlabel.features.transformer.weights import Affine, TransformerWeights

Values = Any  # (images, tokens, width): a tensor, or a name in a graph


class Layers(Protocol):
    def linear(self, affine: Affine, values: Values) -> Values: ...

    def normalised(self, affine: Affine, values: Values) -> Values: ...

    def attended(self, queries_keys_values: Values) -> Values: ...

    def gelu(self, values: Values) -> Values: ...

    def sum(self, first: Values, second: Values) -> Values: ...


def forward(layers: Layers, weights: TransformerWeights, patches: Values, offsets: Values) -> Values:
    tokens = layers.sum(layers.linear(weights.embedding, patches), offsets)
    for block in weights.blocks:
        asked = layers.linear(block.attention, layers.normalised(block.attention_norm, tokens))
        tokens = layers.sum(tokens, layers.linear(block.merge, layers.attended(asked)))
        expanded = layers.linear(block.expand, layers.normalised(block.perceptron_norm, tokens))
        tokens = layers.sum(tokens, layers.linear(block.contract, layers.gelu(expanded)))
    return layers.normalised(weights.norm, tokens)


def offsets_for(weights: TransformerWeights, rows: int, columns: int) -> Array:
    """What turns an empty patch into the class token, and below it the position of each patch."""
    side = len(weights.positions)
    down, across = (
        cv2.resize(np.eye(side, dtype=np.float32), (side, count), interpolation=cv2.INTER_CUBIC)
        for count in (rows, columns)
    )
    positions = np.tensordot(down, across @ weights.positions.astype(np.float32), axes=1)
    first = weights.class_token.astype(np.float32) - weights.embedding.bias
    return np.vstack([first, positions.reshape(rows * columns, -1)])
