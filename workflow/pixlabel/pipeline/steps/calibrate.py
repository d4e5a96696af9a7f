"""What is fitted on validation images, one part at a time, each on top of those before it."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pixlabel.core.grid import Scores
from pixlabel.core.protocols import Classifier, Example, Prior, ScoredExample
from pixlabel.core.registry import part_class
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import TILES_AT_ONCE
from pixlabel.io import storage
from pixlabel.learn.budget import taking_turns
from pixlabel.parts.inference import classify, infer
from pixlabel.pipeline.steps.examples import Lazy, training_set
from pixlabel.pipeline.steps.parts import build, keywords

# A few weights need no more than this, and it bounds time and memory.
MOST_EXAMPLES = 500
MOST_PIXELS = 8_000_000
MOST_SCORES = 150_000_000


def classifier(folder: Path, classifier: str, settings: dict[str, Any], examples: dict[str, Any]) -> None:
    fitted: Classifier = build(classifier)
    storage.save(folder / "part.h5", fitted.calibrated(_chosen(examples, fitted), **keywords(settings)))


def prior(
    folder: Path, classifier: str, prior: str, settings: dict[str, Any], examples: dict[str, Any] | None
) -> None:
    fitted: Classifier = build(classifier)
    chosen = _chosen(examples, fitted) if examples else []
    scored = _scored(chosen, lambda example: classify(fitted, example.codes, example.window))
    storage.save(folder / "part.h5", build(prior).calibrated(scored, **keywords(settings)))


def consistency(
    folder: Path,
    classifier: str,
    prior: str | None,
    kind: str,
    settings: dict[str, Any],
    examples: dict[str, Any],
) -> None:
    fitted: Classifier = build(classifier)
    weighted: Prior | None = build(prior)

    def score(example: Example) -> Scores:
        log_prior = weighted.log_prior(example.codes) if weighted else None
        return infer(fitted, log_prior, example.codes, example.window)

    scored = _scored(_chosen(examples, fitted), score)
    storage.save(folder / "part.h5", part_class(kind).fit(scored, **keywords(settings)))


def _chosen(argument: dict[str, Any], classifier: Classifier) -> Sequence[Example]:
    available = training_set(argument, stride=classifier.stride)
    order = taking_turns(available.class_pixels, seed=0)[:MOST_EXAMPLES]
    budget = min(MOST_PIXELS, MOST_SCORES * classifier.stride**2 // available.class_count)
    chosen = sorted(order[: max(1, int((available.pixels[order].cumsum() <= budget).sum()))])
    return Lazy(len(chosen), lambda index: available.examples[chosen[index]])


def _scored(examples: Sequence[Example], score: Callable[[Example], Scores]) -> Sequence[ScoredExample]:
    """All are scored when the first is asked for, so a part that fits nothing costs nothing."""

    @cache
    def everything() -> list[ScoredExample]:
        scores = thread_map(score, examples, at_most=TILES_AT_ONCE)
        return [ScoredExample(**vars(example), scores=s) for example, s in zip(examples, scores, strict=True)]

    return Lazy(len(examples), lambda index: everything()[index])
