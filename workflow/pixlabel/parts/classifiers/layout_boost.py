"""The classifier of Ma et al.: JointBoost over texture-layout filters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from pixlabel.core.grid import VOID, Array, Window, cell_labels, cells
from pixlabel.core.progress import Progress
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.threads import thread_map
from pixlabel.learn.budget import within_budget
from pixlabel.learn.jointboost import add_votes, boost
from pixlabel.learn.temperature import likeliest_temperature
from pixlabel.learn.texture_layout import LEVELS, STRIDE, Layouts, random_filters

if TYPE_CHECKING:
    from pixlabel.config.methods.textonboost import BoostSettings

BLOCK = 1024  # cells whose scores stay in the processor's cache
CALIBRATION_LEVELS = 30_000_000  # responses, a byte each, that calibration may hold
CALIBRATION_CELLS = 100_000
TEMPERATURES = 0.25, 8.0


@dataclass(frozen=True)
class LayoutBoost:
    textons: Array  # those that the filters use
    filters: Array  # (rounds, 5), with indices into `textons`
    thresholds: Array  # (rounds,)
    answers: Array  # (rounds, 2, len(classes))
    classes: Array  # those that training saw
    class_count: int
    temperature: float
    training_accuracy: Array  # (rounds,), over labelled cells
    validation_accuracy: Array  # the same; empty until calibrated

    @property
    def stride(self) -> int:
        return STRIDE

    @classmethod
    def fit(cls, training: TrainingSet, settings: "BoostSettings") -> Self:
        layouts, labels = _training_cells(training, settings)
        classes, labels = np.unique(labels, return_inverse=True)
        filter_rng, sample_rng = np.random.default_rng(settings.seed).spawn(2)
        offers = (
            random_filters(
                filter_rng,
                settings.candidates,
                textons=settings.textons,
                smallest=settings.layout_smallest,
                largest=settings.layout_largest,
                reach=settings.layout_reach,
            )
            for _ in range(settings.rounds)
        )
        boosting = boost(
            layouts,
            labels.astype(np.uint8),
            offers,
            level_count=LEVELS,
            first_sample=settings.stump_sample,
            rng=sample_rng,
        )
        chosen = list(Progress(boosting, "Boosting", total=settings.rounds, unit="round", mininterval=3))
        filters = np.array([each.candidate for each in chosen])
        used, filters[:, 0] = np.unique(filters[:, 0], return_inverse=True)
        return cls(
            textons=used,
            filters=filters,
            thresholds=np.array([each.threshold for each in chosen], np.uint8),
            answers=np.array([each.answers for each in chosen]),
            classes=classes,
            class_count=training.class_count,
            temperature=1.0,
            training_accuracy=np.array([each.accuracy for each in chosen]),
            validation_accuracy=np.empty(0),
        )

    def calibrated(self, examples: Sequence[Example], settings: None = None) -> Self:
        """With the accuracy after each round, and the temperature under which the labels are likeliest."""
        levels, labels = self._validation_cells(examples)
        if not len(labels):
            return self
        scores = np.zeros((len(self.classes), len(labels)), np.float32)
        accuracy = np.empty(len(self.filters))
        seen, channels = np.isin(labels, self.classes), np.searchsorted(self.classes, labels)
        for m in range(len(self.filters)):
            add_votes(levels[m : m + 1], self.thresholds[m:], self.answers[m:], scores)
            accuracy[m] = np.count_nonzero(self.classes[scores.argmax(axis=0)] == labels) / len(labels)
        temperature = likeliest_temperature(scores.T[seen], channels[seen], TEMPERATURES)
        return replace(self, temperature=temperature, validation_accuracy=accuracy)

    def log_probabilities(self, codes: Codes, window: Window) -> Array:
        shape = cells(window.shape[0], STRIDE), cells(window.shape[1], STRIDE)
        texton_map, corner = _context(codes, window, self._reach)
        layouts = Layouts.of([texton_map], [np.argwhere(np.ones(shape, bool)) + corner], self.textons)
        result = np.full((shape[0] * shape[1], self.class_count), -np.inf, np.float32)
        for start in range(0, len(result), BLOCK):
            block = slice(start, start + BLOCK)
            levels = layouts[block].levels(self.filters)
            scores = np.zeros((len(self.classes), levels.shape[1]), np.float32)
            add_votes(levels, self.thresholds, self.answers, scores)
            result[block, self.classes] = scores.T / self.temperature
        return result.reshape(*shape, self.class_count)

    @property
    def _reach(self) -> int:
        return int(np.abs(self.filters[:, 1:]).max()) * STRIDE

    def _validation_cells(self, examples: Sequence[Example]) -> tuple[Array, Array]:
        """The (rounds, cells) levels and the labels of labelled cells, thinned evenly if there are many."""
        quota = cells(min(CALIBRATION_CELLS, CALIBRATION_LEVELS // len(self.filters)), max(1, len(examples)))

        def respond(index: int) -> tuple[Array, Array]:
            texton_map, places, labels = _labelled_cells(examples[index], self._reach)
            kept = np.linspace(0, len(labels), min(quota, len(labels)), endpoint=False, dtype=int)
            return Layouts.of([texton_map], [places[kept]], self.textons).levels(self.filters), labels[kept]

        nothing = np.empty((len(self.filters), 0), np.uint8), np.empty(0, np.uint8)
        levels, labels = zip(nothing, *thread_map(respond, range(len(examples))), strict=True)
        return np.hstack(levels), np.hstack(labels)


def _context(codes: Codes, window: Window, reach: int) -> tuple[Array, tuple[int, int]]:
    """The textons that filters can see from a window, and the cell of them at which the window starts."""
    textons = codes["textons"]
    context = window.grown(reach, textons.values.shape, STRIDE)
    inner = window.within(context)
    return textons.over(context), (inner.top // STRIDE, inner.left // STRIDE)


def _labelled_cells(example: Example, reach: int) -> tuple[Array, Array, Array]:
    """An example's textons, the (row, column) of its labelled cells in them, and their labels."""
    texton_map, corner = _context(example.codes, example.window, reach)
    labels = cell_labels(example.labels, STRIDE)
    labelled = labels != VOID
    # A copy, so that the whole image's map can be freed.
    return texton_map.copy(), (np.argwhere(labelled) + corner).astype(np.int32), labels[labelled]


def _training_cells(training: TrainingSet, settings: "BoostSettings") -> tuple[Layouts, Array]:
    textons, reach, budget = settings.textons, settings.layout_reach, settings.memory_mb * 2**20
    labelled = np.flatnonzero(training.class_pixels.any(axis=1))
    # Bytes for each cell: integral images and the map, with a third more for context; weights and places.
    cell_bytes = (2 * textons + STRIDE**2) * 4 / 3 + 4 * training.class_count + 64
    costs = training.pixels[labelled] / STRIDE**2 * cell_bytes
    chosen = labelled[within_budget(training.class_pixels[labelled], costs, budget, seed=settings.seed)]
    gathered = thread_map(lambda index: _labelled_cells(training.examples[index], reach), chosen.tolist())
    texton_maps, places, labels = zip(*gathered, strict=True)
    return Layouts.of(texton_maps, places, np.arange(textons)), np.concatenate(labels)
