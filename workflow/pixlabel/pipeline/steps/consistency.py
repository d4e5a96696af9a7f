"""Each image's labels, from its scores."""

from pathlib import Path

import numpy as np

from pixlabel.core.colours import Colour
from pixlabel.core.grid import Scores, Window
from pixlabel.core.scaling import resized_labels
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import TILES_AT_ONCE, decide
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.io.label_files import write_labels
from pixlabel.pipeline.index import pool_of
from pixlabel.pipeline.steps.arguments import Json, as_part
from pixlabel.pipeline.steps.images import as_images
from pixlabel.pipeline.steps.job import Job
from pixlabel.pipeline.steps.pool import fill_pool


def label(
    job: Job,
    recipe: str,
    images: Json,
    scores: str,
    consistency: str | None,
    colours: list[Colour],
    legend: str,
) -> None:
    source, scored, fitted = as_images(images), pool_of(scores), as_part(consistency)

    def write(sample: Sample, pool: Path) -> None:
        codes = source.codes(sample, {})
        labels = np.empty(codes.shape, np.uint8)
        with storage.opened(sample.image_file(scored)) as file:

            def label_tile(name: str) -> None:
                core, tile_scores = storage.read(file[name], tuple[Window, Scores])
                labels[core.slices()] = decide(tile_scores, fitted, codes, core).labels()

            list(thread_map(label_tile, file, at_most=TILES_AT_ONCE))
        full_size = resized_labels(labels, (sample.height, sample.width))
        write_labels(sample.image_file(pool, ".png"), full_size, colours, legend)

    fill_pool(job, recipe, source.samples, write, ".png")
