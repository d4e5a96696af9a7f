"""From codes to scores: the classifier's log-probabilities plus the prior's, for the classes that matter."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, Scores, Window
from pixlabel.core.protocols import Classifier, Codes, Prior
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import Tile, labelling_tiles
from pixlabel.core.workload import TILES_AT_ONCE

Result = TypeVar("Result")

NEGLIGIBLE = math.log(1000)  # a class this far behind the best, in every cell, is dropped


def scored_tiles(
    classifier: Classifier,
    prior: Prior | None,
    codes: Codes,
    class_count: int,
    then: Callable[[Tile, Scores], Result],
) -> Iterator[Result]:
    """What `then` makes of each tile of an image and its scores, in the thread that scored it."""
    log_prior = prior.log_prior(codes) if prior else None
    tiles = labelling_tiles(codes.shape, classifier.stride, class_count, codes.band_count)
    return thread_map(
        lambda tile: then(tile, infer(classifier, log_prior, codes, tile.padded)),
        tiles,
        at_most=TILES_AT_ONCE,
    )


def classify(classifier: Classifier, codes: Codes, window: Window) -> Scores:
    values = classifier.log_probabilities(codes, window)
    return Scores(values, classifier.stride, np.arange(values.shape[2]), window)


def infer(classifier: Classifier, log_prior: Array | None, codes: Codes, window: Window) -> Scores:
    values = np.ascontiguousarray(classifier.log_probabilities(codes, window))
    if log_prior is not None:
        values += _stretched(log_prior, codes.shape, window, classifier.stride)
    contenders = np.flatnonzero(_closest_to_best(values) > -NEGLIGIBLE)
    return Scores(values.take(contenders, axis=2), classifier.stride, contenders, window)


def _stretched(log_prior: Array, shape: tuple[int, ...], window: Window, stride: int) -> Array:
    """The prior, interpolated bilinearly over the whole image, at the window's cells."""
    if log_prior.shape[:2] == (1, 1):
        return log_prior
    down, across = (
        _interpolation(span, stride / pixels, knots)
        for span, pixels, knots in zip(window.slices(stride), shape, log_prior.shape[:2], strict=False)
    )
    return np.tensordot(down, across @ log_prior, axes=1)


def _interpolation(span: slice, cell_size: float, knots: int) -> Array:
    centres = (np.arange(span.start, span.stop) + 0.5) * cell_size * knots - 0.5
    distances = np.abs(centres.clip(0, knots - 1)[:, None] - np.arange(knots))
    return np.maximum(1 - distances, 0).astype(np.float32)


@kernel
def _closest_to_best(values: Array) -> Array:
    """For each class, the most by which it leads or the least by which it trails, over all cells."""
    rows, columns, classes = values.shape
    closest = np.full(classes, -np.inf, np.float32)
    for row in range(rows):
        for column in range(columns):
            best = values[row, column, 0]
            for channel in range(1, classes):
                best = max(best, values[row, column, channel])
            for channel in range(classes):
                closest[channel] = max(closest[channel], values[row, column, channel] - best)
    return closest
