"""What each section of the report says, worked out so that its template only lays it out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from pixlabel.core.grid import Array
from pixlabel.core.splits import SPLITS, Split
from pixlabel.core.version import VERSION
from pixlabel.datasets.records import Survey
from pixlabel.evaluate.objects.matching import object_scores
from pixlabel.report.charts import Chart, Line, colour
from pixlabel.report.gallery import data_uri, indexed_picture
from pixlabel.report.result import STEPS, Result
from pixlabel.report.studies.captions import CAPTIONS
from pixlabel.report.tables import Caption, Table

_MOST_CLASSES_IN_A_GRID = 30  # past this, the confusion matrix is a picture
_MIX_UPS = 8
_POINTS_ON_A_CURVE = 150
_HEAT = np.linspace((246, 248, 251), (10, 84, 160), 256).astype(np.uint8)


class MixUp(NamedTuple):
    true: int
    predicted: int
    of_class: float  # as a share of the true class
    of_errors: float  # as a share of all wrong pixels


@dataclass(frozen=True)
class Confusion:
    classes: list[int]  # those in the truth or the prediction
    shares: Array  # of each row's true pixels; NaN where it has none
    picture: str | None
    mix_ups: list[MixUp]


@dataclass(frozen=True)
class Exhibit:
    """A study's table or figure, or both."""

    caption: Caption
    table: Table | None
    picture: str | None


def as_yaml(result: Result) -> str:
    dataset, experiment = map(dict, result.entries)
    config = {"datasets": {result.dataset: dataset}, "experiments": {result.name: experiment}}
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None, width=72)
    return f"# pixlabel {VERSION}. Paths start at the folder that holds results/.\n{text}"


def class_scores(results: Sequence[Result]) -> list[dict[str, Array]]:
    return [result.scored.class_scores() for result in results]


def distinguishing(result: Result, results: Sequence[Result]) -> dict[str, Any]:
    """The settings in which `result` differs from another experiment of its method."""
    siblings = [other.settings for other in results if other.method == result.method]
    return {
        key: value
        for key, value in result.settings.items()
        if value is not None
        and value is not False
        and any(other.get(key, value) != value for other in siblings)
    }


def total_times(results: Sequence[Result]) -> list[float]:
    return [sum(result.seconds.get(step, 0) for step in STEPS) for result in results]


def fullest_survey(results: Sequence[Result]) -> Survey:
    """Experiments on one dataset may train on fewer of its images, or on scribbles."""
    return max(results, key=lambda result: (result.trained_on, not result.settings.get("scribbles"))).survey


def split_summary(survey: Survey) -> dict[Split, dict[str, Any]]:
    """For each split with images: their number, how much is labelled, and each class's share and images."""
    summary = {}
    for split in SPLITS:
        if samples := [sample for sample in survey.samples if sample.split == split]:
            pixels = np.array([sample.class_pixels for sample in samples])
            summary[split] = {
                "images": len(samples),
                "labelled": pixels.sum() / sum(sample.area for sample in samples),
                "shares": pixels.sum(axis=0) / max(pixels.sum(), 1),
                "class_images": np.count_nonzero(pixels, axis=0),
            }
    return summary


def image_sizes(survey: Survey) -> str:
    sizes = sorted(
        {
            (each.width, each.height, *(count for count in (each.slices, each.frames) if count > 1))
            for each in survey.samples
        },
        key=lambda size: (math.prod(size), size),
    )
    return " to ".join(" × ".join(map(str, size)) for size in dict.fromkeys([sizes[0], sizes[-1]]))


def objects_of(result: Result) -> dict[str, Any] | None:
    counts = result.scored.objects
    return object_scores(counts) if counts is not None and counts[:, 0].any() else None


def confusion_of(result: Result) -> Confusion:
    matrix = result.scored.confusion
    true = matrix.sum(axis=1)
    classes = np.flatnonzero(true + matrix.sum(axis=0)[:-1])
    shares = matrix[np.ix_(classes, classes)] / np.where(true, true, np.nan)[classes, None]
    picture = None
    if len(classes) > _MOST_CLASSES_IN_A_GRID:
        picture = indexed_picture(255 * np.sqrt(np.nan_to_num(shares)), _HEAT)
    return Confusion(classes.tolist(), shares, picture, _mix_ups(matrix))


def boosting_chart(result: Result) -> Chart | None:
    lines = []
    for index, (split, accuracies) in enumerate(result.curves.items()):
        if len(accuracies):
            rounds = np.unique(np.linspace(1, len(accuracies), _POINTS_ON_A_CURVE).round().astype(int))
            lines.append(Line(split, [(x, 100 * accuracies[x - 1]) for x in rounds.tolist()], colour(index)))
    if not lines:
        return None
    last = max(line.points[-1][0] for line in lines)
    ticks = {f"{x:g}": x for x in (1, *round_ticks(0, last)) if 1 <= x <= last and x == int(x)}
    return Chart("Boosting round", "Accuracy (%)", ticks, lines, dots=False)


def round_ticks(low: float, high: float) -> list[float]:
    """About five round numbers, from at most `low` to at least `high`."""
    if high - low < 0.1:
        low, high = low - 0.5, high + 0.5
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(factor * power for factor in (1, 2, 5, 10) if 6 * factor * power >= high - low)
    return [round(index * step, 6) for index in range(math.floor(low / step), math.ceil(high / step) + 1)]


def exhibits(folders: Sequence[Path]) -> Iterator[Exhibit]:
    """Whatever `write_study` left in these folders, each once."""
    for name, caption in CAPTIONS.items():
        table, figure = _first(folders, f"tables/{name}.csv"), _first(folders, f"figures/{name}.png")
        if table or figure:
            picture = data_uri(figure.read_bytes(), "png") if figure else None
            yield Exhibit(caption, Table.read(table, caption) if table else None, picture)


def _first(folders: Sequence[Path], name: str) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _mix_ups(matrix: Array) -> list[MixUp]:
    wrong = matrix[:, :-1] * (1 - np.eye(len(matrix), dtype=int))
    errors = matrix.sum() - matrix.trace()
    largest = np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:_MIX_UPS], wrong.shape)
    return [
        MixUp(true, predicted, pixels / matrix[true].sum(), pixels / errors)
        for true, predicted in zip(*largest, strict=True)
        if (pixels := wrong[true, predicted])
    ]
