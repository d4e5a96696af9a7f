"""The cost of labelling by the number of bands, and for a volume, on drawn images of 16 bits."""

import math
from argparse import Namespace

import numpy as np
import tifffile
from benchmarks.harness import WORK, labelling, methods, show
from benchmarks.huge import blobs

import pixlabel

SHAPES = {  # of the pixels, and the bands
    "1 band": ((2048, 2048), 1),
    "13 bands": ((2048, 2048), 13),
    "200 bands": ((1024, 1024), 200),
    "64 slices": ((64, 256, 256), 1),
}
KEYS = {"quick": {}, "unet": {"effort": 0.02}}  # a short training gives a network of the same size


def main(options: Namespace) -> None:
    chosen = [method for method in methods(options) if method in KEYS]
    show("Bands and slices: CPU s for each megapixel", (_row(title, chosen) for title in SHAPES))


def _row(title: str, chosen: list[str]) -> dict[str, object]:
    shape, bands = SHAPES[title]
    unit, axes = (*shape[:-2], 256, 256), "ZYXC"[-len(shape) - 1 :]
    brightness, labels = blobs(unit, 0)
    noise = np.random.default_rng(0).integers(2000, size=(*unit, bands), dtype=np.uint16)
    image = 100 * brightness[..., None].astype(np.uint16) + noise
    repeated = np.moveaxis(np.tile(image, (*np.floor_divide(shape, unit), 1)), -1, 0)
    tifffile.imwrite(
        WORK / "bands.tif", repeated, photometric="minisblack", metadata={"axes": "C" + axes[:-1]}
    )
    row: dict[str, object] = {"Image": title, "Megapixels": f"{math.prod(shape) / 1e6:.1f}"}
    for method in chosen:
        pixlabel.train([image], [labels], method, axes=axes, **KEYS[method]).save(WORK / "bands.h5")
        _, cost = (labelling(WORK / "bands.h5", WORK / "bands.tif") for _ in ("compiling", "timed"))
        row[method] = f"{cost.cpu / math.prod(shape) * 1e6:.2f} ({cost.memory:.0f} MB)"
    return row
