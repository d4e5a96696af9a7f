"""Scores of predicted labels against true ones. Every figure comes from pixel counts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.evaluate.objects.matching import object_scores

METRICS = {
    "pixel_accuracy": "Pixel accuracy",
    "class_average_accuracy": "Class average",
    "mean_iou": "Mean IoU",
}
ALL_METRICS = METRICS | {"mean_dice": "Mean Dice", "kappa": "Cohen's kappa"}  # tables keep to the first three

_PIXELS_AT_ONCE = 1 << 18  # bincount widens each pixel to 8 bytes
_RESAMPLES = 1000
_MOST_BATCHES = 500


def confusion(truth: Array, predicted: Array, class_count: int) -> Array:
    """(classes, classes + 1) pixel counts, true class by predicted class.

    Pixels whose truth is void are not counted. The last column holds those that were predicted void.
    """
    if truth.shape != predicted.shape:
        raise ValueError(f"the truth is {truth.shape}, but the prediction is {predicted.shape}")
    side = class_count + 1
    counts = np.zeros(side * side, np.int64)
    rows_at_once = max(1, _PIXELS_AT_ONCE // truth[0].size)
    for top in range(0, len(truth), rows_at_once):
        rows = slice(top, top + rows_at_once)
        pairs = np.minimum(truth[rows], class_count).astype(np.uint16) * side
        pairs += np.minimum(predicted[rows], class_count)
        counts += np.bincount(pairs.ravel(), minlength=side * side)
    return counts.reshape(side, side)[:-1]


class Lead(NamedTuple):
    """A difference of scores, and its 95% interval."""

    difference: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0


@dataclass(frozen=True)
class Tally:
    """The pixel counts of one split."""

    names: tuple[str, ...]
    confusion: Array  # summed over the images
    correct: Array  # (images, classes) uint32, like the next two
    true: Array
    predicted: Array  # among the pixels whose truth is not void
    objects: Array | None = None  # (images, 3): true, found and matched ones, where the masks number them

    @classmethod
    def of(cls, items: Iterable[tuple[Any, ...]], class_count: int) -> Self:
        """From each image's name, its confusion matrix, and any `matches`. The matrices are not kept."""
        names, counts, objects = [], [], []
        total = np.zeros((class_count, class_count + 1), np.int64)
        for name, matrix, *matched in items:
            objects += matched
            names.append(name)
            counts.append(
                np.array([matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)[:-1]], np.uint32)
            )
            total += matrix
        correct, true, predicted = np.array(counts, np.uint32).reshape(-1, 3, class_count).swapaxes(0, 1)
        return cls(tuple(names), total, correct, true, predicted, np.array(objects) if objects else None)

    def scores(self, metrics: Iterable[str] = METRICS) -> dict[str, float]:
        """NaN where no pixel is labelled."""
        scores = _scores(*self._totals())
        return {metric: float(scores[metric]) for metric in metrics}

    def image_scores(self) -> tuple[dict[str, Array], Array]:
        """`ALL_METRICS` of each image, and its (images, classes) IoU."""
        counts = [each.astype(np.int64) for each in (self.correct, self.true, self.predicted)]
        return _scores(*counts), _class_scores(*counts)["iou"]

    def class_scores(self) -> dict[str, Array]:
        """Accuracy (recall), precision, IoU and Dice of each class, or NaN where the truth lacks it."""
        return _class_scores(*self._totals())

    def image_accuracies(self) -> Array:
        return _ratio(self.correct.sum(axis=1), self.true.sum(axis=1))

    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% intervals of `ALL_METRICS`, or NaN with fewer than two labelled images."""
        return {metric: _interval(values) for metric, values in self._resampled.items()}

    def lead_over(self, other: "Tally", metric: str) -> Lead:
        """Of two labellings of the same images. What makes an image hard for both cancels out."""
        difference = self.scores([metric])[metric] - other.scores([metric])[metric]
        if sorted(self.names) != sorted(other.names):
            return Lead(difference, np.nan, np.nan)
        return Lead(difference, *_interval(self._resampled[metric] - other._resampled[metric]))

    @cached_property
    def _resampled(self) -> dict[str, Array]:
        """A Bayesian bootstrap (Rubin 1981) of images, since the pixels of one are far from independent.

        Every image keeps some weight, so no draw loses a rare class. Past a few hundred, images are dealt
        into random batches first, which leaves the variance of every sum as it is.
        """
        random, by_name = np.random.default_rng(0), np.argsort(self.names, kind="stable")
        images = random.permutation(by_name[self.true[by_name].any(axis=1)])
        if len(images) < 2:
            return dict.fromkeys(ALL_METRICS, np.array([np.nan]))
        batches = min(len(images), _MOST_BATCHES)
        starts = np.arange(batches) * len(images) // batches
        # This shape gives the variance of drawing with replacement.
        weights = random.gamma(1 - 1 / batches, size=(_RESAMPLES, batches))
        counts = (self.correct, self.true, self.predicted)
        return _scores(
            *(weights @ np.add.reduceat(each[images], starts, dtype=np.float64) for each in counts)
        )

    def _totals(self) -> tuple[Array, Array, Array]:
        return self.confusion.diagonal(), self.confusion.sum(axis=1), self.confusion.sum(axis=0)[:-1]


def summarise(tally: Tally, classes: Sequence[str]) -> dict[str, Any]:
    """One split's part of `metrics.json`. A figure that does not exist is None."""
    class_scores = tally.class_scores()
    pixels = tally.confusion.sum(axis=1)
    return {
        **{metric: _or_none(value) for metric, value in tally.scores(ALL_METRICS).items()},
        "intervals": {
            metric: None if np.isnan(low) else [low, high]
            for metric, (low, high) in tally.intervals().items()
        },
        "images": len(tally.names),
        "classes": list(classes),
        "per_class": {
            name: {score: _or_none(values[index]) for score, values in class_scores.items()}
            | {"pixels": int(pixels[index])}
            for index, name in enumerate(classes)
        },
    } | ({} if tally.objects is None else {"objects": object_scores(tally.objects)})


