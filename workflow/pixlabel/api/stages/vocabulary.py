"""Words or textons, from the descriptors that were sampled from the training images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pixlabel.api.stages.features import for_vocabulary
from pixlabel.core.grid import Array, cells
from pixlabel.core.protocols import Descriptor, Encoder
from pixlabel.datasets.records import Sample
from pixlabel.io import storage

VECTORS = 100_000


def learn_vocabulary(
    kind: type[Encoder],
    settings: object,
    descriptors: Sequence[Descriptor],
    folders: Sequence[Path],
    training: Sequence[Sample],
) -> Encoder:
    """`folders[i]` holds the samples of `descriptors[i]`."""
    samples = for_vocabulary(training)

    def gather(folder: Path) -> Array:
        found = []
        for sample in samples:
            values = storage.load(sample.image_file(folder))
            vectors_in_cell = values[0].size // values.shape[-1]
            found.append(values[: cells(VECTORS, len(samples) * vectors_in_cell)].copy())
        return np.concatenate(found)

    return kind.fit(descriptors, list(map(gather, folders)), settings)
