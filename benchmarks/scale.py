"""Ten times MSRC, from end to end."""

import json
import shutil
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from benchmarks.harness import PIXLABEL, WORK, arrays, measure, methods, show
from benchmarks.timeline import estimates
from PIL import Image

from pixlabel.core.grid import Array

RUN = [*PIXLABEL, "run", "--cores", "all"]


def main(options: Namespace) -> None:
    pairs = [pair for split in ("train", "validation", "test") for pair in arrays("msrc21", split)]
    show("The workflow by the number of images", _growth(pairs, methods(options)))


def _growth(pairs: list[tuple[Array, Array]], chosen: list[str]) -> Iterator[dict[str, object]]:
    for method in chosen:
        for count in (600, 6000):
            folder = project("many", _shifted(pairs, count), {"method": method})
            yield (
                {"Method": method, "Images": count} | measure(*RUN, folder=folder).cells() | estimates(folder)
            )
            shutil.rmtree(folder)


def _shifted(pairs: list[tuple[Array, Array]], count: int) -> Iterator[tuple[Array, Array]]:
    """Distinct pictures, since the cache would compute a repeated one only once."""
    for index in range(count):
        shift, which = divmod(index, len(pairs))
        image, labels = pairs[which]
        yield np.roll(image, shift, axis=1), np.roll(labels, shift, axis=1)


def project(name: str, pairs: Iterable[tuple[Array, Array]], keys: dict[str, object]) -> Path:
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True)
    for index, (image, labels) in enumerate(pairs):
        Image.fromarray(image).save(folder / "images" / f"{index}.jpg", quality=95)
        Image.fromarray(labels).save(folder / "masks" / f"{index}.png", compress_level=1)
    dataset = {"images": "images", "masks": "masks", "void": [255]}
    config = {"datasets": {name: dataset}, "experiments": {"one": {"dataset": name} | keys}}
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder
