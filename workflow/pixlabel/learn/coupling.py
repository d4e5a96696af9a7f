"""Class probabilities from pairwise ones: the second method of Wu, Lin and Weng (2004), as in LIBSVM."""

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array

LANES = 64  # samples solved side by side, as the innermost axis, so that every step is a vector operation
SUREST = 1e-7  # LIBSVM keeps pairwise probabilities this far from 0 and 1
RIDGE = 1e-12  # Q is singular where the pairs agree exactly


def couple(pairwise: Array, class_count: int) -> Array:
    """(samples, classes) float32 probabilities, all positive.

    `pairwise` is (samples, pairs) float32: the probability of the first class of each pair, with pairs in the
    order of `itertools.combinations`. The p that minimises pᵀQp = Σ (rⱼᵢpᵢ − rᵢⱼpⱼ)² is proportional to Q⁻¹1.
    LIBSVM iterates towards it, and this solves for it.
    """
    probabilities = np.empty((len(pairwise), class_count), np.float32)
    q, solution = np.empty((class_count, class_count, LANES)), np.empty((class_count, LANES))
    _couple(pairwise, q, solution, probabilities)
    return probabilities / probabilities.sum(axis=1, keepdims=True)


@kernel
def _couple(pairwise: Array, q: Array, solution: Array, probabilities: Array) -> None:
    for start in range(0, len(pairwise), LANES):
        block = pairwise[start : start + LANES]
        _fill_upper_triangle(block, q)
        _solve_for_ones(q, solution, len(block))
        for lane in range(len(block)):
            for i in range(len(q)):
                probabilities[start + lane, i] = solution[i, lane]


@kernel
def _fill_upper_triangle(pairwise: Array, q: Array) -> None:
    for i in range(len(q)):
        q[i, i].fill(RIDGE)
    pair = 0
    for i in range(len(q)):
        for j in range(i + 1, len(q)):
            first, second, both = q[i, i], q[j, j], q[i, j]
            for lane in range(len(pairwise)):
                both[lane] = pairwise[lane, pair]
            for lane in range(len(pairwise)):
                wins = min(max(both[lane], SUREST), 1 - SUREST)
                first[lane] += (1 - wins) * (1 - wins)
                second[lane] += wins * wins
                both[lane] = -wins * (1 - wins)
            pair += 1


@kernel
def _solve_for_ones(q: Array, solution: Array, lanes: int) -> None:
    """Gaussian elimination on the upper triangle. Q is positive definite, so it needs no pivoting."""
    factors = np.empty(lanes)
    solution.fill(1)
    for pivot in range(len(q)):
        for i in range(pivot + 1, len(q)):
            for lane in range(lanes):
                factors[lane] = q[pivot, i, lane] / q[pivot, pivot, lane]
            _subtract_product(solution[i], factors, solution[pivot], lanes)
            for j in range(i, len(q)):
                _subtract_product(q[i, j], factors, q[pivot, j], lanes)
    for i in range(len(q) - 1, -1, -1):
        for j in range(i + 1, len(q)):
            _subtract_product(solution[i], q[i, j], solution[j], lanes)
        for lane in range(lanes):
            solution[i, lane] /= q[i, i, lane]


@kernel
def _subtract_product(target: Array, first: Array, second: Array, lanes: int) -> None:
    for lane in range(lanes):
        target[lane] -= first[lane] * second[lane]
