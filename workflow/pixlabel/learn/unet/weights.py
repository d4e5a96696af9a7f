"""A U-Net as plain arrays, in two or three dimensions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from pixlabel.core.devices import NetworkWeights
from pixlabel.core.grid import Array

WIDTHS = {2: (16, 32, 48, 64, 96), 3: (8, 24, 48, 64, 64, 64)}  # by the number of axes


@dataclass(frozen=True)
class UnetWeights(NetworkWeights):
    kernels: dict[str, Array]  # by layer: (out, in, *size)
    biases: dict[str, Array]
    pooling: tuple[tuple[int, ...], ...]  # between levels, for each axis. A coarse axis can wait.

    @classmethod
    def initial(
        cls, bands: int, classes: int, token_width: int, pooling: tuple[tuple[int, ...], ...], seed: list[int]
    ) -> Self:
        """A level's kernels are flat along an axis that is still too coarse to be pooled."""
        widths, point = WIDTHS[len(pooling[0])][: len(pooling) + 1], (1,) * len(pooling[0])
        sizes = [tuple(2 * factor - 1 for factor in factors) for factors in pooling] + [(3,) * len(point)]
        shapes = {"classes": (classes, widths[0], *point)}
        for level, (above, width) in enumerate(pairwise((bands, *widths))):
            shapes[f"down{level}"] = (width, above, *sizes[level])
            shapes[f"deep{level}"] = (width, width, *sizes[level])
            if level:
                shapes[f"narrow{level}"] = (above, width, *point)
                shapes[f"up{level}"] = (above, above, *sizes[level - 1])
        if token_width:
            shapes["tokens"] = (widths[-1], token_width, *point)
        rng = np.random.default_rng(seed)
        kernels = {
            name: rng.uniform(-1, 1, shape) / np.sqrt(np.prod(shape[1:])) for name, shape in shapes.items()
        }
        return cls(
            {name: kernel.astype(np.float32) for name, kernel in kernels.items()},
            {name: np.zeros(len(kernel), np.float32) for name, kernel in kernels.items()},
            pooling,
        )

    @property
    def takes_tokens(self) -> bool:
        return "tokens" in self.kernels

    @property
    def unseen(self) -> Array:
        """For each class: -inf if training never saw it, and else 0."""
        return np.where(np.isinf(self.biases["classes"]), -np.inf, 0).astype(np.float32)
