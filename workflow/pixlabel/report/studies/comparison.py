"""The methods against each other and the peer, part by part, and with fewer training images."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from pixlabel.config.studies import COMPARISON, PARTS, SCIENTIFIC, TRAINING_SIZE, Experiment
from pixlabel.evaluate.metrics import METRICS
from pixlabel.report.charts import Chart, Line, colour, places
from pixlabel.report.figures import chart_figure
from pixlabel.report.result import Result, grouped
from pixlabel.report.tables import Row, percent, score_cells, time_cells


def default_method_table(results: Mapping[str, Result]) -> list[Row]:
    return [
        {
            "dataset": dataset,
            **{
                keys["method"]: percent(results[name].test.scores()["mean_iou"]) for name, keys in experiments
            },
            **time_cells(results[experiments[-1][0]]),
        }
        for dataset, experiments in SCIENTIFIC.items()
    ]


def methods_table(results: Mapping[str, Result]) -> list[Row]:
    return [
        {
            "dataset": results[name].dataset,
            "masks": "scribbles" if keys.get("scribbles") else "full",
            "method": results[name].method,
            "experiment": name,
            **score_cells(results[name].test),
            **time_cells(results[name]),
        }
        for name, keys in COMPARISON
    ]


def parts_table(results: Mapping[str, Result]) -> list[Row]:
    rows: list[Row] = []
    for method, variants in _by_method(results, PARTS).items():
        baseline = variants[0].test.scores()
        for result in variants:
            gains = {
                f"{metric}_gain": None if result is variants[0] else percent(score - baseline[metric])
                for metric, score in result.test.scores().items()
            }
            parts = {key: result.settings[key] for key in ("prior", "consistency")}
            others = dict(PARTS)[result.name].keys() - {"dataset", "method", *parts}
            parts["other_keys"] = ", ".join(f"{key}: {result.settings.get(key)}" for key in sorted(others))
            rows.append(
                {"method": method, **parts, "experiment": result.name, **score_cells(result.test), **gains}
            )
    return rows


def training_size_table(results: Mapping[str, Result]) -> list[Row]:
    return [
        {
            "method": result.method,
            "training_images": result.trained_on,
            "experiment": result.name,
            **score_cells(result.test),
            **time_cells(result),
        }
        for result in (results[name] for name, _ in TRAINING_SIZE)
    ]


def training_size_figure(results: Mapping[str, Result]) -> Figure:
    ticks = places([results[name].trained_on for name, _ in TRAINING_SIZE])

    def chart(metric: str) -> Chart:
        lines = []
        for index, (method, sizes) in enumerate(_by_method(results, TRAINING_SIZE).items()):
            points = [(ticks[str(result.trained_on)], 100 * result.test.scores()[metric]) for result in sizes]
            lines.append(Line(method, points, colour(index)))
        return Chart("Training images", f"{METRICS[metric]} (%)", ticks, lines)

    return chart_figure([chart(metric) for metric in METRICS], "MSRC-21 test images")


def _by_method(results: Mapping[str, Result], experiments: Sequence[Experiment]) -> dict[str, list[Result]]:
    return grouped((results[name] for name, _ in experiments), lambda result: result.method)
