"""Probabilities that are right as often as they say, and from them the error to expect of a whole image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pixlabel.core.grid import Array

LEAST_REGION = 0.002  # of an image: a class that is found on about as much is likely there


@dataclass(frozen=True)
class Confidence:
    temperature: float = 1.0  # divides the final scores
    rates: tuple[float, ...] = ()  # for each class, the share of the training images that hold it

    @classmethod
    def typical(cls, folds: Sequence[Self]) -> Self:
        rates = np.mean([fold.rates for fold in folds], axis=0)
        return cls(float(np.median([fold.temperature for fold in folds])), tuple(rates.tolist()))

    def expected_error(self, counts: Array) -> float:
        """One minus the mean IoU that is to be expected from an image's `expected_tally`.

        A class that nearly every training image has counts also where none of it is found. So a crack that
        was overlooked makes an image less sure, not more.
        """
        true, predicted, both = counts
        if not predicted.any():
            return 0.0
        absent = (1 - np.array(self.rates or 0.0) ** 4) * np.exp(-both / (LEAST_REGION * predicted.sum()))
        return float(1 - np.average(both / np.maximum(true + predicted - both, 1e-9), weights=1 - absent))


def expected_tally(probabilities: Array) -> Array:
    """Like `quality.tally` for (n, classes) probabilities, were the truth drawn from them."""
    labels, classes = probabilities.argmax(axis=1), probabilities.shape[1]
    right = np.bincount(labels, probabilities.max(axis=1, initial=0), classes)
    return np.stack(
        [probabilities.sum(axis=0, dtype=np.float64), np.bincount(labels, minlength=classes), right]
    )
