"""Words or textons, from the descriptors that were sampled from the training images."""

from pathlib import Path
from typing import Any

import numpy as np

from pixlabel.core.grid import Array, cells
from pixlabel.core.registry import part_class
from pixlabel.io import storage
from pixlabel.pipeline.steps.images import Images, pooled
from pixlabel.pipeline.steps.parts import build, keywords

VECTORS = 100_000


def learn(
    folder: Path,
    kind: str,
    settings: dict[str, Any],
    images: dict[str, Any],
    descriptors: list[Any],
    pools: list[str],
) -> None:
    samples = Images.of(images).for_vocabulary().samples

    def gather(pool: str) -> Array:
        found = []
        for sample in samples:
            values = storage.load(pooled(pool, sample))
            vectors_in_cell = values[0].size // values.shape[-1]
            found.append(values[: cells(VECTORS, len(samples) * vectors_in_cell)].copy())
        return np.concatenate(found)

    encoder = part_class(kind).fit(
        list(map(build, descriptors)), list(map(gather, pools)), **keywords(settings)
    )
    storage.save(folder / "part.h5", encoder)
