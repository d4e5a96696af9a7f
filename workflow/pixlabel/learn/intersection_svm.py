"""One-against-one SVMs with the histogram intersection kernel: exact, and as cheap as linear ones.

A sample is a bag: a row of uint16 bins, one for each vote in its histogram. For whole counts, min(x, y) is
the dot product of their thermometer codes, in which the n-th vote for a bin sets that bin's n-th column.
So the kernel SVM is a linear SVM on those columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array
from pixlabel.core.threads import thread_map

BINS = 1 << 16
LARGEST_ENTRY = np.iinfo(np.int16).max
TOLERANCE = 1e-4  # of the margin
BIAS_PULL = 0.05  # the weight of the constraint Σyα = 0, as a share of a sample's kernel with itself
SAFE_DISTANCE = 0.25  # a sample at a bound that is this far from the margin is left out of the next sweep
SWEEPS = 3  # in an epoch. Only the first is sure to visit every sample.


@dataclass(frozen=True)
class IntersectionSvm:
    """Pairs are in the order of `itertools.combinations`. A positive decision favours the first class."""

    starts: Array  # (BINS + 1,): each bin's first row of the table. It has a row for each count.
    table: Array  # (rows, pairs) int16: what that count in that bin adds to each decision
    units: Array  # (pairs,): the value of 1 in the table
    biases: Array  # (pairs,)

    @classmethod
    def fit(cls, bags: Sequence[Array], costs: Array, *, epochs: int, seed: int) -> Self:
        """`bags[c]` is the (samples, votes) of class c, and `costs[c]` is its C."""
        largest = np.max(list(thread_map(_largest_counts, bags)), axis=0)
        starts = np.concatenate([[0], largest.cumsum()])
        columns = list(thread_map(lambda class_bags: _thermometer_columns(class_bags, starts), bags))

        def fit_pair(pair: tuple[int, int]) -> tuple[Array, float, float]:
            first, second = pair
            weights = np.zeros(starts[-1], np.float32)
            rng = np.random.default_rng([seed, first, second])
            bias = _descend(
                columns[first], columns[second], costs[first], costs[second], epochs, rng, weights
            )
            _accumulate(weights, starts)
            unit = float(np.abs(weights).max()) / LARGEST_ENTRY or 1.0
            return np.rint(weights / unit).astype(np.int16), unit, bias

        pairs = list(combinations(range(len(bags)), 2))
        table = np.empty((starts[-1], len(pairs)), np.int16)
        units, biases = np.empty((2, len(pairs)), np.float32)
        for index, fitted in enumerate(thread_map(fit_pair, pairs)):
            table[:, index], units[index], biases[index] = fitted
        return cls(starts, table, units, biases)

    def decisions(self, bags: Array) -> Array:
        """(samples, pairs) float32."""
        return _look_up(bags, self.starts, self.table, self.units, self.biases)


@kernel
def _largest_counts(bags: Array) -> Array:
    largest, counts = np.zeros(BINS, np.int64), np.zeros(BINS, np.uint16)
    for bag in bags:
        for bin_ in bag:
            counts[bin_] += 1
        for bin_ in bag:
            largest[bin_] = max(largest[bin_], counts[bin_])
            counts[bin_] = 0
    return largest


@kernel
def _thermometer_columns(bags: Array, starts: Array) -> Array:
    """Where each sample's thermometer code has its ones."""
    columns, counts = np.empty(bags.shape, np.uint32), np.zeros(BINS, np.uint16)
    for sample in range(len(bags)):
        for vote, bin_ in enumerate(bags[sample]):
            columns[sample, vote] = starts[bin_] + counts[bin_]
            counts[bin_] += 1
        for bin_ in bags[sample]:
            counts[bin_] = 0
    return columns


