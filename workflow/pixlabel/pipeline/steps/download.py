"""A built-in dataset, fetched or generated."""

from pixlabel.datasets.builtin.download import obtain
from pixlabel.pipeline.steps.job import Job


def dataset(job: Job, name: str) -> None:
    obtain(name, job.folder / "data")
