"""Drawing with matplotlib: line charts, bar charts and panels of pictures."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch
from matplotlib.text import Text

from pixlabel.core.grid import Array
from pixlabel.io.files import atomically
from pixlabel.report.charts import Chart, colour

WIDTH = 11  # inches
_DOTS_PER_INCH = 130
_LEGEND_COLUMNS = 8
_LONGEST_INNER_LEGEND = 4


class Panel(NamedTuple):
    title: str
    picture: Array  # RGB


def save(figure: Figure, folder: Path, name: str) -> None:
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # a $ in a name is a $
    with atomically(folder / "figures" / f"{name}.png") as partial:
        figure.savefig(partial, dpi=_DOTS_PER_INCH, metadata={"Software": None})


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def chart_figure(charts: Sequence[Chart], title: str) -> Figure:
    figure = new_figure(4.2, WIDTH if len(charts) > 1 else 8)
    figure.suptitle(textwrap.fill(title, 90), fontsize=11)
    for axes, chart in zip(figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True):
        _draw_chart(axes, chart)
    return figure


def panels_figure(rows: Sequence[Sequence[Panel]], legend: Mapping[str, Array]) -> Figure:
    figure = new_figure(panels_height(rows, legend))
    draw_panels(figure, rows, legend)
    return figure


def panels_height(rows: Sequence[Sequence[Panel]], legend: Mapping[str, Array]) -> float:
    """In inches, with titles and legend."""
    return sum(_row_heights(rows)) + 0.35 * len(rows) + 0.3 * math.ceil(len(legend) / _LEGEND_COLUMNS)


def draw_panels(
    figure: Figure | SubFigure, rows: Sequence[Sequence[Panel]], legend: Mapping[str, Array]
) -> None:
    """`legend` maps names to RGB colours."""
    grid = figure.subplots(len(rows), len(rows[0]), squeeze=False, height_ratios=_row_heights(rows))
    for axes in grid.flat:
        axes.set_axis_off()
    for row_axes, row in zip(grid, rows, strict=True):
        for axes, panel in zip(row_axes, row, strict=False):
            axes.imshow(panel.picture, interpolation="nearest")
            axes.set_title(panel.title, fontsize=9)
    if legend:
        swatches = [Patch(color=tuple(rgb / 255)) for rgb in legend.values()]
        figure.legend(
            swatches, legend, loc="outside lower center", ncols=_LEGEND_COLUMNS, frameon=False, fontsize=9
        )


def draw_bars(
    axes: Axes,
    groups: Sequence[str],
    ours: Mapping[str, Sequence[float]],
    papers: Mapping[str, Sequence[float]],
) -> None:
    """In each group a bar for each of our methods, with the paper's figure as a black dash."""
    width = 0.84 / len(ours)
    bars = []
    for index, (method, heights) in enumerate(ours.items()):
        x = np.arange(len(groups)) + (index - (len(ours) - 1) / 2) * width
        bars.append(axes.bar(x, heights, width, color=colour(index))[0])
        dashes = axes.hlines(papers[method], x - width / 2, x + width / 2, color="black")
    axes.set_xticks(range(len(groups)), groups)
    axes.set(ylabel="Class accuracy (%)", ylim=(0, 100), xlim=(-0.55, len(groups) - 0.45))
    handles, labels = [*bars, dashes], [*ours, "paper"]
    axes.legend(
        handles, labels, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=9, frameon=False, fontsize=9
    )
    _tidy(axes)


def _row_heights(rows: Sequence[Sequence[Panel]]) -> list[float]:
    shapes = [row[0].picture.shape for row in rows]
    return [WIDTH / len(rows[0]) * min(max(height / width, 0.3), 1) for height, width, _ in shapes]


def _draw_chart(axes: Axes, chart: Chart) -> None:
    for line in chart.lines:
        style = ("o" if chart.dots else "") + ("--" if line.dashed else "-")
        axes.plot(*zip(*line.points, strict=True), style, color=line.colour, markersize=4)
    if len(chart.lines) > 1 or chart.marked:
        labels = [textwrap.fill(line.label, 50) for line in chart.lines]
        legend = axes.legend(list(axes.lines), labels, frameon=False, fontsize=9)
        if len(labels) > _LONGEST_INNER_LEGEND:
            legend.set_loc("upper left")
            legend.set_bbox_to_anchor((1, 1))
    if chart.marked:
        axes.plot(*chart.marked, "o", markersize=13, fillstyle="none", color="black")
    ticks = chart.readable_ticks()
    axes.set_xticks(list(ticks.values()), [textwrap.fill(label, 30) for label in ticks])
    if chart.slanted:
        for label in axes.get_xticklabels():
            label.set(rotation=35, ha="right", rotation_mode="anchor")
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    _tidy(axes)


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e4e4e4")
    axes.set_axisbelow(True)
