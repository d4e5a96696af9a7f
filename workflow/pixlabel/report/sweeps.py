"""The table and the curve of an experiment that tries several values of its keys."""

import math
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from pixlabel.report.charts import Chart, Line, colour, places
from pixlabel.report.result import Result, grouped, setting_text, settings_text
from pixlabel.report.tables import Caption, Cell, Row, Table, score_cells, time_cells


def write_sweep(parent: str, results: Sequence[Result], folder: Path) -> None:
    """Write `tables/<parent>_sweep.{csv,md,tex}` and `figures/<parent>_sweep.png`."""
    from pixlabel.report.figures import chart_figure, save  # the report uses this module without matplotlib

    best = best_of(results)
    caption = Caption(f"Sweep: {parent}", f"{verdict(results)} Scores are in percent.")
    Table.of(caption, [_row(result, result is best) for result in results]).write(folder, f"{parent}_sweep")
    save(chart_figure([sweep_chart(results)], verdict(results)), folder, f"{parent}_sweep")


def sweeps_among(results: Sequence[Result]) -> dict[str, list[Result]]:
    """By the name of the parent experiment."""
    groups = grouped(results, lambda result: result.sweep[0] if result.sweep else "")
    return {parent: members for parent, members in groups.items() if parent}


def best_of(results: Sequence[Result]) -> Result | None:
    """By pixel accuracy on the validation images. To choose on the test images would flatter their score."""
    scored = [result for result in results if result.validation.confusion.any()]
    return max(scored, key=lambda result: _accuracy(result, "validation"), default=None)


def verdict(results: Sequence[Result]) -> str:
    best = best_of(results)
    if best is None:
        return "There are no validation images, so no value is named best."
    accuracy = _accuracy(best, "validation")
    return f"Best by validation pixel accuracy ({accuracy:.1f}%): {settings_text(best.swept)}."


def sweep_chart(results: Sequence[Result]) -> Chart:
    """The key with the most values runs along x. Each setting of the others has its own colour."""
    key = max(results[0].swept, key=lambda key: len({setting_text(result.swept[key]) for result in results}))
    ticks = places([result.swept[key] for result in results])

    def point(result: Result, split: str) -> tuple[float, float]:
        return ticks[setting_text(result.swept[key])], _accuracy(result, split)

    def other_settings(result: Result) -> str:
        return settings_text({other: value for other, value in result.swept.items() if other != key})

    lines = []
    for index, (others, members) in enumerate(grouped(results, other_settings).items()):
        for split in ("validation", "test"):
            points = sorted(point(result, split) for result in members)
            if points := [(x, y) for x, y in points if not math.isnan(y)]:
                label = f"{others} ({split})" if others else split
                lines.append(Line(label, points, colour(index), dashed=split == "test"))
    best = best_of(results)
    return Chart(key, "Pixel accuracy (%)", ticks, lines, point(best, "validation") if best else None)


def _accuracy(result: Result, split: str) -> float:
    return 100 * getattr(result, split).scores()["pixel_accuracy"]


def _row(result: Result, is_best: bool) -> Row:
    return {
        **{key: _value_cell(value) for key, value in result.swept.items()},
        "experiment": result.name,
        "best": "yes" if is_best else "",
        **score_cells(result.validation, "validation_"),
        **score_cells(result.test, "test_"),
        **time_cells(result),
    }


def _value_cell(value: Any) -> Cell:
    return Decimal(repr(value)) if type(value) in (int, float) else setting_text(value)
