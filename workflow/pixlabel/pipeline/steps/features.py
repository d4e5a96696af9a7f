"""Descriptors of each image: a whole grid, or a sample for a vocabulary."""

from pathlib import Path
from typing import Any

from pixlabel.datasets.records import Sample
from pixlabel.io import storage
from pixlabel.parts import encoding
from pixlabel.pipeline.steps.images import Images
from pixlabel.pipeline.steps.parts import build


def encode(folder: Path, pool: str, images: dict[str, Any], encoder: Any) -> list[Path]:
    source, built = Images.of(images), build(encoder)
    return source.write_each(
        pool, lambda image, path: storage.save(path, encoding.encode(built, source.read(image)))
    )


def sample(folder: Path, pool: str, images: dict[str, Any], encoder: Any) -> list[Path]:
    source, built = Images.of(images).for_vocabulary(), build(encoder)

    def write(image: Sample, path: Path) -> None:
        storage.save(path, encoding.sample(built, source.read(image), seed=int(image.image_digest[:8], 16)))

    return source.write_each(pool, write)
