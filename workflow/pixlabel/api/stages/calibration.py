"""What is fitted on validation images, one part at a time, each on top of those before it.

Where there are no validation images, the training images stand in.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from pixlabel.api.stages.examples import LabelledImages
from pixlabel.api.stages.judging import Run, chosen_runs
from pixlabel.core.grid import VOID, Array, Scores, Window
from pixlabel.core.lazy import Lazy, once
from pixlabel.core.protocols import Classifier, Codes, Consistency, Prior, ScoredExample
from pixlabel.core.threads import cores_that_fit, thread_map
from pixlabel.core.tiling import decide
from pixlabel.core.workload import TILE_BYTES, working_bytes
from pixlabel.datasets.records import Sample
from pixlabel.learn.confidence import Confidence
from pixlabel.learn.temperature import honest_temperature
from pixlabel.parts.inference import classify_run, infer_run

# A few weights need no more than this, and it bounds time and memory.
MOST_EXAMPLES = 500
MOST_PIXELS = 8_000_000
MOST_SCORES = 150_000_000
CONFIDENCE_PIXELS, CONFIDENCE_SCORES = 2_000_000, 1_000_000

Scoring = Callable[[Sequence[Codes], Window], list[Scores]]


def calibrate_classifier(classifier: Classifier, settings: object, images: LabelledImages) -> Classifier:
    runs = _chosen(images, classifier)
    with cores_that_fit(working_bytes(images.largest)):
        return classifier.calibrated(Lazy(len(runs), lambda index: runs[index][0]), settings)


def calibrate_prior(prior: Prior, settings: object, classifier: Classifier, images: LabelledImages) -> Prior:
    # A prior looks perfect on its training images, so without validation images it keeps its defaults.
    chosen = _chosen(images, classifier) if images.are_held_out else []
    return prior.calibrated(_Scored(chosen, partial(classify_run, classifier)), settings)


def fit_consistency(
    kind: type[Consistency],
    settings: object,
    classifier: Classifier,
    prior: Prior | None,
    images: LabelledImages,
) -> Consistency:
    return kind.fit(_Scored(_chosen(images, classifier), partial(infer_run, classifier, prior)), settings)


def fit_confidence(
    classifier: Classifier,
    prior: Prior | None,
    consistency: Consistency | None,
    training: Sequence[Sample],
    images: LabelledImages,
) -> Confidence:
    """For the final scores. Training images show a CRF's sharpening, but only a trial shows overfitting."""
    rates = tuple(np.mean([np.array(sample.class_pixels) > 0 for sample in training], axis=0).tolist())
    of_trials = max(1.0, getattr(classifier, "temperature", 1.0))
    if not (images.are_held_out or consistency):
        return Confidence(of_trials, rates)
    runs = _chosen(images, classifier, CONFIDENCE_PIXELS)

    def sample(index: int) -> list[tuple[Array, Array]]:
        run, rng = (
            _with_scores(runs[index], partial(infer_run, classifier, prior)),
            np.random.default_rng(index),
        )
        return [
            pixels_of(example, CONFIDENCE_SCORES // images.class_count // len(runs) // len(run), rng)
            for example in run
        ]

    def pixels_of(example: ScoredExample, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        scores = decide(example.scores, consistency, example.codes, example.window)
        picked = rng.permutation(np.argwhere(example.labels != VOID))[:count]
        logits = np.full((len(picked), images.class_count), -np.inf, np.float32)
        logits[:, scores.classes] = scores.values[*(picked // scores.stride).T]
        return logits, example.labels[*picked.T]

    samples = chain.from_iterable(thread_map(sample, range(len(runs)), bytes_each=TILE_BYTES))
    temperature = honest_temperature(*map(np.concatenate, zip(*samples, strict=True)))
    if not images.are_held_out:
        temperature = max(1.0, temperature) * of_trials
    return Confidence(temperature, rates)


def _chosen(images: LabelledImages, classifier: Classifier, most: int = MOST_PIXELS) -> Sequence[Run]:
    available = images.examples(classifier.stride)
    budget = min(most, MOST_SCORES * classifier.stride**2 // available.class_count)
    return chosen_runs(available, classifier, budget, MOST_EXAMPLES)


def _with_scores(run: Run, score: Scoring) -> list[ScoredExample]:
    scores = score([example.codes for example in run], run[0].window)
    return [ScoredExample(**vars(example), scores=own) for example, own in zip(run, scores, strict=True)]


class _Scored(Sequence[ScoredExample]):
    """All are scored when the first is asked for, so a part that fits nothing costs nothing."""

    def __init__(self, runs: Sequence[Run], score: Scoring) -> None:
        scored = partial(thread_map, lambda index: _with_scores(runs[index], score), bytes_each=TILE_BYTES)
        self._all = once(lambda: list(chain.from_iterable(scored(range(len(runs))))))

    def __len__(self) -> int:
        return len(self._all())

    def __getitem__(self, index: Any) -> Any:
        return self._all()[index]
