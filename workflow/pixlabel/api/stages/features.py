"""One image's descriptors, written to a folder: all of them, or a sample for a vocabulary."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pixlabel.core.grid import Grid, cells
from pixlabel.core.protocols import Descriptor
from pixlabel.core.threads import thread_map
from pixlabel.core.workload import working_bytes
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.io.images import OpenImage
from pixlabel.parts import encoding

VOCABULARY_IMAGES = 2000
SAMPLED_PLANES = 8  # of a stack


def for_vocabulary(samples: Sequence[Sample]) -> list[Sample]:
    """The first by their hashes: a random choice, which each shard can make for itself."""
    return list(samples[:VOCABULARY_IMAGES])


def write_sample(descriptor: Descriptor, image: OpenImage, sample: Sample, folder: Path) -> None:
    seed, planes = int(sample.image_digest[:8], 16), range(sample.planes)
    found = [
        encoding.sample(descriptor, image.plane(index).rgb(), seed + index)
        for index in planes[len(planes) // (2 * SAMPLED_PLANES) :: cells(len(planes), SAMPLED_PLANES)]
    ]
    # In turns, since a vocabulary may take only the first few.
    storage.save(sample.image_file(folder), np.stack(found, axis=1).reshape(-1, *found[0].shape[1:]))


def write_codes(encoder: Descriptor, image: OpenImage, sample: Sample, folder: Path) -> None:
    grids = thread_map(
        lambda index: encoding.encode(encoder, image.plane(index).rgb()),
        range(sample.planes),
        bytes_each=working_bytes(math.prod(image.shape)),
    )
    with storage.creating(sample.image_file(folder)) as file:
        for index, grid in enumerate(grids):
            storage.write(file.create_group(str(index)), grid)


def read_codes(file: Path, plane: int) -> Grid:
    with storage.opened(file) as opened:
        return storage.read(opened[str(plane)], Grid)
