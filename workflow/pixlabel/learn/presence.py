"""Which classes an image holds: ridge regression on its vector, calibrated on leave-one-out predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pixlabel.core.grid import Array

PENALTY = 0.05  # for vectors of unit length
INTERCEPT = 10.0  # the square of a constant feature, large enough to be nearly free
SHRINKAGE = 0.1  # keeps the sigmoid finite where left-out images are told apart perfectly
FLOOR = 0.002  # of a probability: no image rules a class out


@dataclass(frozen=True)
class Presence:
    weights: Array  # (length, classes)
    biases: Array  # (classes,)
    rates: Array  # (classes,): the share of images that hold each class

    @classmethod
    def fit(cls, vectors: Array, present: Array) -> Self:
        """`vectors` is (images, length) and `present` is (images, classes) bool."""
        rates = (present.sum(axis=0) + 0.5) / (len(present) + 1)
        duals, held_out = ridge((vectors @ vectors.T).astype(np.float64) + INTERCEPT, present - rates)
        slope, offsets = sigmoid_fit(held_out, rates, present)
        weights = vectors.T @ (slope * duals).astype(np.float32)
        return cls(weights, slope * INTERCEPT * duals.sum(axis=0) + offsets, rates)

    def evidence(self, vector: Array) -> Array:
        """For each class, the log of how much likelier this image is to hold it than any image."""
        chance = np.exp(-np.logaddexp(0, -(vector @ self.weights + self.biases)))
        return np.log((chance + FLOOR) / (self.rates + FLOOR))


def ridge(gram: Array, targets: Array) -> tuple[Array, Array]:
    """The dual coefficients, and what each sample would be given if it were left out."""
    inverse = np.linalg.inv(gram + PENALTY * np.eye(len(gram)))
    duals = inverse @ targets
    return duals, targets - duals / inverse.diagonal()[:, None]


def sigmoid_fit(held_out: Array, rates: Array, present: Array) -> tuple[float, Array]:
    """One slope for all classes, and their offsets. Scores that tell nothing leave each class at its rate."""
    from scipy.optimize import minimize
    from scipy.special import expit

    usual = np.log(rates / (1 - rates))
    terms = np.stack(np.broadcast_arrays(held_out, 1.0, usual, rates), axis=2)

    def loss(factors: Array) -> tuple[float, Array]:
        odds = usual + terms @ factors
        value = np.sum(np.logaddexp(0, odds) - odds * present) + SHRINKAGE / 2 * factors @ factors
        return value, np.tensordot(expit(odds) - present, terms) + SHRINKAGE * factors

    factors = minimize(loss, np.zeros(4), jac=True, bounds=[(0, None), *[(None, None)] * 3]).x
    return float(factors[0]), usual + terms[0, :, 1:] @ factors[1:]
