"""Each image's labels, from its scores."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from pixlabel.core.colours import Colour
from pixlabel.core.grid import Array, Box, Scores, Window
from pixlabel.core.lazy import once
from pixlabel.core.threads import current_share, thread_map
from pixlabel.core.tiling import decide
from pixlabel.core.workload import TILE_BYTES
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.io.images import OpenImage
from pixlabel.io.label_files import write_label_file
from pixlabel.io.label_values import WITH_RIMS, LabelValues
from pixlabel.learn.rims import without_rims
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
        codes = lru_cache(current_share().cores)(source.planes(sample, {}, image).codes)
        with storage.opened(sample.image_file(scored)) as file:

            def label_tile(index: int) -> tuple[Box, Array]:
                plane, core, tile_scores = storage.read(file[str(index)], tuple[int, Window, Scores])
                return Box.flat(core, plane), decide(tile_scores, fitted, codes(plane), core).labels()

            labels = source.assembled(
                sample, thread_map(label_tile, range(len(file)), bytes_each=TILE_BYTES), image
            )
        write_held_out(sample, pool, labels, values, image)

    fill_pool(job, recipe, source.samples, write, Sample.label_file, Sample.rims_file)


def write_held_out(
    sample: Sample, pool: Path, labels: Array, values: LabelValues, image: Callable[[], OpenImage]
) -> None:
    geometry = image().geometry if sample.label_suffix != ".png" else None
    if sample.objects_digest:
        write_label_file(sample.rims_file(pool), labels, WITH_RIMS, geometry)
    write_label_file(
        sample.label_file(pool), without_rims(labels) if sample.objects_digest else labels, values, geometry
    )
