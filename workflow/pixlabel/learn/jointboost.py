"""JointBoost (Torralba et al. 2007): gentle boosting of stumps that classes share.

A round's candidates race on weighted samples that grow as the field shrinks. Only the finalists meet every
sample, which settles the threshold, the shared set and the answers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Protocol, Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, cells
from pixlabel.core.threads import thread_map
from pixlabel.learn.stumps import answers, best_stumps, histograms

PIECE = 16384  # samples in one thread's piece of work
GROUPS = 8  # pieces of work in a heat
CULL = 10  # one candidate in this many survives a heat,
GROWTH = 8  # and the next heat's sample is this many times larger
FLOOR = 1e-18  # weights stay above this, far from the slow subnormal numbers


class Features(Protocol):
    """Samples on which a candidate, a row of numbers, responds with a level."""

    def __getitem__(self, which: Array | slice) -> Self: ...

    def levels(self, candidates: Array) -> Array:
        """(candidates, samples) uint8."""


@dataclass(frozen=True)
class Round:
    candidate: Array
    threshold: int
    answers: Array  # (2, classes): below and above the threshold
    loss: float  # the mean of Σ exp(-zH) afterwards
    accuracy: float


@dataclass(frozen=True)
class Weighted:
    features: Features
    labels: Array  # uint8
    weights: Array  # (samples, classes) float32

    def pieces(self) -> list[slice]:
        return [slice(start, start + PIECE) for start in range(0, len(self.labels), PIECE)]

    def sample(self, totals: Array, size: int, rng: np.random.Generator) -> "Weighted":
        """Drawn by weight at even steps, so the sample covers all images and is in memory order."""
        chosen = _draw(totals, size, rng.random())
        weights = self.weights.take(chosen, axis=0)
        weights /= np.einsum("ij->i", weights)[:, None]
        return Weighted(self.features[chosen], self.labels[chosen], weights)

    def histograms(self, candidates: Array, level_count: int) -> Array:
        def count(piece: slice) -> Array:
            levels = self.features[piece].levels(candidates)
            return histograms(levels, self.labels[piece], self.weights[piece], level_count)

        return reduce(np.add, thread_map(count, self.pieces()))

    def survivors(self, candidates: Array, level_count: int) -> Array:
        """The candidates with the best stumps on these samples."""
        groups = np.array_split(candidates, GROUPS)
        stumps = thread_map(lambda group: best_stumps(self.histograms(group, level_count)), groups)
        gains = np.concatenate([each.gains for each in stumps])
        return candidates[np.argsort(-gains, kind="stable")[: cells(len(candidates), CULL)]]

    def reweight(self, candidate: Array, threshold: int, votes: Array, totals: Array) -> float:
        """w ← w·exp(-zh). Fills `totals` with each sample's Σw, and returns the accuracy so far."""
        z = 2 * np.eye(self.weights.shape[1], dtype=np.float32) - 1
        factors = np.exp(-z * votes[:, None])

        def update(piece: slice) -> int:
            above = (self.features[piece].levels(candidate[None])[0] > threshold).view(np.uint8)
            return _reweight(above, self.labels[piece], factors, self.weights[piece], totals[piece])

        return sum(thread_map(update, self.pieces())) / len(self.labels)


def boost(
    features: Features,
    labels: Array,
    candidates_by_round: Iterable[Array],
    *,
    level_count: int,
    first_sample: int,
    rng: np.random.Generator,
) -> Iterator[Round]:
    """`labels` are uint8, from 0 without gaps. If `first_sample` is 0, all candidates meet all samples."""
    everything = Weighted(features, labels, np.ones((len(labels), int(labels.max()) + 1), np.float32))
    totals = everything.weights.sum(axis=1, dtype=np.float64)
    for candidates in candidates_by_round:
        size = first_sample
        while 0 < size < len(labels) / 2 and len(candidates) > CULL:
            candidates = everything.sample(totals, size, rng).survivors(candidates, level_count)
            size *= GROWTH
        sums = everything.histograms(candidates, level_count)
        stumps = best_stumps(sums)
        best = stumps.gains.argmax()
        threshold = int(stumps.thresholds[best])
        votes = answers(sums[best], threshold, stumps.shared[best])
        accuracy = everything.reweight(candidates[best], threshold, votes, totals)
        yield Round(candidates[best], threshold, votes, float(totals.mean()), accuracy)


@kernel
def _draw(totals: Array, size: int, phase: float) -> Array:
    """The samples at which the running total passes `phase`, `phase` + 1, … of `size` equal steps."""
    rate = size / totals.sum()
    chosen = np.full(size + 1, len(totals) - 1)
    passed = 1 - phase
    for i in range(len(totals)):
        chosen[min(int(passed), size)] = i  # stays once the total moves past this step
        first = int(passed) + 1
        passed += totals[i] * rate
        for step in range(first, min(int(passed), size)):
            chosen[step] = i
    return chosen[:size]


@kernel
def _reweight(above: Array, labels: Array, factors: Array, weights: Array, totals: Array) -> int:
    """Also counts the samples that are right: their own weight is exp(-H), and the others' are exp(H)."""
    right = 0
    for i in range(len(labels)):
        side, label = above[i], labels[i]
        total = rival = np.float32(0)
        for c in range(weights.shape[1]):
            weight = max(weights[i, c] * factors[side, label, c], np.float32(FLOOR))
            weights[i, c] = weight
            total += weight
            rival = max(rival, weight * np.float32(c != label))
        totals[i] = total
        right += weights[i, label] * rival < 1
    return right


@kernel
def add_votes(levels: Array, thresholds: Array, votes: Array, scores: Array) -> None:
    """Add the (rounds, 2, classes) answers to the (rounds, samples) levels into (classes, samples) scores."""
    for m in range(len(levels)):
        threshold = thresholds[m]
        for c in range(len(scores)):
            below, above = votes[m, 0, c], votes[m, 1, c]
            for i in range(scores.shape[1]):
                scores[c, i] += above if levels[m, i] > threshold else below
