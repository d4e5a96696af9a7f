"""Which images the files of `label` make up, and how large each is. Planning shares them out by that."""

import json
from contextlib import suppress

from pixlabel.core.errors import InputError
from pixlabel.datasets.band_files import for_model
from pixlabel.io.bands import Bands
from pixlabel.io.decoding import pixel_count
from pixlabel.io.files import write_text
from pixlabel.io.formats import PICTURES
from pixlabel.io.sources import Source
from pixlabel.pipeline import manifest
from pixlabel.pipeline.steps.arguments import Json
from pixlabel.pipeline.steps.job import Job


def measure(job: Job, files: dict[str, str], reading: Json) -> None:
    read_as = manifest.as_reading(reading)

    def pixels(source: Source) -> int:
        if isinstance(source, str) and source.lower().endswith(PICTURES):
            return pixel_count(source) or 0
        with suppress(InputError):  # labelling says what is wrong
            return Bands.of(source, read_as).geometry.box.size
        return 0

    images = for_model(files, read_as)
    sized = zip(images.items(), map(pixels, images.values()), strict=True)
    write_text(
        job.folder / manifest.SUMMARY, json.dumps({name: [source, size] for (name, source), size in sized})
    )