def score_table(summary: Mapping[str, Any]) -> str:
    """A summary as plain text, in percent."""
    width = max(map(len, [*summary["classes"], *ALL_METRICS.values()]))

    def line(name: str, *cells: str) -> str:
        return (name.ljust(width) + "".join(cell.rjust(11) for cell in cells)).rstrip()

    lines = [line("Class", "Accuracy", "Precision", "IoU", "Dice", "Pixels")]
    for name, scores in summary["per_class"].items():
        shares = (_percent(scores[score]) for score in ("accuracy", "precision", "iou", "dice"))
        lines.append(line(name, *shares, f" {scores['pixels']:,}"))
    lines.append("")
    for metric, title in ALL_METRICS.items():
        interval = summary["intervals"][metric]
        spread = f"  (95% interval {_percent(interval[0])} to {_percent(interval[1])})" if interval else ""
        lines.append(line(title, _percent(summary[metric])) + spread)
    if objects := summary.get("objects"):
        found = f"  ({objects['found']:,} found, of {objects['true']:,} true objects)"
        lines += [
            line("Object F1", _percent(objects["f1"])),
            line("Count error", _percent(objects["count_error"])) + found,
        ]
    return "\n".join(lines)


def _class_scores(correct: Array, true: Array, predicted: Array) -> dict[str, Array]:
    present = true > 0
    return {
        "accuracy": _ratio(correct, true),
        "precision": _ratio(correct, predicted * present),
        "iou": _ratio(correct, (true + predicted - correct) * present),
        "dice": _ratio(2 * correct, (true + predicted) * present),
    }


def _scores(correct: Array, true: Array, predicted: Array) -> dict[str, Array]:
    """Classes lie along the last axis."""
    by_class = _class_scores(correct, true, predicted)
    present, pixels = np.count_nonzero(true, axis=-1), true.sum(axis=-1, dtype=np.float64)
    by_chance = (true.astype(np.float64) * predicted).sum(axis=-1)
    return {
        "pixel_accuracy": _ratio(correct.sum(axis=-1), true.sum(axis=-1)),
        "class_average_accuracy": _ratio(np.nansum(by_class["accuracy"], axis=-1), present),
        "mean_iou": _ratio(np.nansum(by_class["iou"], axis=-1), present),
        "mean_dice": _ratio(np.nansum(by_class["dice"], axis=-1), present),
        "kappa": _ratio(correct.sum(axis=-1) * pixels - by_chance, pixels**2 - by_chance),
    }


def _interval(draws: Array) -> tuple[float, float]:
    low, high = np.quantile(draws, (0.025, 0.975)).tolist()
    return low, high


def _ratio(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.full(np.shape(whole), np.nan), where=whole > 0)


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
