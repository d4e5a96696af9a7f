"""Temperature scaling (Guo et al. 2017): one divisor that makes a classifier as sure as it is right."""

import numpy as np

from pixlabel.core.grid import Array

STEPS_IN_A_DOUBLING = 4
HONEST_BOUNDS = 0.5, 16.0


def likeliest_temperature(logits: Array, labels: Array, bounds: tuple[float, float]) -> float:
    """For (n, classes) logits. Flawless or hopeless ones have no best temperature, hence the bounds."""
    margins = logits - logits.max(axis=1, keepdims=True)
    true = margins[np.arange(len(labels)), labels]
    possible = np.isfinite(true)
    if not possible.any():
        return 1.0
    margins, true = margins[possible], true[possible]

    def loss(temperature: float) -> float:
        return float(np.mean(np.log(np.exp(margins / temperature).sum(axis=1)) - true / temperature))

    coldest, hottest = (round(STEPS_IN_A_DOUBLING * np.log2(bound)) for bound in bounds)
    return min((2 ** (step / STEPS_IN_A_DOUBLING) for step in range(hottest, coldest - 1, -1)), key=loss)


def honest_temperature(logits: Array, labels: Array) -> float:
    """The one at which the likeliest class is as sure, on average, as it is often right.

    Likelihood would be ruled by the few pixels whose class a CRF has all but struck out.
    """
    if not len(labels):
        return 1.0
    margins, right = logits - logits.max(axis=1, keepdims=True), np.mean(logits.argmax(axis=1) == labels)
    low, high = np.log2(HONEST_BOUNDS)
    for _ in range(8):
        middle = (low + high) / 2
        too_sure = np.mean(1 / np.exp(margins / np.float32(2**middle)).sum(axis=1)) > right
        low, high = (middle, high) if too_sure else (low, middle)
    return float(2 ** ((low + high) / 2))
