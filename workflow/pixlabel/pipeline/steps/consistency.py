"""Each image's labels, from its scores."""

from pathlib import Path

import numpy as np

from pixlabel.core.colours import Colour
from pixlabel.core.grid import Scores, Window
from pixlabel.core.lazy import once
from pixlabel.core.scaling import at_full_size
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import decide
from pixlabel.core.workload import TILES_AT_ONCE
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.io.label_files import write_label_file
from pixlabel.io.label_values import LabelValues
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
    values = LabelValues.of(legend, colours)

    def write(sample: Sample, pool: Path) -> None:
        image = once(lambda: source.open(sample))
        codes = source.codes(sample, {}, image)
        labels = np.empty(codes.shape, np.uint8)
        with storage.opened(sample.image_file(scored)) as file:

            def label_tile(name: str) -> None:
                core, tile_scores = storage.read(file[name], tuple[Window, Scores])
                labels[core.slices()] = decide(tile_scores, fitted, codes, core).labels()

            list(thread_map(label_tile, file, at_most=TILES_AT_ONCE))
        labels = at_full_size(
            labels, (sample.height, sample.width), image().valid if sample.has_gaps else None
        )
        write_label_file(
            sample.label_file(pool),
            labels,
            values,
            image().geometry if sample.label_suffix != ".png" else None,
        )

    fill_pool(job, recipe, source.samples, write, Sample.label_file)
