"""The first stage of `combined`: linear class scores of the Fisher vectors of windows, for each cue and radius."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from pixlabel.features.bilinear import add_interpolated
from pixlabel.grid import Array, Grid, Window, cells
from pixlabel.learn.fisher import fisher_vectors
from pixlabel.learn.folded_softmax import fit_folds, logits, packed
from pixlabel.learn.network import softmax
from pixlabel.parallel import thread_map
from pixlabel.parts.pixel_head import coarse_window, sample_pixels, sampling_rates
from pixlabel.parts.protocols import Codes, TrainingSet

log = logging.getLogger(__name__)

STRIDE = 8
FOLDS = 5
PIXELS_PER_WINDOW = 128  # closer windows are too alike to teach anything new
AT_ONCE = 64  # windows whose vectors stay in the processor's cache
FLOOR = 1e-4  # of a probability, so that no single cue can veto a class


@dataclass(frozen=True)
class WindowScores:
    cues: tuple[str, ...]  # names of codes
    radii: tuple[int, ...]
    words: int
    models: tuple[Array, ...]  # for each radius, for each cue: (length + 1, classes)

    @classmethod
    def fit_folds(
        cls,
        training: TrainingSet,
        *,
        cues: Sequence[str],
        radii: Sequence[int],
        words: int,
        windows: int,
        memory_mb: int,
        seed: int,
    ) -> list[Self]:
        """One for each fold of `folds_of`, which it has not seen."""
        kinds = list(product(radii, cues))
        first = training.examples[0].codes
        size = sum(2 * words * (first[cue].values.shape[-1] - 1) for _, cue in kinds)
        windows = min(windows, cells(int(training.pixels.sum()), PIXELS_PER_WINDOW))
        rates = sampling_rates(training.class_pixels.sum(axis=0), affordable(windows, size, memory_mb))

        def sample(index: int) -> tuple[Array, ...]:
            example = training.examples[index]
            rows, columns = sample_pixels(example.labels, rates, np.random.default_rng([seed, index, 1]))
            centres = np.column_stack([rows, columns]) + example.window[:2] + 0.5
            return (
                example.labels[rows, columns],
                folds_of(training, index, example.labels.shape[1])[columns],
                *(packed(describe(example.codes[cue], words, centres, radius)) for radius, cue in kinds),
            )

        label_pieces, fold_pieces, *vector_pieces = zip(
            *thread_map(sample, range(len(training.pixels))), strict=True
        )
        labels = np.concatenate(label_pieces)
        folds = holding_out(labels, np.concatenate(fold_pieces))

        def fit(pieces: Sequence[Array]) -> Array:
            return fit_folds(np.concatenate(pieces), labels, folds, FOLDS, training.class_count, seed)

        fitted = thread_map(fit, vector_pieces, at_most=4)
        return [cls(tuple(cues), tuple(radii), words, models) for models in zip(*fitted, strict=True)]

    @classmethod
    def mean(cls, folds: Sequence[Self]) -> Self:
        models = zip(*(fold.models for fold in folds), strict=True)
        return replace(folds[0], models=tuple(np.mean(alike, axis=0) for alike in models))

    def __call__(self, codes: Codes, window: Window) -> Array:
        """(rows, columns, radii · classes) over the cells of a window: the cues' mean log-probabilities."""
        shape = codes["image"].values.shape
        down, across = window.slices(STRIDE)
        rows, columns = (axis.ravel() for axis in np.mgrid[down, across])
        class_count = self.models[0].shape[1]
        scores = np.zeros((len(rows), len(self.radii) * class_count), np.float32)
        for level, radius in enumerate(self.radii):
            every = max(1, 2 * radius // 3 // STRIDE)  # wide windows change slowly, so they lie further apart
            region = coarse_window(window, shape, every * STRIDE)
            values = self.at(codes, level, cell_centres(region, every * STRIDE))
            inside = rows - region.top // STRIDE, columns - region.left // STRIDE
            add_interpolated(scores, level * class_count, values, every, *inside)
        return scores.reshape(down.stop - down.start, across.stop - across.start, -1)

    def at(self, codes: Codes, level: int, centres: Array) -> Array:
        pieces = np.split(centres.reshape(-1, 2), range(AT_ONCE, centres.size // 2, AT_ONCE))

        def log_probabilities(cue: str, model: Array) -> Array:
            vectors = (describe(codes[cue], self.words, piece, self.radii[level]) for piece in pieces)
            return np.log(softmax(np.concatenate([logits(model, piece) for piece in vectors])) + FLOOR)

        each = list(map(log_probabilities, self.cues, self.models[level * len(self.cues) :]))
        return np.mean(each, axis=0).reshape(*centres.shape[:2], -1)


def describe(codes: Grid, words: int, centres: Array, radius: int) -> Array:
    return fisher_vectors(codes, words, centres, (radius, radius), skip=max(1, radius // codes.stride // 10))


def cell_centres(region: Window, stride: int) -> Array:
    """(rows, columns, 2) in pixels. A cell that reaches past the image has its centre within."""
    centres = (np.moveaxis(np.mgrid[region.slices(stride)], 0, 2) + 0.5) * stride
    return np.minimum(centres, region[2:])


def folds_of(training: TrainingSet, index: int, columns: int) -> Array:
    """The fold of each column of an example. With too few examples, each is cut into upright stripes."""
    stripes = cells(FOLDS, len(training.pixels))
    return (index * stripes + np.arange(columns) * stripes // columns) % FOLDS


def holding_out(labels: Array, folds: Array) -> Array:
    """A class that lies in one fold is never held out, or the next stage would learn to distrust its score."""
    classes_by_fold = np.unique(np.column_stack([labels, folds]), axis=0)[:, 0]
    return np.where(np.bincount(classes_by_fold)[labels] > 1, folds, -1)


def affordable(windows: int, size: int, memory_mb: int) -> int:
    most = max(1, memory_mb * 2**20 // size)
    if most < windows:
        log.warning("To stay within its memory budget, training samples %d windows, not %d.", most, windows)
    return min(most, windows)
