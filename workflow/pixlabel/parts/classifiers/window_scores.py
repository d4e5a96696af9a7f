"""The first stage of `combined`: linear scores of windows' Fisher vectors, for each cue and radius."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.grid import Array, Grid, Window, cells
from pixlabel.core.protocols import Codes, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.learn.budget import affordable
from pixlabel.learn.fisher import AT_ONCE, LinearModel, Windows, fisher_logits, fisher_vectors
from pixlabel.learn.folded_softmax import fit_folds, packed
from pixlabel.learn.network import softmax
from pixlabel.learn.sampling import sample_pixels, sampling_rates

if TYPE_CHECKING:
    from pixlabel.config.methods.combined import ContextNetworkSettings

FOLDS = 5
PIXELS_PER_WINDOW = 128  # closer windows are too alike to teach anything new

# Model files rely on these without storing them.
STRIDE = 8
CODES_READ = 10  # along a radius, at least, before some are skipped
FLOOR = 1e-4  # of a probability, so that no single cue can veto a class
SHARPNESS, LEANING = 2.0, 0.6  # of `verdict`


@dataclass(frozen=True)
class WindowScores:
    cues: tuple[str, ...]  # names of codes
    radii: tuple[int, ...]
    words: int
    models: tuple[Array, ...]  # for each radius, for each cue: (length + 1, classes)
    log_shares: Array  # of each class among the training windows

    @classmethod
    def fit_folds(cls, training: TrainingSet, settings: "ContextNetworkSettings") -> list[Self]:
        """One for each fold of `folds_of`, which it has not seen."""
        cues, radii = tuple(settings.encoders()), settings.context_radii
        words, seed = settings.fisher_words, settings.seed
        kinds = list(product(radii, cues))
        first = training.examples[0].codes
        size = sum(2 * words * (first[cue].values.shape[-1] - 1) for _, cue in kinds)
        windows = min(settings.window_samples, cells(int(training.pixels.sum()), PIXELS_PER_WINDOW))
        windows = affordable(windows, size, settings.memory_mb, "windows")
        rates = sampling_rates(training.class_pixels.sum(axis=0), windows)

        def sample(index: int) -> tuple[Array, ...]:
            example = training.examples[index]
            rows, columns = sample_pixels(example.labels, rates, np.random.default_rng([seed, index, 1]))
            centres = np.column_stack([rows, columns]) + example.window[:2] + 0.5
            return (
                example.labels[rows, columns],
                folds_of(training, index, example.labels.shape[1])[columns],
                *(
                    _packed_vectors(_windows(example.codes[cue], centres, radius), words)
                    for radius, cue in kinds
                ),
            )

        samples = thread_map(sample, range(len(training.pixels)))
        label_pieces, fold_pieces, *vector_pieces = zip(*samples, strict=True)
        labels = np.concatenate(label_pieces)
        folds = holding_out(labels, np.concatenate(fold_pieces))

        def fit(pieces: Sequence[Array]) -> Array:
            return fit_folds(np.concatenate(pieces), labels, folds, FOLDS, training.class_count, seed)

        fitted = zip(
            *thread_map(fit, vector_pieces, bytes_each=len(labels) * size // len(kinds)), strict=True
        )
        counts = np.bincount(labels, minlength=training.class_count)
        log_shares = np.log((counts + 1) / len(labels), dtype=np.float32)
        return [cls(cues, radii, words, models, log_shares) for models in fitted]

    @classmethod
    def mean(cls, folds: Sequence[Self]) -> Self:
        models = zip(*(fold.models for fold in folds), strict=True)
        return replace(folds[0], models=tuple(np.mean(alike, axis=0) for alike in models))

    def __call__(self, codes: Codes, radius: int, region: Window) -> Array:
        """(rows, columns, cues, classes) log-probabilities, for a region's cells of `spacing(radius)`."""
        centres = cell_centres(region, spacing(radius))
        models = self._linear_models[self.radii.index(radius) * len(self.cues) :]

        def cue_logits(cue: str, model: LinearModel) -> Array:
            return fisher_logits(_windows(codes[cue], centres.reshape(-1, 2), radius), model)

        each = np.stack(list(map(cue_logits, self.cues, models)), axis=1)
        return np.log(softmax(each) + FLOOR).reshape(*centres.shape[:2], *each.shape[1:])

    @cached_property
    def _linear_models(self) -> list[LinearModel]:
        return [LinearModel.of(model, self.words) for model in self.models]

    def verdict(self, mean: Array) -> Array:
        """Logits from a mean of log-probabilities, which is too unsure and leans to common classes."""
        return SHARPNESS * (mean - LEANING * self.log_shares)


def spacing(radius: int) -> int:
    """Wide windows change slowly, so they lie further apart."""
    return max(1, 2 * radius // 3 // STRIDE) * STRIDE


def _windows(codes: Grid, centres: Array, radius: int) -> Windows:
    return Windows.of(codes, centres, (radius, radius), skip=max(1, radius // codes.stride // CODES_READ))


def _packed_vectors(windows: Windows, words: int) -> Array:
    """Only a few exist in float32 at a time."""
    pieces = np.split(windows.centres, range(AT_ONCE, len(windows.centres), AT_ONCE))
    return np.concatenate([packed(fisher_vectors(windows._replace(centres=at), words)) for at in pieces])


def cell_centres(region: Window, stride: int) -> Array:
    """(rows, columns, 2) in pixels. A cell that reaches past the image has its centre within."""
    centres = (np.moveaxis(np.mgrid[region.slices(stride)], 0, 2) + 0.5) * stride
    return np.minimum(centres, region[2:])


def folds_of(training: TrainingSet, index: int, columns: int) -> Array:
    """The fold of each column of an example. With too few examples, each is cut into upright stripes."""
    stripes = cells(FOLDS, len(training.pixels))
    return (index * stripes + np.arange(columns) * stripes // columns) % FOLDS


def holding_out(labels: Array, folds: Array) -> Array:
    """A class that lies in one fold is never held out, or the next stage would distrust its score."""
    classes_by_fold = np.unique(labels.astype(np.intp) * FOLDS + folds) // FOLDS
    return np.where(np.bincount(classes_by_fold)[labels] > 1, folds, -1)
