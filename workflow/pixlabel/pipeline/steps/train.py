"""Classifiers and priors, from the training images."""

from pathlib import Path
from typing import Any

from pixlabel.core.registry import part_class
from pixlabel.io import storage
from pixlabel.pipeline.steps.examples import training_set
from pixlabel.pipeline.steps.parts import keywords


def fit(
    folder: Path,
    kind: str,
    settings: dict[str, Any],
    examples: dict[str, Any],
    stride: int,
    whole_images: bool,
) -> None:
    training = training_set(examples, stride=stride, whole_images=whole_images)
    storage.save(folder / "part.h5", part_class(kind).fit(training, **keywords(settings)))
