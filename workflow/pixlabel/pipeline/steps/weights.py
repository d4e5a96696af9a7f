"""A pretrained descriptor, fetched."""

from pixlabel.core.registry import descriptor
from pixlabel.io import storage
from pixlabel.pipeline.index import PART
from pixlabel.pipeline.steps.arguments import Json, as_settings
from pixlabel.pipeline.steps.job import Job


def fetch(job: Job, kind: str, settings: Json) -> None:
    storage.save(job.folder / PART, descriptor(kind, as_settings(settings)))
