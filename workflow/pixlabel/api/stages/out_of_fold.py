"""An image's labels from the folds that held it out, or held out parts of it."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.datasets.records import Sample
from pixlabel.io.label_files import read_labels


def joined(pieces: Iterable[tuple[Sample, Array]], truth: Path) -> Array:
    """From the image as each such fold knows it, and that fold's labels of all of it."""
    (_, whole), *others = pieces
    for sample, labels in others:
        np.copyto(whole, labels, where=read_labels(truth / f"{sample.region_digest}.png") > 0)
    return whole
