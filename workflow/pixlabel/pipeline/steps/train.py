"""Classifiers and priors, from the training images."""

from pathlib import Path

from pixlabel.api.stages.examples import LabelledImages
from pixlabel.core.registry import part_class
from pixlabel.io import storage
from pixlabel.pipeline.index import PART
from pixlabel.pipeline.steps.arguments import Json, as_settings
from pixlabel.pipeline.steps.images import as_images, as_pools
from pixlabel.pipeline.steps.job import Job


def fit(job: Job, kind: str, settings: Json, examples: Json, stride: int | None) -> None:
    training = as_labelled(examples).examples(stride)
    storage.save(job.folder / PART, part_class(kind).fit(training, as_settings(settings)))


def as_labelled(argument: Json) -> LabelledImages:
    return LabelledImages(
        as_images(argument), as_pools(argument["codes"]), Path(argument["truth"]), argument["class_count"]
    )
