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
    samples = [*found.samples, *(sample for fold in found.folds for sample in fold.train + fold.test)]
    digests = {
        digest
        for sample in samples
        for digest in (sample.labels_digest, sample.region_digest, sample.objects_digest)
        if digest
    }
    job.elsewhere += (Path(truth, f"{digest}.png") for digest in sorted(digests))
