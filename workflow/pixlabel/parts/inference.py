"""From codes to scores: the classifier's log-probabilities plus the prior's, for the classes that matter."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple, TypeVar

import numpy as np

from pixlabel.core.grid import Array, Box, Scores, Window, runs, squares
from pixlabel.core.protocols import Classifier, Codes, Prior, VolumeClassifier
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import Tile, labelling_tiles
from pixlabel.core.workload import SMALL_PLANE, TILE_BYTES, working_bytes
from pixlabel.parts.contenders import contenders

Result = TypeVar("Result")

SLAB_BYTES = 2 * TILE_BYTES
PRIOR_CELL = 64  # pixels
NEGLIGIBLE = math.log(1000)  # a class this far behind the best, in every cell, is dropped


class Planes(NamedTuple):
    """An image or a stack, as parts see it."""

    codes: Callable[[int], Codes]  # of a plane
    wanted: Box  # what needs labels, at the working size
    slices: int = 1  # in each volume


def scored_tiles(
    classifier: Classifier,
    prior: Prior | None,
    planes: Planes,
    class_count: int,
    then: Callable[[int, Codes, Tile, Scores], Result],
) -> Iterator[Result]:
    """What `then` makes of each tile of each plane and its scores, in the thread that scored it."""
    wanted = planes.wanted

    def of_plane(index: int) -> Iterator[Result]:
        codes = planes.codes(index)
        log_prior = prior.log_prior(codes) if prior else None
        return thread_map(
            lambda tile: then(index, codes, tile, infer(classifier, log_prior, codes, tile.padded)),
            labelling_tiles(codes.shape, classifier.stride, class_count, codes.band_count, wanted.window),
            bytes_each=TILE_BYTES,
        )

    def of_slab(slab: Box) -> list[Result]:
        run, tile = list(map(planes.codes, slab.planes)), Tile(slab.window, slab.window)
        scored = zip(slab.planes, run, infer_run(classifier, prior, run, slab.window), strict=True)
        return [then(index, codes, tile, scores) for index, codes, scores in scored]

    if isinstance(classifier, VolumeClassifier):
        depth, side = classifier.block
        volumes = (
            range(own[0], own[-1] + 1)
            for _, (*own,) in groupby(wanted.planes, lambda at: at // planes.slices)
        )
        windows = [window.moved(wanted.window) for window in squares(wanted.window.shape, side)]
        slabs = [Box(run, window) for volume in volumes for run in runs(volume, depth) for window in windows]
        return chain.from_iterable(thread_map(of_slab, slabs, bytes_each=SLAB_BYTES))
    if len(wanted.planes) == 1 or wanted.size > SMALL_PLANE * len(wanted.planes):
        return chain.from_iterable(map(of_plane, wanted.planes))
    each = working_bytes(wanted.size // len(wanted.planes))
    return chain.from_iterable(
        thread_map(lambda index: list(of_plane(index)), wanted.planes, bytes_each=each)
    )


def classify_run(classifier: Classifier, run: Sequence[Codes], window: Window) -> list[Scores]:
    """With all classes. The run is one plane, or slices of one volume in their order."""
    first = run[0]
    if first.volume and isinstance(classifier, VolumeClassifier):
        slices = range(first.slice_index, run[-1].slice_index + 1)
        slab = classifier.slab_log_probabilities(first.volume, first.shape, Box(slices, window))
        planes = [slab[codes.slice_index - slices.start] for codes in run]
    else:
        planes = [classifier.log_probabilities(codes, window) for codes in run]
    return [Scores(values, classifier.stride, np.arange(values.shape[2]), window) for values in planes]


def infer_run(
    classifier: Classifier, prior: Prior | None, run: Sequence[Codes], window: Window
) -> list[Scores]:
    return [
        _with_prior(scores, prior.log_prior(codes) if prior else None, codes.shape)
        for codes, scores in zip(run, classify_run(classifier, run, window), strict=True)
    ]


def infer(classifier: Classifier, log_prior: Array | None, codes: Codes, window: Window) -> Scores:
    return _with_prior(classify_run(classifier, [codes], window)[0], log_prior, codes.shape)


def _with_prior(scores: Scores, log_prior: Array | None, shape: tuple[int, ...]) -> Scores:
    if log_prior is not None:
        np.add(scores.values, _stretched(log_prior, shape, scores.window, scores.stride), out=scores.values)
    return contenders(scores, NEGLIGIBLE)


class PartOfPrior(NamedTuple):
    """A whole image's prior, for a window of it that is labelled as an image of its own."""

    whole: Array
    shape: tuple[int, ...]
    window: Window

    def log_prior(self, codes: Codes) -> Array:
        return _stretched(self.whole, self.shape, self.window, PRIOR_CELL)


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
