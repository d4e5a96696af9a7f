"""Classifiers and priors, from the training images."""

import shutil
from pathlib import Path

from pixlabel.api.stages.examples import LabelledImages
from pixlabel.api.stages.fitting import fit_part
from pixlabel.core.registry import part_class
from pixlabel.io import storage
from pixlabel.io.checkpoint_files import CheckpointFiles
from pixlabel.io.digests import digest
from pixlabel.pipeline.index import PART
from pixlabel.pipeline.steps.arguments import Json, as_settings
from pixlabel.pipeline.steps.images import as_images, as_pools
from pixlabel.pipeline.steps.job import Job


def fit(job: Job, kind: str, settings: Json, examples: Json, stride: int | None, classes: list[str]) -> None:
    checkpoints = CheckpointFiles(job.folder / "checkpoints", digest(job.parts))
    if not job.resume:
        shutil.rmtree(checkpoints.folder, ignore_errors=True)
    part = fit_part(
        part_class(kind), as_settings(settings), stride, as_labelled(examples), classes, checkpoints
    )
    storage.save(job.folder / PART, part)
    shutil.rmtree(checkpoints.folder, ignore_errors=True)


def as_labelled(argument: Json) -> LabelledImages:
    return LabelledImages(
        as_images(argument), as_pools(argument["codes"]), Path(argument["truth"]), argument["class_count"]
    )
