"""The objects in finished labels: of held-out images, and of new ones."""

from pathlib import Path
from typing import Any

from pixlabel.api.object_files import write_objects
from pixlabel.api.output_folder import ROWS, Outputs
from pixlabel.datasets.records import Sample
from pixlabel.evaluate.objects.numbering import Objects
from pixlabel.io.bands import Bands
from pixlabel.io.label_files import open_labels
from pixlabel.io.own_folders import OBJECTS
from pixlabel.io.reading import Reading
from pixlabel.io.sources import Source
from pixlabel.io.tables import join_tables
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import pool_of
from pixlabel.pipeline.steps.arguments import Json
from pixlabel.pipeline.steps.images import as_images, as_new_images
from pixlabel.pipeline.steps.job import Job
from pixlabel.pipeline.steps.pool import fill_pool


def held_out(
    job: Job, recipe: str, images: Json, labels: str, classes: list[str], object_pixels: float
) -> None:
    """The pool knows no names, so the rows get theirs when they are published."""
    source, labelled = as_images(images), pool_of(labels)

    def write(sample: Sample, pool: Path) -> None:
        files = sample.objects_file(pool), sample.rows_file(pool)
        _write(*files, "", sample.image, sample.rims_file(labelled), source.reading, classes, object_pixels)

    fill_pool(job, recipe, source.samples, write, Sample.objects_file, Sample.rows_file)


def new(
    job: Job, images: dict[str, Any], labels: str, reading: Json, classes: list[str], object_pixels: float
) -> None:
    labelled, outputs, read_as = (
        Outputs(Path(labels)),
        Outputs(job.folder / "new"),
        manifest.as_reading(reading),
    )
    sources = as_new_images(images, read_as)

    def write(name: str) -> Path:
        (file,) = labelled.existing("rims" if object_pixels else "labels", name)
        files = outputs.file("objects", name, ".tif"), outputs.file(ROWS, name, ".csv")
        _write(*files, name, sources[name], file, read_as, classes, object_pixels)
        return files[1]

    join_tables(map(write, sources), outputs.folder / OBJECTS)


def _write(
    numbers: Path,
    rows: Path,
    name: str,
    image: Source,
    labels: Path,
    reading: Reading,
    classes: list[str],
    usual: float,
) -> None:
    bands = Bands.of(image, reading)
    objects = Objects(classes, reading.pixels_at(usual, bands.geometry.pixel_size))
    write_objects(numbers, rows, name, objects, open_labels(labels)[1], bands)
