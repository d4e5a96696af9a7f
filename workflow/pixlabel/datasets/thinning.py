"""Less to learn from than a dataset has: fewer images, or scribbles in place of masks."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID, Array, on_outlines
from pixlabel.core.threads import thread_map
from pixlabel.datasets.records import Sample, Survey
from pixlabel.io.label_files import read_labels, store_labels
from pixlabel.learn.budget import taking_turns

STROKE_SPACING = 48


def thinned(survey: Survey, truth: Path, training_images: int | None, scribbles: bool) -> Survey:
    if survey.folds and (training_images or scribbles):
        raise InputError("`training_images` and `scribbles` need a test split, and not `folds`.")
    survey = with_fewer_images(survey, training_images) if training_images else survey
    return with_scribbles(survey, truth) if scribbles else survey


def with_fewer_images(survey: Survey, count: int) -> Survey:
    training = sorted((s for s in survey.samples if s.split == "train"), key=lambda s: s.image_digest)
    order = taking_turns(np.array([sample.class_pixels for sample in training]), seed=0)
    dropped = {training[index].name for index in order[count:]}
    return replace(survey, samples=tuple(sample for sample in survey.samples if sample.name not in dropped))


def with_scribbles(survey: Survey, truth: Path) -> Survey:
    def scribble(sample: Sample) -> Sample:
        if sample.split == "test":
            return sample
        labels = strokes(read_labels(sample.truth_file(truth)))
        name = store_labels(truth, labels, survey.colours)
        counts = np.bincount(labels[labels != VOID], minlength=len(survey.classes))
        return replace(sample, labels_digest=name, class_pixels=tuple(counts.tolist()))

    return replace(survey, samples=tuple(thread_map(scribble, survey.samples)))


def strokes(labels: Array) -> Array:
    """Diagonal lines, one pixel wide, that stop short of each region's border."""
    height, width = labels.shape
    on_line = np.equal.outer(np.arange(height) % STROKE_SPACING, np.arange(width) % STROKE_SPACING)
    return np.where(on_line & ~on_outlines(labels), labels, np.uint8(VOID))
