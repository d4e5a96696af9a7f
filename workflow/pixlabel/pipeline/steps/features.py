"""Descriptors of each image: a whole grid, or a sample for a vocabulary."""

from pixlabel.api.stages.features import for_vocabulary, write_codes, write_sample
from pixlabel.pipeline.steps.arguments import Json, as_part
from pixlabel.pipeline.steps.images import as_images
from pixlabel.pipeline.steps.job import Job
from pixlabel.pipeline.steps.pool import fill_pool


def encode(job: Job, recipe: str, images: Json, encoder: str | Json) -> None:
    source, built = as_images(images), as_part(encoder)
    fill_pool(
        job, recipe, source.samples, lambda each, pool: write_codes(built, source.open(each), each, pool)
    )


def sample(job: Job, recipe: str, images: Json, encoder: str | Json) -> None:
    source, built = as_images(images), as_part(encoder)
    samples = for_vocabulary(source.samples)
    fill_pool(job, recipe, samples, lambda each, pool: write_sample(built, source.open(each), each, pool))
