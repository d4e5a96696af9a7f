"""Each image's scores, tile by tile: the classifier's log-probabilities plus the prior's."""

from pathlib import Path

from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.parts.inference import scored_tiles
from pixlabel.pipeline.steps.arguments import Json, as_part
from pixlabel.pipeline.steps.images import as_images, as_pools
from pixlabel.pipeline.steps.job import Job
from pixlabel.pipeline.steps.pool import fill_pool


def score(
    job: Job,
    recipe: str,
    images: Json,
    codes: dict[str, str],
    classifier: str,
    prior: str | None,
    class_count: int,
) -> None:
    source, folders, scorers = as_images(images), as_pools(codes), (as_part(classifier), as_part(prior))

    def write(sample: Sample, pool: Path) -> None:
        tiles = scored_tiles(
            *scorers,
            source.planes(sample, folders),
            class_count,
            then=lambda plane, _, tile, scores: (plane, tile.core, scores),
        )
        with storage.creating(sample.image_file(pool)) as file:
            for index, tile in enumerate(tiles):
                storage.write(file.create_group(str(index)), tile)

    fill_pool(job, recipe, source.samples, write)
