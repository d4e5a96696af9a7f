"""The DINOv2 backbone under each number format and runtime: its cost, and how far its tokens move."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from pixlabel.config.methods.dinov2 import Dinov2 as Keys
from pixlabel.core.grid import Array
from pixlabel.features.dinov2 import Dinov2
from pixlabel.features.transformer import Transformer
from pixlabel.features.transformer_weights import TransformerWeights

Runtime = Callable[[Array], Array]


def measure(images: Sequence[Array]) -> dict[str, dict[str, float]]:
    """For each runtime, on one thread: CPU ms an image, and the mean cosine of its tokens to float32's.

    An ONNX graph is exported for one size, so only images of the first one's size are used.
    """
    backbone = Dinov2.of(Keys().part().inputs["tokens"].settings)
    inputs = [backbone.patches(image) for image in images if image.shape == images[0].shape]
    exact = np.stack(list(map(Transformer(backbone.weights).tokens, inputs)))
    results = {}
    for name, run in runtimes(backbone.weights, inputs[0]):
        run(inputs[0])  # the first call prepares kernels
        start = time.process_time()
        tokens = np.stack(list(map(run, inputs)))
        seconds = time.process_time() - start
        results[name] = {"cpu_ms": 1000 * seconds / len(inputs), "cosine": mean_cosine(tokens, exact)}
    return results


def runtimes(weights: TransformerWeights, patches: Array) -> Iterator[tuple[str, Runtime]]:
    yield "torch float32", Transformer(weights).tokens
    yield "torch bfloat16", Transformer(weights).bfloat16().tokens
    per_channel = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
    yield "torch int8", torch.ao.quantization.quantize_dynamic(Transformer(weights), per_channel).tokens
    if find_spec("onnxruntime") and find_spec("onnx"):
        from onnxruntime.quantization import quantize_dynamic

        with tempfile.TemporaryDirectory() as folder:
            plain, quantised = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
            example = (torch.from_numpy(patches),)
            torch.onnx.export(Transformer(weights), example, plain, input_names=["patches"], dynamo=False)
            quantize_dynamic(plain, quantised, per_channel=True)
            yield "onnxruntime float32", onnx_runtime(plain)
            yield "onnxruntime int8", onnx_runtime(quantised)


def onnx_runtime(path: Path) -> Runtime:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda patches: session.run(None, {"patches": patches})[0]


def mean_cosine(tokens: Array, others: Array) -> float:
    first, second = tokens.astype(np.float64), others.astype(np.float64)
    return float(
        np.mean(np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second)))
    )
