"""Scores on the test and validation images. They see labels and objects only."""

import json
from pathlib import Path

from pixlabel.api.stages.scoring import tally
from pixlabel.core.grid import Array
from pixlabel.datasets.records import Sample
from pixlabel.evaluate.image_table import IMAGE_SCORES, write_image_scores
from pixlabel.evaluate.metrics import summarise
from pixlabel.io import storage
from pixlabel.io.files import write_text
from pixlabel.io.geometry import Turn
from pixlabel.io.label_files import open_labels, read_labels
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import pool_of
from pixlabel.pipeline.steps.job import Job


def measure(
    job: Job,
    shards: dict[str, list[str]],
    labels: str | None,
    objects: str | None,
    truth: str,
    classes: list[str],
) -> None:
    pool, numbered = pool_of(labels), pool_of(objects)

    def predicted(sample: Sample) -> Array:
        return read_labels(sample.label_file(pool))

    def numbers(sample: Sample, _: Array) -> Array:
        is_scan = sample.label_suffix == ".nii.gz"
        return read_labels(
            sample.objects_file(numbered), open_labels(sample.label_file(pool))[0].turn if is_scan else Turn()
        )

    tallies = {
        split: tally(manifest.read_samples(files), predicted, Path(truth), len(classes), numbers)
        for split, files in shards.items()
    }
    storage.save(job.folder / "tallies.h5", tallies)
    write_image_scores(job.folder / IMAGE_SCORES, dict(sorted(tallies.items())), classes)
    metrics = summarise(tallies["test"], classes) | {"validation": summarise(tallies["validation"], classes)}
    write_text(job.folder / "metrics.json", json.dumps(metrics, indent=2, ensure_ascii=False) + "\n")
