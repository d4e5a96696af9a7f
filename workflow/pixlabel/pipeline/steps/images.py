"""The images that a job file names."""

from pathlib import Path

from pixlabel.api.stages.images import Images
from pixlabel.datasets.band_files import for_model
from pixlabel.io.reading import Reading
from pixlabel.io.sources import BandFiles, Source
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import pool_of
from pixlabel.pipeline.steps.arguments import Json


def as_images(argument: Json) -> Images:
    samples = manifest.read_samples(argument["shards"])
    return Images(samples, manifest.as_reading(argument["reading"]), argument["scale"])


def as_pools(jobs: dict[str, str]) -> dict[str, Path]:
    return {name: pool_of(folder) for name, folder in jobs.items()}


def as_new_images(argument: Json, reading: Reading) -> dict[str, Source]:
    return for_model(
        {name: each if isinstance(each, str) else BandFiles(each) for name, each in argument.items()}, reading
    )
