"""Each image's out-of-fold labels."""

from collections import defaultdict
from pathlib import Path

from pixlabel.api.stages.out_of_fold import joined
from pixlabel.core.colours import Colour
from pixlabel.datasets.records import Sample
from pixlabel.io.files import copy
from pixlabel.io.label_files import read_labels
from pixlabel.io.label_values import LabelValues
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import pool_of
from pixlabel.pipeline.steps.arguments import Json
from pixlabel.pipeline.steps.consistency import write_held_out
from pixlabel.pipeline.steps.images import as_images
from pixlabel.pipeline.steps.job import Job
from pixlabel.pipeline.steps.pool import fill_pool


def gather(
    job: Job, recipe: str, images: Json, folds: list[Json], truth: str, colours: list[Colour], legend: str
) -> None:
    source, pieces = as_images(images), defaultdict(list)
    for fold in folds:
        pool = pool_of(fold["labels"])
        for sample in manifest.read_samples(fold["shards"]):
            pieces[sample.image_digest].append((sample, pool))

    def write(sample: Sample, pool: Path) -> None:
        (first, folder), *_ = own = pieces[sample.image_digest]
        if not first.region_digest:
            for file_of in (Sample.rims_file, Sample.label_file)[not sample.objects_digest :]:
                copy(file_of(first, folder), file_of(sample, pool))
            return
        labels = joined(((piece, read_labels(piece.rims_file(folder))) for piece, folder in own), Path(truth))
        write_held_out(sample, pool, labels, LabelValues.of(legend, colours), lambda: source.open(sample))

    fill_pool(job, recipe, source.samples, write, Sample.label_file, Sample.rims_file)
