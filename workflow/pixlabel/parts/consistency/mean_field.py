"""Mean-field updates. Each adds to the unary term each kernel's mean of the beliefs, times its weight."""

from collections.abc import Callable

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.core.lanes import LANES, load, store
from pixlabel.learn.score_rows import RUN, add_up, fill_rows, rows_for, soften
from pixlabel.parts.consistency.lattice import Lattice, blur, read_back, splat


def mean_field(
    unary: Array, lattice: Lattice, weight: float, nearby: Callable[[Array], Array] | None, iterations: int
) -> Array:
    """(H, W, classes) log-beliefs. `weight` is the lattice's, and `nearby` gives the other kernel's term."""
    scores, out = unary, np.empty(unary.shape, np.float32)
    width = unary.shape[2] + -unary.shape[2] % LANES
    blurred, pixels = np.empty((0, width), np.float32), out.reshape(-1, unary.shape[2])
    for _ in range(iterations):
        points = np.zeros((lattice.neighbours.shape[1], width), np.float32)
        beliefs = pixels if nearby else pixels[:0]
        _update(scores.reshape(pixels.shape), lattice, weight, blurred, points, beliefs, True)
        scores, blurred = unary + nearby(out) if nearby else unary, blur(lattice, points)
    _update(scores.reshape(pixels.shape), lattice, weight, blurred, blurred[:0], pixels, False)
    return out


@kernel
def _update(
    scores: Array, lattice: Lattice, weight: float, blurred: Array, points: Array, out: Array, softens: bool
) -> None:
    """From the scores and the last update's `blurred` points to `points` and `out`. Any may be empty."""
    pixels, classes = scores.shape
    rows, sums, spare = rows_for(classes), rows_for(classes), np.empty(RUN, np.float32)
    for first in range(0, pixels, RUN):
        own = fill_rows(scores, first, rows)
        if len(blurred):
            read_back(lattice, first, blurred, sums[: len(own)])
            # Each pixel's beliefs add up to one, so the sums of all classes add up to the kernel's own.
            add_up(sums[: len(own)], spare)
            for c in range(0, classes, LANES):
                for i in range(len(own)):
                    store(own, (i, c), load(own, (i, c)) + np.float32(weight) / spare[i] * load(sums, (i, c)))
        if softens:
            soften(own, spare)
        if len(points):
            splat(lattice, first, own, points)
        for c in range(classes if len(out) else 0):
            for i in range(len(own)):
                out[np.uintp(first + i), c] = own[i, c]
