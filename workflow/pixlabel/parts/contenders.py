"""The classes that matter in a window. Most of a model's classes are nowhere near the best in one image."""

from dataclasses import replace

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, Scores
from pixlabel.core.lanes import LANES, load, store
from pixlabel.learn.score_rows import RUN, fill_rows, rows_for, subtract_best


def contenders(scores: Scores, reach: float) -> Scores:
    """Without the classes that trail the best by `reach` or more in every cell."""
    values = np.ascontiguousarray(scores.values, np.float32)
    cells = values.reshape(-1, values.shape[2])
    kept = np.flatnonzero(_closest_to_best(cells) > -reach)
    if len(kept) < len(scores.classes):
        values = _columns(cells, kept).reshape(*values.shape[:2], -1)
    return replace(scores, values=values, classes=scores.classes[kept])


@kernel
def _closest_to_best(values: Array) -> Array:
    """For each class, the least by which it trails, over all cells."""
    rows, best = rows_for(values.shape[1]), np.empty(RUN, np.float32)
    closest = rows[0].copy()
    for first in range(0, len(values), RUN):
        own = fill_rows(values, first, rows)
        subtract_best(own, best)
        for c in range(0, len(closest), LANES):
            found = load(closest, (c,))
            for i in range(len(own)):
                found = max(load(own, (i, c)), found)
            store(closest, (c,), found)
    return closest[: values.shape[1]]


@kernel
def _columns(values: Array, kept: Array) -> Array:
    out = np.empty((len(values), len(kept)), np.float32)
    for i in range(len(values)):
        for c in range(len(kept)):
            out[i, c] = values[i, np.uintp(kept[c])]
    return out
