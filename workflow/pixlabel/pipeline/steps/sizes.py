"""Which images the files of `label` make up, and how large each is. Planning shares them out by that."""

import json
from contextlib import suppress

from pixlabel.core.errors import InputError
from pixlabel.datasets.series import named_images
from pixlabel.io.decoding import pixel_count
from pixlabel.io.files import write_text
from pixlabel.io.formats import PICTURES
from pixlabel.io.rasters.opening import open_raster
from pixlabel.io.sources import Source
from pixlabel.pipeline.manifest import SUMMARY
from pixlabel.pipeline.steps.job import Job


def measure(job: Job, files: dict[str, str], axes: str | None) -> None:
    def pixels(source: Source) -> int:
        if isinstance(source, str) and source.lower().endswith(PICTURES) and not axes:
            return pixel_count(source) or 0
        with suppress(InputError):  # labelling says what is wrong
            return open_raster(source, axes).geometry.box.size
        return 0

    sized = {name: [source, pixels(source)] for name, source in named_images(files).items()}
    write_text(job.folder / SUMMARY, json.dumps(sized))
