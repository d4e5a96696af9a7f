"""A U-Net as plain arrays, in two or three dimensions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from pixlabel.core.grid import Array

WIDTHS = (16, 32, 48, 64, 96)


@dataclass(frozen=True)
class UnetWeights:
    kernels: dict[str, Array]  # by layer: (out, in, *size)
    biases: dict[str, Array]
    pooling: tuple[tuple[int, ...], ...]  # between levels, for each axis. A coarse axis can wait.

    @classmethod
    def initial(
        cls, bands: int, classes: int, token_width: int, pooling: tuple[tuple[int, ...], ...], seed: list[int]
    ) -> Self:
        widths, axes = WIDTHS[: len(pooling) + 1], len(pooling[0])
        shapes = {"classes": (classes, widths[0], 1)}
        for level, (above, width) in enumerate(pairwise((bands, *widths))):
            shapes |= {f"down{level}": (width, above, 3), f"deep{level}": (width, width, 3)}
            if level:
                shapes |= {f"narrow{level}": (above, width, 1), f"up{level}": (above, above, 3)}
        if token_width:
            shapes["tokens"] = (widths[-1], token_width, 1)
        rng = np.random.default_rng(seed)
        kernels = {
            name: rng.uniform(-1, 1, (out, into, *[size] * axes)) / np.sqrt(into * size**axes)
            for name, (out, into, size) in shapes.items()
        }
        return cls(
            {name: kernel.astype(np.float32) for name, kernel in kernels.items()},
            {name: np.zeros(len(kernel), np.float32) for name, kernel in kernels.items()},
            pooling,
        )

    @property
    def takes_tokens(self) -> bool:
        return "tokens" in self.kernels
