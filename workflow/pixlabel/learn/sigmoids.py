"""From one-against-one decisions to posteriors: Platt's sigmoid for each pair, then pairwise coupling."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.learn.coupling import couple

USUAL_SLOPE = 3.0  # a sample on the margin is right 95% of the time
LEAST_SLOPE = 0.05  # so that a few unlucky samples cannot reverse a classifier
NEWTON_STEPS = 8


@dataclass(frozen=True)
class Sigmoids:
    """One for each pair of classes, in the order of `itertools.combinations`."""

    class_count: int
    slopes: Array
    intercepts: Array

    @classmethod
    def usual(cls, class_count: int) -> Self:
        pairs = class_count * (class_count - 1) // 2
        return cls(class_count, np.full(pairs, USUAL_SLOPE, np.float32), np.zeros(pairs, np.float32))

    @classmethod
    def fit(cls, decisions: Array, weights: Array, pulls: tuple[float, float]) -> Self:
        """`weights` is (samples, classes): how much each sample counts as an example of each class.

        `pulls` draw the slope and the intercept to the usual ones, which a pair without examples keeps.
        """
        members = [np.flatnonzero(column) for column in weights.T]
        fitted = np.empty((2, decisions.shape[1]), np.float32)
        for pair, (first, second) in enumerate(combinations(range(len(members)), 2)):
            rows = np.union1d(members[first], members[second])
            wins, losses = weights[rows, first], weights[rows, second]
            fitted[:, pair] = _fit_sigmoid(decisions[rows, pair], wins, losses, np.array(pulls))
        return cls(len(members), fitted[0], fitted[1])

    def log_posteriors(self, decisions: Array) -> Array:
        """(samples, classes) float32, all finite."""
        return np.log(couple(_logistic(decisions * self.slopes + self.intercepts), self.class_count))


def _logistic(logits: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-logits, 60)))


def _fit_sigmoid(decisions: Array, wins: Array, losses: Array, pulls: Array) -> Array:
    """The likeliest slope and intercept under a Gaussian prior, by Newton's method."""
    terms = np.stack([decisions, np.ones(len(decisions))])
    line, totals = np.zeros(2), wins + losses
    for _ in range(NEWTON_STEPS):
        expected = _logistic(line @ terms)
        gradient = terms @ (totals * expected - wins) + pulls * (line - (USUAL_SLOPE, 0))
        hessian = (terms * (totals * expected * (1 - expected))) @ terms.T + np.diag(pulls)
        line -= np.linalg.solve(hessian, gradient)
    return np.maximum(line, (LEAST_SLOPE, -np.inf))
