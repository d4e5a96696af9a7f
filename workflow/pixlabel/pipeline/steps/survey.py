"""The one check before any long job: it reads the whole dataset, and records what it understood."""

import sys
from pathlib import Path
from typing import Any

from pixlabel.config.dataset import Dataset
from pixlabel.datasets.inventory import inventory
from pixlabel.datasets.survey import summary, survey
from pixlabel.datasets.thinning import with_fewer_images, with_scribbles
from pixlabel.io.digests import file_digests
from pixlabel.pipeline import manifest


def check(
    folder: Path,
    dataset: dict[str, Any],
    memo: str,
    truth: str,
    shards: int | None,
    training_images: int | None,
    scribbles: bool,
) -> list[Path]:
    settings = Dataset.model_validate(dataset)
    found = survey(settings, file_digests(inventory(settings), Path(memo)), Path(truth))
    if training_images:
        found = with_fewer_images(found, training_images)
    if scribbles:
        found = with_scribbles(found, Path(truth))
    print(summary(found), file=sys.stderr)
    manifest.write(found, folder, shards)
    return [Path(truth, f"{sample.labels_digest}.png") for sample in found.samples]
