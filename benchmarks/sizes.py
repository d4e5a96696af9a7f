"""Large images: the cost for each pixel, memory, two cores against one, seams, and training."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.harness import PIXLABEL, WORK, arrays, folders, measure, methods, model, mosaic, show
from PIL import Image

import pixlabel
from pixlabel.core.grid import Array

SHAPES = {"20 MP": (3648, 5472), "100 MP": (10_000, 10_000)}
CORES = {"20 MP": 2, "100 MP": 16}  # many threads need the most memory, whatever the machine


def main(options: Namespace) -> None:
    photos = [image for image, _ in arrays("msrc21", "test")]
    for title, shape in SHAPES.items():
        Image.fromarray(mosaic(photos, *shape)).save(WORK / f"{title}.jpg", quality=92)
    pixels = sum(photo.shape[0] * photo.shape[1] for photo in photos)
    show("Labelling by size: CPU s for each megapixel", (_row(method, pixels) for method in methods(options)))
    picture = mosaic(photos, 1500, 2000)
    show("Seams", ({"Method": m, "Tiled = untiled": _agreement(m, picture)} for m in methods(options)))
    show("Training on three 20-megapixel photos", _training(options))


def _row(method: str, small_pixels: int) -> dict[str, object]:
    label = [*PIXLABEL, "label", model(method), "-o", "labelled"]
    small = measure(*label, folders("msrc21") / "test/images")
    row: dict[str, object] = {"Method": method, "256 of 0.07 MP": f"{small.cpu / small_pixels * 1e6:.2f}"}
    costs = {title: measure(*label, f"{title}.jpg", "--cores", CORES[title]) for title in SHAPES}
    for title, (height, width) in SHAPES.items():
        row[title] = f"{costs[title].cpu / height / width * 1e6:.2f} ({costs[title].memory:.0f} MB)"
    speed_up = measure(*label, "20 MP.jpg", "--cores", 1).wall / costs["20 MP"].wall
    return row | {"20 MP, 2 cores against 1": f"{speed_up:.2f}×"}


def _agreement(method: str, picture: Array) -> str:
    loaded = pixlabel.load(model(method))
    with (
        mock.patch.multiple("pixlabel.core.tiling", TILE_SIDE=9999, SCORES_PER_TILE=10**12),
        mock.patch("pixlabel.parts.encoding.TILE_SIDE", 9999),
    ):
        whole = loaded.label(picture)
    return f"{(loaded.label(picture) == whole).mean():.4%}"


def _training(options: Namespace) -> Iterator[dict[str, object]]:
    pairs = arrays("msrc21", "train")
    for index in range(3):
        for kind, pictures in zip(("images", "masks"), zip(*pairs[index::3], strict=True), strict=True):
            path = Path(WORK, "large", kind, f"{index}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(mosaic(list(pictures), *SHAPES["20 MP"])).save(path, compress_level=1)
    for method in methods(options):
        train = ["train", "large/images", "large/masks", "--void", 255, "--method", method, "-o", "large.h5"]
        yield {"Method": method} | measure(*PIXLABEL, *train).cells()
