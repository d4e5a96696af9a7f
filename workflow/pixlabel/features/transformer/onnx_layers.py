"""The transformer on the CPU, in ONNX Runtime."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.features.transformer.forward import forward
from pixlabel.features.transformer.onnx_graph import MICROSOFT, Graph
from pixlabel.features.transformer.weights import Affine, TransformerWeights

# Seven bits. Without VNNI, a processor adds each two products in 16 bits, which eight would overflow.
LARGEST_WEIGHT = 63


def onnx_transformer(weights: TransformerWeights, *, exact: bool) -> Callable[[Array, Array], Array]:
    """From (tokens, …) patches and offsets to tokens. Unless it is `exact`, the blocks multiply in int8."""
    layers, inputs = _Layers(weights, exact), ("patches", "offsets")
    session = session_of(layers.graph.model(inputs, forward(layers, weights, *inputs)))
    return lambda patches, offsets: session.run(None, {"patches": patches[None], "offsets": offsets})[0][0]


def session_of(model: bytes) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or importing it reports to Microsoft
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # those of Windows do not heed the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class _Layers:
    def __init__(self, weights: TransformerWeights, exact: bool) -> None:
        self.graph, self._weights, self._exact = Graph(), weights, exact

    def linear(self, affine: Affine, values: str) -> str:
        weight, bias = affine.weight.astype(np.float32), affine.bias.astype(np.float32)
        if self._exact or affine is self._weights.embedding:
            return self.graph.node("Add", self.graph.node("MatMul", values, weight.T), bias)
        steps = np.maximum(np.abs(weight).max(axis=1), 1e-12) / LARGEST_WEIGHT
        levels = np.rint(weight / steps[:, None]).astype(np.int8).T
        zeros = np.zeros(len(steps), np.int8)
        return self.graph.node("DynamicQuantizeMatMul", values, levels, steps, zeros, bias, domain=MICROSOFT)

    def normalised(self, affine: Affine, values: str) -> str:
        gain, bias = affine.weight.astype(np.float32), affine.bias.astype(np.float32)
        return self.graph.node("LayerNormalization", values, gain, bias, epsilon=float(self._weights.epsilon))

    def attended(self, queries_keys_values: str) -> str:
        parted = self.graph.nodes(3, "Split", queries_keys_values, axis=2)
        return self.graph.node("MultiHeadAttention", *parted, domain=MICROSOFT, num_heads=self._weights.heads)

    def gelu(self, values: str) -> str:
        return self.graph.node("Gelu", values, domain=MICROSOFT)

    def sum(self, first: str, second: str) -> str:
        return self.graph.node("Add", first, second)
