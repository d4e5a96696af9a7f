"""Kernels on a few pixels' scores, each pixel a row of whole lanes with -inf after its classes.

The pixels are the inner loop, because a loop over one or two sets of lanes costs more than its work.
"""

import math

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.core.lanes import LANES, Lanes, largest, load, power_of_two, store, total

RUN = 64  # pixels that go through all steps together, while they are in the cache
LOWEST = -30  # below the best class. It keeps out denormal numbers, which are very slow.


@kernel
def rows_for(classes: int) -> Array:
    return np.full((RUN, classes + -classes % LANES), -np.inf, np.float32)


@kernel
def fill_rows(scores: Array, first: int, rows: Array) -> Array:
    """The rows that the (pixels, classes) scores from `first` on fill."""
    (pixels, classes), own = scores.shape, scores[first:]
    count = min(RUN, pixels - first)
    caps = np.empty(LANES, np.float32)
    for c in range(0, classes, LANES):
        for lane in range(LANES):
            caps[lane] = np.inf if c + lane < classes else -np.inf
        # Lanes run on into the next pixels, so they are capped. The very last pixels have none after them.
        early, cap = max(0, min(count, pixels - first - LANES)), load(caps, (0,))
        for i in range(early):
            store(rows, (i, c), min(load(own, (i, c)), cap))
        for i in range(early, count):
            for lane in range(LANES):
                rows[i, c + lane] = own[i, c + lane] if c + lane < classes else -np.inf
    return rows[:count]


@kernel
def subtract_best(rows: Array, best: Array) -> None:
    best[:] = -np.inf
    for c in range(0, rows.shape[1], LANES):
        for i in range(len(rows)):
            best[i] = max(best[i], largest(load(rows, (i, c))))
    for c in range(0, rows.shape[1], LANES):
        for i in range(len(rows)):
            store(rows, (i, c), load(rows, (i, c)) - best[i])


@kernel
def add_up(rows: Array, totals: Array) -> None:
    totals[:] = 0
    for c in range(0, rows.shape[1], LANES):
        for i in range(len(rows)):
            totals[i] += total(load(rows, (i, c)))


@kernel
def soften(rows: Array, spare: Array) -> None:
    """The softmax, in place."""
    subtract_best(rows, spare)
    for c in range(0, rows.shape[1], LANES):
        for i in range(len(rows)):
            store(rows, (i, c), _exp(max(load(rows, (i, c)), LOWEST)))
    add_up(rows, spare)
    for c in range(0, rows.shape[1], LANES):
        for i in range(len(rows)):
            store(rows, (i, c), load(rows, (i, c)) * (np.float32(1) / spare[i]))


@kernel
def _exp(values: Lanes) -> Lanes:
    """To five digits: a power of two, and Taylor's series for the rest."""
    doublings = round(values * (1 / math.log(2)))
    rest = values - doublings * math.log(2)
    series = 1 + rest * (1 + rest * (1 / 2 + rest * (1 / 6 + rest * (1 / 24 + rest * (1 / 120)))))
    return power_of_two(doublings) * series
