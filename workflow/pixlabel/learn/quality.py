"""The score that calibration maximises when it chooses between labellings."""

import numpy as np

from pixlabel.core.grid import VOID, Array


def tally(true: Array, predicted: Array) -> Array:
    """For each class: its true pixels, its predicted pixels, and those that are both. Tallies add up."""
    labelled = true != VOID
    true, predicted = true[labelled], predicted[labelled]
    return np.stack(
        [np.bincount(labels, minlength=VOID) for labels in (true, predicted, true[true == predicted])]
    )


def quality(counts: Array) -> float:
    """The mean of pixel accuracy and mean IoU. The first alone would give up thin and rare classes."""
    return (float(counts[2].sum() / counts[0].sum()) + mean_iou(counts)) / 2


def mean_iou(counts: Array) -> float:
    true, predicted, both = counts[:, counts[0] > 0]
    return float(np.mean(both / (true + predicted - both)))
