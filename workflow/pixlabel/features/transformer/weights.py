"""A DINOv2 checkpoint as NumPy arrays, which can travel in a model file."""

import json
from dataclasses import dataclass
from math import isqrt
from pathlib import Path
from typing import Any, Self

import numpy as np

from pixlabel.core.devices import NetworkWeights
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array

FILES = ("config.json", "model.safetensors")
ARCHITECTURE = {"model_type": "dinov2", "hidden_act": "gelu", "use_swiglu_ffn": False, "qkv_bias": True}


@dataclass(frozen=True)
class Affine:
    weight: Array  # float16: (outputs, inputs), or (width,) for a layer norm
    bias: Array

    @classmethod
    def read(cls, tensors: dict[str, Array], *names: str, scale: Array | float = 1.0) -> Self:
        """The named layers side by side, with their outputs multiplied by `scale`."""
        weight, bias = (
            np.concatenate([tensors[f"{name}.{kind}"] for name in names]) for kind in ("weight", "bias")
        )
        return cls((weight.T * scale).T.astype(np.float16), (bias * scale).astype(np.float16))


@dataclass(frozen=True)
class BlockWeights:
    attention_norm: Affine
    attention: Affine  # queries, keys and values
    merge: Affine  # this and `contract` include their layer scale
    perceptron_norm: Affine
    expand: Affine
    contract: Affine

    @classmethod
    def read(cls, tensors: dict[str, Array], block: str) -> Self:
        return cls(
            Affine.read(tensors, f"{block}.norm1"),
            Affine.read(
                tensors, *(f"{block}.attention.attention.{name}" for name in ("query", "key", "value"))
            ),
            Affine.read(
                tensors, f"{block}.attention.output.dense", scale=tensors[f"{block}.layer_scale1.lambda1"]
            ),
            Affine.read(tensors, f"{block}.norm2"),
            Affine.read(tensors, f"{block}.mlp.fc1"),
            Affine.read(tensors, f"{block}.mlp.fc2", scale=tensors[f"{block}.layer_scale2.lambda1"]),
        )


@dataclass(frozen=True)
class TransformerWeights(NetworkWeights):
    patch: int  # its side in pixels
    heads: int
    epsilon: float
    embedding: Affine  # of a patch's pixels, by row, column and colour
    class_token: Array  # with its position added
    positions: Array  # (side, side, width)
    blocks: tuple[BlockWeights, ...]
    norm: Affine

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From a folder as Hugging Face's `save_pretrained` writes it."""
        from safetensors import SafetensorError
        from safetensors.torch import load_file  # NumPy's loader cannot read bfloat16

        try:
            config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
            check_architecture(config, folder)
            tensors = load_file(folder / "model.safetensors")
            return cls.from_tensors(
                {name: values.float().numpy() for name, values in tensors.items()}, config
            )
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise InputError(
                f"backbone: {folder} is not a complete DINOv2 checkpoint ({type(error).__name__}: {error}). "
                f"It must hold {' and '.join(FILES)}, as facebook/dinov2-small does."
            ) from error

    @classmethod
    def from_tensors(cls, tensors: dict[str, Array], config: dict[str, Any]) -> Self:
        convolution = Affine.read(tensors, "embeddings.patch_embeddings.projection")
        width, _, patch, _ = convolution.weight.shape
        positions = tensors["embeddings.position_embeddings"][0]
        side = isqrt(len(positions) - 1)
        return cls(
            patch,
            config["num_attention_heads"],
            config["layer_norm_eps"],
            Affine(convolution.weight.transpose(0, 2, 3, 1).reshape(width, -1), convolution.bias),
            (tensors["embeddings.cls_token"].ravel() + positions[0]).astype(np.float16),
            positions[1:].reshape(side, side, width).astype(np.float16),
            tuple(
                BlockWeights.read(tensors, f"encoder.layer.{i}") for i in range(config["num_hidden_layers"])
            ),
            Affine.read(tensors, "layernorm"),
        )


def check_architecture(config: dict[str, Any], folder: Path) -> None:
    for key, supported in ARCHITECTURE.items():
        if config.get(key, supported) != supported:
            raise InputError(
                f"backbone: {folder / 'config.json'} has {key} = {config[key]!r}, which is not supported. "
                "Use facebook/dinov2-small, facebook/dinov2-base, facebook/dinov2-large or a model like them."
            )
