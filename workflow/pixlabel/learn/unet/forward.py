"""The way through a U-Net, written once for training, for the CPU and for a GPU."""

from collections.abc import Sequence
from typing import Any, Protocol

Values = Any  # a tensor or an array


class Layers(Protocol):
    def convolved(self, name: str, values: Values) -> Values:
        """By a kernel of three pixels a side, and then rectified."""

    def mixed(self, name: str, values: Values) -> Values:
        """By a kernel of one pixel."""

    def pooled(self, values: Values, factors: tuple[int, ...]) -> Values: ...

    def merged(self, coarse: Values, skip: Values) -> Values:
        """The sum, with `coarse` enlarged linearly. It may overwrite `skip`."""


def forward(
    layers: Layers, pooling: Sequence[tuple[int, ...]], image: Values, tokens: Values = None
) -> Values:
    """Logits. Skips are added, not joined, which halves the cost of the way up."""

    def block(level: int, values: Values) -> Values:
        return layers.convolved(f"deep{level}", layers.convolved(f"down{level}", values))

    skips = [block(0, image)]
    for level, factors in enumerate(pooling, start=1):
        skips.append(block(level, layers.pooled(skips[-1], factors)))
    values = skips.pop() if tokens is None else skips.pop() + layers.mixed("tokens", tokens)
    for level in range(len(pooling), 0, -1):
        values = layers.convolved(
            f"up{level}", layers.merged(layers.mixed(f"narrow{level}", values), skips.pop())
        )
    return layers.mixed("classes", values)
