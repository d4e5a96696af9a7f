"""Rows that set our figures beside a paper's."""

from collections.abc import Callable, Mapping

from pixlabel.report.result import Result
from pixlabel.report.tables import Cell, Row, percent


def side_by_side(
    methods: Mapping[str, Result], cells: Callable[[Result], Row], papers: Mapping[str, Row]
) -> list[Row]:
    """For each method of the paper, our row if there is one, and then the paper's."""
    rows: list[Row] = []
    for method, figures in papers.items():
        if method in methods:
            result = methods[method]
            rows.append({"method": method, "source": "ours", "experiment": result.name, **cells(result)})
        rows.append({"method": method, "source": "paper", **figures})
    return rows


def accuracy_cells(result: Result) -> dict[str, Cell]:
    scores = result.test.scores()
    return {metric: percent(scores[metric]) for metric in ("pixel_accuracy", "class_average_accuracy")}


def class_cells(result: Result, digits: int) -> dict[str, Cell]:
    accuracies = zip(result.survey.classes, result.test.class_scores()["accuracy"], strict=True)
    return {name: percent(accuracy, digits) for name, accuracy in accuracies}
