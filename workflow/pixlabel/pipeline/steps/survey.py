"""The one check before any long job: it reads the whole dataset, and records what it understood."""

from pathlib import Path
from typing import Any

from pixlabel.config.dataset import Dataset
from pixlabel.datasets.summary import announce
from pixlabel.datasets.survey import survey
from pixlabel.datasets.thinning import thinned
from pixlabel.pipeline import manifest
from pixlabel.pipeline.steps.job import Job


def check(
    job: Job,
    dataset: dict[str, Any],
    truth: str,
    shards: int | None,
    training_images: int | None,
    scribbles: bool,
) -> None:
    found = thinned(
        survey(Dataset.model_validate(dataset), Path(truth)), Path(truth), training_images, scribbles
    )
    announce(found)
    manifest.write(found, job.folder, shards)
    job.elsewhere += (sample.truth_file(truth) for sample in found.samples)
