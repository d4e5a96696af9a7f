"""The experiments on one dataset in order, and which of their differences are more than noise."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pixlabel.core.problems import some
from pixlabel.evaluate.metrics import METRICS, Lead
from pixlabel.report.result import Result

RANKED_BY = "mean_iou"

Standing = Literal[
    "best", "level", ""
]  # clearly ahead of all; among several that noise does not part; behind


class Score(NamedTuple):
    value: float
    low: float
    high: float
    standing: Standing


def ranked(results: Sequence[Result], metric: str = RANKED_BY) -> list[Result]:
    return sorted(results, key=lambda result: -np.nan_to_num(result.scored.scores()[metric]))


def scores(results: Sequence[Result]) -> list[list[Score]]:
    """For each result, each of `METRICS`."""
    front = {metric: [result.name for result in _front(results, metric)] for metric in METRICS}

    def score(result: Result, metric: str) -> Score:
        standing: Standing = "level" if front[metric][1:] else "best"
        marked = len(results) > 1 and result.name in front[metric]
        return Score(
            result.scored.scores()[metric], *result.scored.intervals()[metric], standing if marked else ""
        )

    return [[score(result, metric) for metric in METRICS] for result in results]


def verdict(results: Sequence[Result]) -> str:
    if len(results) < 2 or not results[0].scored.confusion.any():
        return ""
    first, second = ranked(results)[:2]
    lead, level = _lead(first, second, RANKED_BY), _front(results, RANKED_BY)[1:]
    ahead = f"{first.name} leads {second.name} by {100 * lead.difference:.2f} points of mean IoU"
    if math.isnan(lead.low):
        return f"{ahead}. That may be chance: an interval needs two images that both were scored on."
    ahead += (
        f", with a 95% interval of {100 * lead.low:z.2f} to {100 * lead.high:z.2f} for the paired difference."
    )
    if level:
        return (
            f"No clear winner. {ahead} Within the noise of {first.name}: {some(each.name for each in level)}."
        )
    return f"{first.name} wins. {ahead}"


def _front(results: Sequence[Result], metric: str) -> list[Result]:
    """The highest, and those that it does not clearly lead."""
    first, *others = ranked(results, metric)
    return [first, *(other for other in others if not _lead(first, other, metric).is_clear)]


def _lead(first: Result, other: Result, metric: str) -> Lead:
    return first.scored.lead_over(other.scored, metric)
