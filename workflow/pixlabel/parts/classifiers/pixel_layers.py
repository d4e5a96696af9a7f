"""The pixel network over a whole window, a few pixels at a time, so that no layer leaves the cache."""

from typing import NamedTuple

import numpy as np

from pixlabel.core.bilinear import interpolate_run, neighbours
from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, Window
from pixlabel.core.lanes import padded
from pixlabel.core.products import NO_FLOOR, multiply
from pixlabel.learn.network import Network

RUN = 48  # pixels


class Source(NamedTuple):
    """Some of the network's inputs, on a grid whose corner lies at this pixel of the window."""

    values: Array
    stride: int
    top: int
    left: int

    @classmethod
    def of(cls, values: Array, stride: int, region: Window, window: Window) -> "Source":
        return cls(values, stride, *region.within(window)[:2])


def pixel_logits(
    network: Network, coarse: Source, fine: Source, wide: Source, bands: Source, shape: tuple[int, int]
) -> Array:
    """(H, W, classes) from the inputs in this order. `fine` and `bands` have a stride of one.

    The first layer and the shortcut are linear, so their coarse halves are applied on the grid, and the sums
    are interpolated. The cost for each pixel then does not depend on the number of coarse features.
    """
    lengths = [source.values.shape[2] for source in (coarse, fine, wide)]
    of_coarse, of_fine, of_wide, of_bands = (
        np.ascontiguousarray(own) for own in np.split(network.weights[0], np.cumsum(lengths))
    )
    flat, grid = coarse.values.reshape(-1, lengths[0]).astype(np.float32, copy=False), coarse.values.shape[:2]
    sums = coarse._replace(values=(flat @ of_coarse + network.biases[0]).reshape(*grid, -1))
    shortcuts = coarse._replace(values=(flat @ padded(network.shortcut)).reshape(*grid, -1))
    _, second, last = network.weights
    inputs = sums, shortcuts, fine, wide._replace(values=padded(wide.values)), bands
    later = padded(second), network.biases[1][None], padded(last), network.biases[2]
    logits = np.empty((*shape, last.shape[1]), np.float32)
    _fill(*inputs, of_fine, of_wide, of_bands, *later, logits)
    return logits


@kernel
def _fill(
    sums: Source,
    shortcuts: Source,
    fine: Source,
    wide: Source,
    bands: Source,
    of_fine: Array,
    of_wide: Array,
    of_bands: Array,
    second: Array,
    second_bias: Array,
    last: Array,
    last_bias: Array,
    logits: Array,
) -> None:
    height, width, classes = logits.shape
    cues, first_layer = _run_of(wide.values.shape[2]), _run_of(len(second))
    second_layer, last_layer, zero = _run_of(len(last)), _run_of(last.shape[1]), np.float32(0)
    cells, shares = neighbours(-sums.left, width, sums.stride, sums.values.shape[1])
    wide_cells, wide_shares = neighbours(-wide.left, width, wide.stride, wide.values.shape[1])
    for y in range(height):
        for x in range(0, width, RUN):
            end = min(x + RUN, width)
            interpolate_run(sums.values, sums.stride, y - sums.top, cells[x:end], shares[x:end], first_layer)
            interpolate_run(
                shortcuts.values, sums.stride, y - sums.top, cells[x:end], shares[x:end], last_layer
            )
            interpolate_run(
                wide.values, wide.stride, y - wide.top, wide_cells[x:end], wide_shares[x:end], cues
            )
            if len(of_bands):
                multiply(_pixels(bands, y, x, end), of_bands, first_layer, NO_FLOOR, first_layer)
            multiply(_pixels(fine, y, x, end), of_fine, first_layer, NO_FLOOR, first_layer)
            multiply(cues[: end - x], of_wide, first_layer, zero, first_layer)
            multiply(first_layer[: end - x], second, second_bias, zero, second_layer)
            multiply(second_layer[: end - x], last, last_layer, NO_FLOOR, last_layer)
            for i in range(end - x):
                for c in range(classes):
                    logits[y, x + i, c] = last_layer[i, c] + last_bias[c]


@kernel
def _run_of(length: int) -> Array:
    return np.empty((RUN, length), np.float32)


@kernel
def _pixels(source: Source, y: int, start: int, stop: int) -> Array:
    return source.values[y - source.top, start - source.left : stop - source.left]
