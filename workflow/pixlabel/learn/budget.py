"""Keeping training within a memory budget."""

import logging

import numpy as np

from pixlabel.core.grid import Array

log = logging.getLogger(__name__)


def within_budget(class_pixels: Array, costs: Array, budget: float, *, seed: int) -> Array:
    """The indices of examples whose costs fit the budget: all, or a sample in which classes take turns."""
    if costs.sum() <= budget:
        return np.arange(len(costs))
    chosen = np.array(affordable_turns(class_pixels, costs, budget, seed=seed))
    log.warning(
        "To stay within its memory budget, training samples %d of %d images or tiles.",
        len(chosen),
        len(costs),
    )
    return chosen


def affordable_turns(
    class_pixels: Array, costs: Array, budget: float, *, seed: int = 0, most: int | None = None
) -> list[int]:
    """In order: the examples, at least one, that fit the budget when classes take turns."""
    order = taking_turns(class_pixels, seed=seed)[:most]
    return sorted(order[: max(1, int((costs[order].cumsum() <= budget).sum()))].tolist())


def affordable(count: int, bytes_each: int, memory_mb: int, what: str) -> int:
    """How many of `count` samples fit the budget. `what` names them, in the plural."""
    most = max(1, memory_mb * 2**20 // bytes_each)
    if most < count:
        log.warning("To stay within its memory budget, training samples %d %s, not %d.", most, what, count)
    return min(most, count)


def taking_turns(class_pixels: Array, *, seed: int) -> Array:
    """A random order of examples in which every class has its first before any has its second, and so on."""
    order = np.random.default_rng(seed).permutation(len(class_pixels))
    holds = class_pixels[order] > 0
    turn = np.where(holds, holds.cumsum(axis=0), len(order) + 1).min(axis=1)
    return order[turn.argsort(kind="stable")]
