"""Fitting a part to the training images. A classifier that fails on those very pixels says so."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pixlabel.api.stages.examples import LabelledImages
from pixlabel.api.stages.judging import chosen_runs
from pixlabel.core.grid import VOID, Array, Window
from pixlabel.core.problems import some
from pixlabel.core.protocols import Checkpoints, Classifier, TrainingSet
from pixlabel.core.threads import cores_that_fit, thread_map
from pixlabel.core.workload import TILE_BYTES, working_bytes
from pixlabel.learn.quality import tally
from pixlabel.parts.inference import classify_run

log = logging.getLogger(__name__)

PIXELS = 400_000  # about as many are labelled
POOR, LOST = 1 / 3, 0.05  # in IoU. Half of the classes may not be poor, and none may be lost.
LEAST_SHARE = 0.25  # of its usual share of the pixels, for a class to be judged by the sample


def fit_part(
    kind: Any,
    settings: object,
    stride: int | None,
    images: LabelledImages,
    classes: Sequence[str],
    checkpoints: Checkpoints,
) -> Any:
    """A classifier has a `stride`, and a prior has none."""
    training = replace(images.examples(stride), checkpoints=checkpoints)
    with cores_that_fit(working_bytes(images.largest)):
        part = kind.fit(training, settings)
    if stride:
        _check(part, training, classes)
    return part


def _check(classifier: Classifier, training: TrainingSet, classes: Sequence[str]) -> None:
    runs = chosen_runs(training, classifier, PIXELS)

    def counts(index: int) -> Array:
        run = runs[index]
        marked = Window.around(np.any([example.labels != VOID for example in run], axis=0)) or Window(
            0, 0, 1, 1
        )
        marked = marked.grown(0, run[0].labels.shape, classifier.stride)
        scored = classify_run(classifier, [example.codes for example in run], marked.moved(run[0].window))
        pairs = zip(run, scored, strict=True)
        return np.sum(
            [tally(example.labels[marked.slices()], scores.labels()) for example, scores in pairs], axis=0
        )

    tallies = thread_map(counts, range(len(runs)), bytes_each=TILE_BYTES)
    true, predicted, both = np.sum(list(tallies), axis=0)[:, : len(classes)]
    usual = training.class_pixels.sum(axis=0) / training.class_pixels.sum()
    judged = np.flatnonzero(true > LEAST_SHARE * usual * true.sum())
    overlap = both / np.maximum(true + predicted - both, 1)
    failed = judged[overlap[judged] < POOR]
    if len(failed) and (2 * len(failed) >= len(judged) or overlap[failed].min() < LOST):
        log.warning(
            "The classifier fails on its own training pixels, with an IoU of %s. "
            "Check that the masks fit their images, or try another `method` or `scale`.",
            some(f"{overlap[label]:.2f} for {classes[label]}" for label in failed),
        )
