"""One-against-one SVMs with the exponential χ² kernel, for histograms of images that hold several classes."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, cells
from pixlabel.core.threads import thread_map
from pixlabel.learn.sigmoids import Sigmoids

GAMMAS = (0.25, 0.5, 1.0, 2.0)  # the candidates, in units of 1 / the mean distance
SIGMOID_PULLS = (0.3, 0.1)  # of slope and intercept, where an image weighs 1
BIAS_PULL = 0.1  # the weight of the constraint Σyα = 0
TOLERANCE = 1e-3  # of the margin, as in LIBSVM
MOST_SWEEPS = 300
BLOCK = 64  # rows of the distance matrix that a thread takes at a time


@dataclass(frozen=True)
class Chi2Svm:
    histograms: Array  # (images, words) float32, each summing to 1
    gamma: float
    coefficients: Array  # (images, pairs): yα
    biases: Array  # (pairs,)
    sigmoids: Sigmoids

    @classmethod
    def fit(
        cls, histograms: Array, shares: Array, *, cost: float, gamma: float | None, folds: int, seed: int
    ) -> Self:
        """`shares` is (images, classes): how much of each image each class fills. Every class must occur.

        The sigmoids come from cross-validation, and so does γ unless it is given.
        """
        blocks = np.array_split(histograms, cells(len(histograms), BLOCK))
        distances = np.vstack(list(thread_map(lambda block: chi2_distances(block, histograms), blocks)))
        prominence, holds = shares / shares.sum(axis=0), (shares > 0).astype(np.float32)
        fold_of = _stratified_folds(prominence.argmax(axis=1), folds, seed)

        def trial(gamma: float) -> tuple[float, float, Sigmoids]:
            decisions = _held_out_decisions(np.exp(-gamma * distances), prominence, fold_of, cost, seed)
            sigmoids = Sigmoids.fit(decisions, holds, SIGMOID_PULLS)
            return -np.sum(sigmoids.log_posteriors(decisions) * prominence), gamma, sigmoids

        candidates = [gamma] if gamma else [factor / (float(distances.mean()) or 1) for factor in GAMMAS]
        _, gamma, sigmoids = min(thread_map(trial, candidates), key=lambda tried: tried[0])
        coefficients, biases = fit_pairs(np.exp(-gamma * distances), prominence, cost, seed)
        return cls(histograms, gamma, coefficients, biases, sigmoids)

    def log_posteriors(self, histograms: Array) -> Array:
        """(images, classes) float32."""
        similarities = np.exp(-self.gamma * chi2_distances(histograms, self.histograms))
        return self.sigmoids.log_posteriors(similarities @ self.coefficients + self.biases)


def fit_pairs(gram: Array, prominence: Array, cost: float, seed: int) -> tuple[Array, Array]:
    """Coefficients and biases. An image that holds both classes of a pair stands for the more prominent."""
    pairs = list(combinations(range(prominence.shape[1]), 2))
    coefficients, biases = np.zeros((len(gram), len(pairs)), np.float32), np.zeros(len(pairs), np.float32)
    rng = np.random.default_rng(seed)
    for pair, (first, second) in enumerate(pairs):
        signs = np.sign(prominence[:, first] - prominence[:, second])
        images = np.flatnonzero(signs)
        if len(set(signs[images])) == 2:
            among = gram[np.ix_(images, images)]
            coefficients[images, pair], biases[pair] = _descend(among, signs[images], cost, rng)
        else:
            biases[pair] = np.sign(signs.sum())
    return coefficients, biases


def _stratified_folds(strata: Array, folds: int, seed: int) -> Array:
    order = np.lexsort([np.random.default_rng(seed).random(len(strata)), strata])
    return order.argsort() % folds


def _held_out_decisions(gram: Array, prominence: Array, fold_of: Array, cost: float, seed: int) -> Array:
    def decide(fold: int) -> Array:
        coefficients, biases = fit_pairs(gram, prominence * (fold_of != fold)[:, None], cost, seed)
        return gram[fold_of == fold] @ coefficients + biases

    by_fold = np.vstack([decide(fold) for fold in np.unique(fold_of)])
    return by_fold[fold_of.argsort(kind="stable").argsort()]


@kernel
def chi2_distances(first: Array, second: Array) -> Array:
    """The sum in equation 3, for each pair of float32 rows."""
    distances = np.empty((len(first), len(second)), np.float32)
    for i in range(len(first)):
        for j in range(len(second)):
            total = np.float32(0)
            for word in range(first.shape[1]):
                x, y = first[i, word], second[j, word]
                total += (x - y) * (x - y) / (x + y + np.float32(1e-20))
            distances[i, j] = total
    return distances


@kernel
def _descend(gram: Array, signs: Array, cost: float, rng: np.random.Generator) -> tuple[Array, float]:
    """yα and the bias, by random coordinate descent on the dual, with an augmented Lagrangian for Σyα = 0."""
    count = len(signs)
    coefficients, outputs = np.zeros(count), np.zeros(count, np.float32)
    bias, imbalance = 0.0, 0.0
    for _ in range(MOST_SWEEPS):
        bias += BIAS_PULL * imbalance
        worst = 0.0
        for _ in range(3 * count):  # enough draws to meet nearly every image
            i = int(rng.random() * count)
            error = outputs[i] + bias + BIAS_PULL * imbalance - signs[i]
            alpha = signs[i] * (coefficients[i] - error / (gram[i, i] + BIAS_PULL))
            step = signs[i] * min(max(alpha, 0.0), cost) - coefficients[i]
            if abs(step) > 1e-9:
                coefficients[i] += step
                imbalance, worst = imbalance + step, max(worst, abs(error))
                for j in range(count):
                    outputs[j] += np.float32(step) * gram[i, j]
        if max(worst, abs(BIAS_PULL * imbalance)) < TOLERANCE:
            break
    return coefficients, bias + BIAS_PULL * imbalance
