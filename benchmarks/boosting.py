"""Boosting on weighted samples against the plain pass, and the two texton searches against each other."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from pixlabel.config.methods.textonboost import TextonBoost
from pixlabel.core.grid import VOID, Array, Grid, Scores, Window
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.registry import descriptor
from pixlabel.parts.classifiers.layout_boost import LayoutBoost
from pixlabel.parts.encoders.textons import Textons

Labelled = Sequence[tuple[Array, Array]]
Result = TypeVar("Result")

SAMPLES = 100_000  # pixels that the textons are learnt from


def measure(train: Labelled, test: Labelled, class_count: int) -> dict[str, float]:
    """CPU time and pixel accuracy, with the default settings. Compilation is left out."""
    exact = _textons(train)
    approximate = replace(exact, search="approximate", tolerance=TextonBoost().search_tolerance)
    figures = {}
    for textons in exact, approximate:
        _examples(textons, test[:1])
        seconds = _timed(partial(_examples, textons, test))[1]
        figures[f"{textons.search}_search_ms"] = 1000 * seconds / len(test)

    class_pixels = np.array(
        [np.bincount(labels.ravel(), minlength=VOID)[:class_count] for _, labels in train]
    )
    training = TrainingSet(
        _examples(exact, train), class_pixels, np.array([labels.size for _, labels in train])
    )
    held_out = _examples(exact, test)
    LayoutBoost.fit(training, TextonBoost(rounds=1).part().settings)
    for name, choice in ("sampled", TextonBoost()), ("plain", TextonBoost(stump_sample=0)):
        model, figures[f"{name}_seconds"] = _timed(partial(LayoutBoost.fit, training, choice.part().settings))
        figures[f"{name}_accuracy"] = _accuracy(model, held_out)
    return figures


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def _textons(train: Labelled) -> Textons:
    part = TextonBoost().part().inputs["textons"]
    cues = [descriptor(cue.kind, cue.settings) for cue in part.inputs.values()]
    rng = np.random.default_rng(0)
    sampled = []
    for image, labels in train:
        rows, columns = rng.integers(labels.shape, size=(min(labels.size, SAMPLES // len(train)), 2)).T
        sampled.append([cue(image)[rows, columns] for cue in cues])
    return Textons.fit(cues, [np.concatenate(each) for each in zip(*sampled, strict=True)], part.settings)


def _examples(textons: Textons, labelled: Labelled) -> list[Example]:
    return [
        Example(
            Codes(labels.shape, {"textons": Grid(textons(image), 1)}.__getitem__),
            Window.whole(labels.shape),
            labels,
        )
        for image, labels in labelled
    ]


def _accuracy(model: LayoutBoost, examples: Sequence[Example]) -> float:
    right = scored = 0
    for example in examples:
        values = model.log_probabilities(example.codes, example.window)
        labels = Scores(values, model.stride, np.arange(model.class_count), example.window).labels()
        right += int((labels == example.labels).sum())
        scored += int((example.labels != VOID).sum())
    return right / scored
