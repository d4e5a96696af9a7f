"""What is fitted on validation images, one part at a time, each on top of those before it.

Where there are no validation images, the training images stand in.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from pixlabel.api.stages.examples import LabelledImages
from pixlabel.core.grid import VOID, Array, Scores
from pixlabel.core.lazy import Lazy
from pixlabel.core.protocols import Classifier, Consistency, Example, Prior, ScoredExample
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import decide
from pixlabel.core.workload import TILES_AT_ONCE
from pixlabel.datasets.records import Sample
from pixlabel.learn.budget import affordable_turns
from pixlabel.learn.confidence import Confidence
from pixlabel.learn.temperature import honest_temperature
from pixlabel.parts.inference import classify, infer

# A few weights need no more than this, and it bounds time and memory.
MOST_EXAMPLES = 500
MOST_PIXELS = 8_000_000
MOST_SCORES = 150_000_000
CONFIDENCE_PIXELS, CONFIDENCE_SCORES = 2_000_000, 1_000_000


def calibrate_classifier(classifier: Classifier, settings: object, images: LabelledImages) -> Classifier:
    return classifier.calibrated(_chosen(images, classifier), settings)


def calibrate_prior(prior: Prior, settings: object, classifier: Classifier, images: LabelledImages) -> Prior:
    # A prior looks perfect on its training images, so without validation images it keeps its defaults.
    chosen = _chosen(images, classifier) if images.are_held_out else []
    return prior.calibrated(
        _scored(chosen, lambda example: classify(classifier, example.codes, example.window)), settings
    )


def fit_consistency(
    kind: type[Consistency],
    settings: object,
    classifier: Classifier,
    prior: Prior | None,
    images: LabelledImages,
) -> Consistency:
    def score(example: Example) -> Scores:
        log_prior = prior.log_prior(example.codes) if prior else None
        return infer(classifier, log_prior, example.codes, example.window)

    return kind.fit(_scored(_chosen(images, classifier), score), settings)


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
    examples = _chosen(images, classifier, CONFIDENCE_PIXELS)

    def sample(index: int) -> tuple[Array, Array]:
        example = examples[index]
        log_prior = prior.log_prior(example.codes) if prior else None
        scores = decide(
            infer(classifier, log_prior, example.codes, example.window),
            consistency,
            example.codes,
            example.window,
        )
        labelled = np.argwhere(example.labels != VOID)
        picked = np.random.default_rng(index).permutation(labelled)[
            : CONFIDENCE_SCORES // images.class_count // len(examples)
        ]
        logits = np.full((len(picked), images.class_count), -np.inf, np.float32)
        logits[:, scores.classes] = scores.values[*(picked // scores.stride).T]
        return logits, example.labels[*picked.T]

    samples = thread_map(sample, range(len(examples)), at_most=TILES_AT_ONCE)
    temperature = honest_temperature(*map(np.concatenate, zip(*samples, strict=True)))
    if not images.are_held_out:
        temperature = max(1.0, temperature) * of_trials
    return Confidence(temperature, rates)


def _chosen(images: LabelledImages, classifier: Classifier, most: int = MOST_PIXELS) -> Sequence[Example]:
    available = images.examples(classifier.stride)
    budget = min(most, MOST_SCORES * classifier.stride**2 // available.class_count)
    chosen = affordable_turns(available.class_pixels, available.pixels, budget, most=MOST_EXAMPLES)
    return Lazy(len(chosen), lambda index: available.examples[chosen[index]])


def _scored(examples: Sequence[Example], score: Callable[[Example], Scores]) -> Sequence[ScoredExample]:
    """All are scored when the first is asked for, so a part that fits nothing costs nothing."""

    @cache
    def everything() -> list[ScoredExample]:
        scores = thread_map(score, examples, at_most=TILES_AT_ONCE)
        return [ScoredExample(**vars(example), scores=s) for example, s in zip(examples, scores, strict=True)]

    return Lazy(len(examples), lambda index: everything()[index])
