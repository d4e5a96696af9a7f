"""Large images: the cost for each pixel, memory, and seams."""

from argparse import Namespace
from unittest import mock

from benchmarks.harness import HOME, arrays, labelling, large_image, methods, model, show, test_images

import pixlabel

CORES = {10: 2, 40: 16}  # by megapixels. Many threads need the most memory, whatever the machine.


def main(options: Namespace) -> None:
    show("Labelling by size: CPU s for each megapixel", map(_row, methods(options)))


def _row(method: str) -> dict[str, object]:
    small = sum(labels.size for _, labels in arrays(HOME[method], "test")) / 1e6
    cost = labelling(model(method), test_images(method))
    row: dict[str, object] = {"Method": method, "The test images": f"{cost.cpu / small:.2f}"}
    for megapixels, cores in CORES.items():
        cost = labelling(model(method), large_image(method, megapixels), "--cores", cores)
        row[f"{megapixels} MP, {cores} threads"] = f"{cost.cpu / megapixels:.2f} ({cost.memory:.0f} MB)"
    return row | {"Tiled = untiled, 3 MP": _agreement(method)}


def _agreement(method: str) -> str:
    loaded, picture = pixlabel.load(model(method)), large_image(method, 3)
    with (
        mock.patch.multiple("pixlabel.core.tiling", TILE_SIDE=9999, SCORES_PER_TILE=10**12),
        mock.patch("pixlabel.parts.encoding.TILE_SIDE", 9999),
    ):
        whole = loaded.label(picture)
    return f"{(loaded.label(picture) == whole).mean():.4%}"
