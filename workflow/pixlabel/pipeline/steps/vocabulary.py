"""Words or textons, from the descriptors that were sampled from the training images."""

from typing import Any

from pixlabel.api.stages.vocabulary import learn_vocabulary
from pixlabel.core.registry import part_class
from pixlabel.io import storage
from pixlabel.pipeline.index import PART, pool_of
from pixlabel.pipeline.steps.arguments import Json, as_part, as_settings
from pixlabel.pipeline.steps.images import as_images
from pixlabel.pipeline.steps.job import Job


def learn(
    job: Job, kind: str, settings: Json, images: Json, descriptors: list[Any], samples: list[str]
) -> None:
    cues, folders = list(map(as_part, descriptors)), list(map(pool_of, samples))
    encoder = learn_vocabulary(
        part_class(kind), as_settings(settings), cues, folders, as_images(images).samples
    )
    storage.save(job.folder / PART, encoder)
