"""Each image's labels, from its scores."""

from pathlib import Path
from typing import Any

import numpy as np

from pixlabel.core.colours import Colour
from pixlabel.core.grid import Scores, Window
from pixlabel.core.scaling import resized_labels
from pixlabel.core.threads import thread_map
from pixlabel.core.tiling import TILES_AT_ONCE, decide
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.io.label_files import write_labels
from pixlabel.pipeline.steps.images import Images, pooled
from pixlabel.pipeline.steps.parts import build


def label(
    folder: Path,
    pool: str,
    images: dict[str, Any],
    scores: str,
    consistency: str | None,
    colours: list[Colour],
    legend: str,
) -> list[Path]:
    source, fitted = Images.of(images), build(consistency)

    def write(sample: Sample, path: Path) -> None:
        image = source.read(sample)
        labels = np.empty(image.shape[:2], np.uint8)
        with storage.opened(pooled(scores, sample)) as file:

            def label_tile(name: str) -> None:
                core, scored = storage.read(file[name], tuple[Window, Scores])
                labels[core.slices()] = decide(scored, fitted, image, core).labels()

            list(thread_map(label_tile, file, at_most=TILES_AT_ONCE))
        write_labels(path, resized_labels(labels, (sample.height, sample.width)), colours, legend)

    return source.write_each(pool, write, ".png")
