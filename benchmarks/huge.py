"""Images larger than memory: the cost for each pixel and the peak memory, beside a small image."""

import math
import shutil
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import tifffile
from benchmarks.harness import PIXLABEL, WORK, measure, show
from scipy import ndimage

import pixlabel
from pixlabel.core.grid import Array, Box, Window
from pixlabel.io.label_files import open_labels

FOLDER, TILE = WORK / "huge", 256
SHAPES = {
    "planes": [(3072, 3328), (63_488, 63_488)],
    "volumes": [(40, 512, 512), (1024, 1024, 1024)],
}


def main(options: Namespace) -> None:
    show("Larger than memory, with `quick`", (row for kind in options.huge for row in _rows(kind)))


def blobs(shape: tuple[int, ...], seed: int) -> tuple[Array, Array]:
    """They wrap around, so that copies join without a seam."""
    rng = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(rng.normal(size=shape), 5, mode="wrap")
    labels = (smooth > smooth.std()).astype(np.uint8)
    return (60 + 60 * labels + rng.normal(0, 25, shape)).clip(0, 255).astype(np.uint8), labels


def _rows(kind: str) -> Iterator[dict[str, object]]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    axes, unit = ("YX", (TILE, TILE)) if kind == "planes" else ("ZYX", (32, TILE, TILE))
    pixlabel.train(*zip(blobs(unit, 0), strict=True), "quick", axes=axes).save(FOLDER / "model.h5")
    image, labels = (each.reshape(-1, TILE, TILE) for each in blobs(unit, 1))
    for shape in SHAPES[kind]:
        planes, tiles = math.prod(shape[:-2]), math.prod(shape[-2:]) // TILE**2
        content = (image[plane % len(image)] for plane in range(planes) for _ in range(tiles))
        stored = {
            "tile": (TILE, TILE),
            "bigtiff": True,
            "compression": "zlib",
            "compressionargs": {"level": 1},
        }
        tifffile.imwrite(
            FOLDER / "image.tif", content, shape=shape, dtype=np.uint8, metadata={"axes": axes}, **stored
        )
        shutil.rmtree(FOLDER / "out", ignore_errors=True)
        label = ["label", "model.h5", "image.tif", "-o", "out", "--format", "tif", "--cores", 1]
        cost = measure(*PIXLABEL, *label, folder=FOLDER)
        yield {
            "Image": " × ".join(f"{side:,}" for side in shape),
            "CPU s for each megapixel": f"{cost.cpu / math.prod(shape) * 1e6:.3f}",
            **cost.cells(),
            "Right, at the end": f"{(_last_tile(shape) == labels[(planes - 1) % len(labels)]).mean():.1%}",
        }
    shutil.rmtree(FOLDER)


def _last_tile(shape: tuple[int, ...]) -> Array:
    geometry, read = open_labels(FOLDER / "out/labels/image.tif")
    return read(Box.flat(Window(shape[-2] - TILE, shape[-1] - TILE, *shape[-2:]), geometry.stack.planes - 1))[
        0
    ]
