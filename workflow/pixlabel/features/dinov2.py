"""The patch tokens of a frozen DINOv2 (Oquab et al. 2023)."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from pixlabel.core.devices import once_for_each_device
from pixlabel.core.errors import DownloadError
from pixlabel.core.extras import require_extra
from pixlabel.core.grid import Array, cells
from pixlabel.features.transformer.forward import offsets_for
from pixlabel.features.transformer.onnx_layers import onnx_transformer
from pixlabel.features.transformer.weights import FILES, TransformerWeights

if TYPE_CHECKING:
    from pixlabel.config.methods.dinov2 import BackboneSettings

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255

# In patches. A tile with its margin is near the 37 × 37 of DINOv2's training, and attention stays affordable.
TILE, MARGIN = 36, 2

Transformer = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Dinov2:
    weights: TransformerWeights
    stride: int  # pixels of the image that are resized to one patch
    precision: str

    @classmethod
    def of(cls, settings: "BackboneSettings") -> Self:
        """From a folder or, if there is none of that name, from the Hugging Face hub."""
        require_extra("pretrained", "The method dinov2")
        folder = Path(settings.backbone).expanduser()
        weights = TransformerWeights.read(
            folder if folder.is_dir() else download(settings.backbone, settings.revision)
        )
        return cls(weights, max(1, round(weights.patch / settings.input_scale)), settings.precision)

    @property
    def tile(self) -> int:
        """Every token attends to its whole tile, so the tiling is a part of this descriptor's definition."""
        return TILE * self.stride

    @property
    def margin(self) -> int:
        return MARGIN * self.stride

    def __call__(self, image: Array) -> Array:
        """(rows, columns, width) float16."""
        patches = self.patches(image)
        rows, columns, length = patches.shape
        after_an_empty_one = np.pad(patches.reshape(-1, length), ((1, 0), (0, 0)))
        tokens = self._transformers()(after_an_empty_one, self._offsets(rows, columns))
        return tokens[1:].reshape(rows, columns, -1).astype(np.float16)

    @cached_property
    def _transformers(self) -> Callable[[], Transformer]:
        return once_for_each_device(partial(_transformer, self.weights, self.precision == "float32"))

    @cached_property
    def _offsets(self) -> Callable[[int, int], Array]:
        return lru_cache(8)(partial(offsets_for, self.weights))

    def patches(self, image: Array) -> Array:
        """(rows, columns, patch · patch · 3) normalised pixels. The image is padded to whole cells."""
        (height, width), patch = image.shape[:2], self.weights.patch
        rows, columns = cells(height, self.stride), cells(width, self.stride)
        padded = cv2.copyMakeBorder(
            image, 0, -height % self.stride, 0, -width % self.stride, cv2.BORDER_REFLECT
        )
        interpolation = cv2.INTER_AREA if self.stride > patch else cv2.INTER_CUBIC
        resized = cv2.resize(padded, (columns * patch, rows * patch), interpolation=interpolation)
        pixels = resized.reshape(rows, patch, columns, -1).swapaxes(1, 2).reshape(rows, columns, -1)
        return (pixels - np.tile(IMAGENET_MEAN, patch**2)) / np.tile(IMAGENET_DEVIATION, patch**2)


def _transformer(weights: TransformerWeights, exact: bool, device: str) -> Transformer:
    if device == "cpu":
        return onnx_transformer(weights, exact=exact)
    from pixlabel.features.transformer.torch_layers import torch_transformer

    return torch_transformer(weights, exact=exact)


def download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    hub = logging.getLogger("huggingface_hub")
    level = hub.level
    hub.setLevel(logging.ERROR)  # or each of its retries prints two lines
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(FILES)))
    except Exception as error:  # it passes on the errors of whichever HTTP client its release uses
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise DownloadError(
            f"backbone: {repository} is not a folder, and the Hugging Face hub did not deliver it at "
            f"revision {revision or 'main'} ({cause:.200}). Check the name and the network, "
            f"or put {' and '.join(FILES)} in a folder and give its path. "
            "`auto` does without, given `tokens: false`."
        ) from None
    finally:
        hub.setLevel(level)
