"""One image's descriptors, written to a folder: all of them, or a sample for a vocabulary."""

from collections.abc import Sequence
from pathlib import Path

from pixlabel.core.grid import Array
from pixlabel.core.protocols import Descriptor
from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.parts import encoding

VOCABULARY_IMAGES = 2000


def for_vocabulary(samples: Sequence[Sample]) -> list[Sample]:
    """The first by their hashes: a random choice, which each shard can make for itself."""
    return list(samples[:VOCABULARY_IMAGES])


def write_sample(descriptor: Descriptor, image: Array, sample: Sample, folder: Path) -> None:
    storage.save(
        sample.image_file(folder), encoding.sample(descriptor, image, seed=int(sample.image_digest[:8], 16))
    )


def write_codes(encoder: Descriptor, image: Array, sample: Sample, folder: Path) -> None:
    storage.save(sample.image_file(folder), encoding.encode(encoder, image))
