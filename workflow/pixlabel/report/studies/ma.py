"""Ma et al., "Semantic Image Labeling with Histograms of Oriented Gradient and [GLCM]"."""

from collections.abc import Mapping
from decimal import Decimal

import numpy as np
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure

from pixlabel.config.studies import MA, MA_SPLITS, MA_TEXTONS, SEEDS
from pixlabel.core.grid import Array
from pixlabel.report import figures, pictures
from pixlabel.report.charts import Chart, Line, colour
from pixlabel.report.figures import Panel
from pixlabel.report.result import Result
from pixlabel.report.studies import published
from pixlabel.report.studies.panels import class_shares, label_panels, legend_of, ranked, showing
from pixlabel.report.studies.rows import accuracy_cells, class_cells, side_by_side
from pixlabel.report.sweeps import best_of, sweep_chart, sweeps_among, verdict
from pixlabel.report.tables import Cell, Row, percent, rounded

_ALL_CUES = "F+H+G"
_SWAPPED = {"H+G": "F+G", "F+G": "H+G"}
_PAPERS_TEXTONS = 50


def table1(results: Mapping[str, Result]) -> list[Row]:
    def ours(result: Result) -> Row:
        return accuracy_cells(result) | {
            "training_seconds_per_image": rounded(result.training_seconds / result.trained_on, 3),
            "labelling_seconds_per_image": rounded(result.labelling_seconds, 3),
        }

    papers = {method: _papers_cells(printed) for method, printed in published.MA_TABLE1.items()}
    for method, other in _SWAPPED.items():
        papers[method]["note"] = f"accuracy looks swapped with {other}"
    return side_by_side(_methods(results), ours, papers)


def table2(results: Mapping[str, Result]) -> list[Row]:
    return side_by_side(_methods(results), lambda result: class_cells(result, 2), published.MA_TABLE2)


def textons_table(results: Mapping[str, Result]) -> list[Row]:
    sweep = _texton_sweep(results)
    best = best_of(sweep)
    rows: list[Row] = [
        {
            "textons": result.swept["textons"],
            "source": "ours",
            "experiment": result.name,
            **accuracy_cells(result),
            "validation_pixel_accuracy": percent(result.validation.scores()["pixel_accuracy"]),
            "labelling_seconds_per_image": rounded(result.labelling_seconds, 3),
            "best": "yes" if result is best else "",
        }
        for result in sweep
    ]
    papers = _papers_cells(published.MA_TABLE1["G"])
    del papers["training_seconds_per_image"]
    return [*rows, {"textons": _PAPERS_TEXTONS, "source": "paper", **papers}]


def splits_table(results: Mapping[str, Result]) -> list[Row]:
    accuracies = {
        method: np.array([results[name].test.scores()["pixel_accuracy"] for name, _ in experiments])
        for method, experiments in MA_SPLITS.items()
    }
    rivals = {method: values for method, values in accuracies.items() if method != _ALL_CUES}
    rivals[_ALL_CUES] = np.max(list(rivals.values()), axis=0)
    return [
        {
            "method": method,
            **{f"seed_{seed}": percent(value) for seed, value in zip(SEEDS, values, strict=True)},
            "mean": percent(values.mean()),
            "deviation": percent(values.std(ddof=1)),
            "three_cues_win": int(np.count_nonzero(accuracies[_ALL_CUES] > rivals[method])),
        }
        for method, values in accuracies.items()
    ]


def figure3(results: Mapping[str, Result]) -> Figure:
    methods = _methods(results)
    full = methods[_ALL_CUES]
    name = ranked(full, np.sqrt(class_shares(full)).sum(axis=1))[0]
    panels = [Panel("photo", pictures.photo(full, name))]
    for method in ("F", "H", "G", _ALL_CUES):
        if texton_map := methods[method].texton_map:
            textons = pictures.reduced_map(texton_map(name), full.samples[name])
            panels.append(Panel(f"textons of {method}", _texton_colours(textons)))
    return figures.panels_figure([panels], {})


def figure4(results: Mapping[str, Result]) -> Figure:
    sweep = _texton_sweep(results)
    accuracy = sweep_chart(sweep)
    times = [
        (accuracy.ticks[str(result.swept["textons"])], 1000 * result.labelling_seconds) for result in sweep
    ]
    time = Chart("textons", "Labelling one image (ms of CPU)", accuracy.ticks, [Line("", times, colour(1))])
    return figures.chart_figure([accuracy, time], f"GLCM alone. {verdict(sweep)}")


def figure5(results: Mapping[str, Result]) -> Figure:
    methods = _methods(results)
    classes = methods[_ALL_CUES].survey.classes
    ours = {method: list(100 * result.test.class_scores()["accuracy"]) for method, result in methods.items()}
    papers = {
        method: [float(printed.get(name, "nan")) for name in classes]
        for method, printed in published.MA_TABLE2.items()
    }
    rows, legend = _example(methods, ("sheep", "grass"))
    heights = [3.6, figures.panels_height(rows, legend)]
    figure = figures.new_figure(sum(heights))
    above, below = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]
    figures.draw_bars(above.subplots(), classes, ours, papers)
    figures.draw_panels(below, rows, legend)
    return figure


def figure6(results: Mapping[str, Result]) -> Figure:
    return figures.panels_figure(*_example(_methods(results), ("cow", "grass", "tree")))


def _methods(results: Mapping[str, Result]) -> dict[str, Result]:
    return {title: results[name] for title, (name, _) in MA.items()}


def _texton_sweep(results: Mapping[str, Result]) -> list[Result]:
    parent, _ = MA_TEXTONS
    return sorted(sweeps_among(list(results.values()))[parent], key=lambda result: result.swept["textons"])


def _papers_cells(printed: Mapping[str, Decimal]) -> dict[str, Cell]:
    return {
        "pixel_accuracy": printed["pixel_accuracy"],
        "training_seconds_per_image": round(60 * printed["training_minutes"], 1),
        "labelling_seconds_per_image": printed["labelling_seconds"],
    }


def _example(
    methods: Mapping[str, Result], classes: tuple[str, ...]
) -> tuple[list[list[Panel]], dict[str, Array]]:
    """An image of these classes under every method, in two rows, and its legend."""
    name = showing(methods[_ALL_CUES], classes)
    panels = label_panels(methods, name)
    half = (len(panels) + 1) // 2
    return [panels[:half], panels[half:]], legend_of(methods.values(), [name])


def _texton_colours(textons: Array) -> Array:
    # Irrational steps never come round to the same colour.
    steps = textons[..., None] * np.array([0.618034, 0.414214, 0.732051]) % 1
    return hsv_to_rgb([0, 0.35, 0.45] + steps * [1, 0.6, 0.55])
