"""A simulated painter, who corrects the largest error with each stroke."""

from collections.abc import Callable, Iterator

import numpy as np
from benchmarks.strokes import stroke
from scipy import ndimage

from pixlabel.core.grid import VOID, Array


def corrections(truth: Array, label: Callable[[Array], Array], seed: int) -> Iterator[Array]:
    """The prediction after each stroke. While only one class is painted, it fills the image."""
    rng, strokes, predicted = (
        np.random.default_rng(seed),
        np.full_like(truth, VOID),
        np.full_like(truth, VOID),
    )
    while True:
        true, region = _largest_error(truth, predicted, strokes)
        depth = ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
        start = rng.choice(np.argwhere(depth >= 0.8 * depth.max()))
        strokes[stroke(region, [start], rng) & (truth == true)] = true
        painted = np.unique(strokes[strokes != VOID])
        predicted = label(strokes) if len(painted) > 1 else np.full_like(truth, painted[0])
        yield predicted


def _largest_error(truth: Array, predicted: Array, strokes: Array) -> tuple[int, Array]:
    """The largest connected patch of one true class that is wrong, and not painted yet."""
    largest = []
    for true in np.unique(truth[truth != VOID]):
        regions, _ = ndimage.label((truth == true) & (predicted != true) & (strokes == VOID), np.ones((3, 3)))
        sizes = np.bincount(regions.ravel(), minlength=2)[1:]
        largest.append((sizes.max(), int(true), regions == 1 + sizes.argmax()))
    return max(largest, key=lambda each: each[:2])[1:]