@kernel
def _descend(
    positives: Array,
    negatives: Array,
    positive_cost: float,
    negative_cost: float,
    epochs: int,
    rng: np.random.Generator,
    weights: Array,
) -> float:
    """Dual coordinate descent (Hsieh et al. 2008). Fills `weights` and returns the bias.

    As in LIBSVM, the bias is not regularised: it is the multiplier of the constraint Σyα = 0, which an
    augmented Lagrangian enforces.
    """
    count, votes = len(positives) + len(negatives), positives.shape[1]
    alphas, order = np.zeros(count), np.arange(count)
    pull, bias, imbalance = BIAS_PULL * votes, 0.0, 0.0
    for _ in range(epochs):
        active, worst = count, 0.0
        for _ in range(SWEEPS):
            bias += pull * imbalance
            _shuffle(order[:active], rng)
            kept = 0
            for position in range(active):
                i = order[position]
                if i < len(positives):
                    ones, sign, cost = positives[i], 1.0, positive_cost
                else:
                    ones, sign, cost = negatives[i - len(positives)], -1.0, negative_cost
                gradient = sign * (_total(weights, ones) + bias + pull * imbalance) - 1
                alpha = min(max(alphas[i] - gradient / (votes + pull), 0.0), cost)
                if alpha != alphas[i]:
                    step = sign * (alpha - alphas[i])
                    _add(weights, ones, np.float32(step))
                    alphas[i], imbalance, worst = alpha, imbalance + step, max(worst, abs(gradient))
                elif abs(gradient) > SAFE_DISTANCE:
                    continue
                order[position], order[kept] = order[kept], i
                kept += 1
            active = kept
        if max(worst, abs(pull * imbalance)) < TOLERANCE:
            break
    return bias + pull * imbalance


@kernel
def _shuffle(order: Array, rng: np.random.Generator) -> None:
    """numba's own shuffle takes seconds to compile."""
    for i in range(1, len(order)):
        j = int(rng.random() * (i + 1))
        order[i], order[j] = order[j], order[i]


@kernel
def _total(weights: Array, columns: Array) -> float:
    total = np.float32(0)
    for k in range(len(columns)):
        total += weights[columns[k]]
    return float(total)


@kernel
def _add(weights: Array, columns: Array, step: np.float32) -> None:
    for k in range(len(columns)):
        weights[columns[k]] += step


@kernel
def _accumulate(weights: Array, starts: Array) -> None:
    """Running sums within each bin, so that a decision needs one look-up for a bin, whatever its count."""
    for bin_ in range(BINS):
        for column in range(starts[bin_] + 1, starts[bin_ + 1]):
            weights[column] += weights[column - 1]


@kernel
def _look_up(bags: Array, starts: Array, table: Array, units: Array, biases: Array) -> Array:
    pairs = table.shape[1]
    decisions, sums = np.empty((len(bags), pairs), np.float32), np.empty(pairs, np.int32)
    counts, rows = np.zeros(BINS, np.uint16), np.empty(bags.shape[1], np.int64)
    for sample in range(len(bags)):
        found = _find_rows(bags[sample], starts, counts, rows)
        sums.fill(0)
        for k in range(0, found - 3, 4):  # four rows at once, so that their cache misses overlap
            a, b, c, d = table[rows[k]], table[rows[k + 1]], table[rows[k + 2]], table[rows[k + 3]]
            for pair in range(pairs):
                sums[pair] += a[pair] + b[pair] + c[pair] + d[pair]
        for k in range(found - found % 4, found):
            for pair in range(pairs):
                sums[pair] += table[rows[k], pair]
        for pair in range(pairs):
            decisions[sample, pair] = np.float32(sums[pair]) * units[pair] + biases[pair]
    return decisions


@kernel
def _find_rows(bag: Array, starts: Array, counts: Array, rows: Array) -> int:
    """Put the table's row for each bin of the bag in `rows`, and say how many. `counts` is left at zero."""
    for bin_ in bag:
        counts[bin_] += 1
    found = 0
    for bin_ in bag:
        end = min(starts[bin_] + counts[bin_], starts[bin_ + 1])  # counts beyond any in training add nothing
        rows[found] = end - 1
        found += end > starts[bin_]
        counts[bin_] = 0
    return found
