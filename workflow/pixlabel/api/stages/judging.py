"""The few examples on which a fitted classifier is judged and adjusted, in runs that it scores at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pixlabel.core.grid import VOID, Window
from pixlabel.core.lazy import Lazy
from pixlabel.core.protocols import Classifier, Example, TrainingSet, VolumeClassifier
from pixlabel.learn.budget import affordable_turns

Run = list[Example]
"""One example, or the same window of slices near each other."""


def chosen_runs(
    available: TrainingSet, classifier: Classifier, pixels: int, most: int | None = None
) -> Sequence[Run]:
    if not isinstance(classifier, VolumeClassifier):
        chosen = affordable_turns(available.class_pixels, available.pixels, pixels, most=most)
        return Lazy(len(chosen), lambda index: [available.examples[chosen[index]]])
    (slabs, class_pixels), side = available.by_slab(), classifier.block[1]
    costs = np.array([np.minimum(available.pixels[slab], side**2).sum() for slab in slabs])
    chosen = affordable_turns(class_pixels, costs, pixels, most=most)
    return Lazy(
        len(chosen), lambda index: _narrowed([available.examples[at] for at in slabs[chosen[index]]], side)
    )


def _narrowed(slab: Run, side: int) -> Run:
    """To a square around the rarest class of its middle slice."""
    labels = slab[len(slab) // 2].labels
    classes, counts = np.unique(labels[labels != VOID], return_counts=True)
    marked = np.argwhere(labels == classes[counts.argmin()])
    square = Window.square(marked[len(marked) // 2], side, labels.shape)
    return [
        replace(each, window=square.moved(each.window), labels=each.labels[square.slices()]) for each in slab
    ]
