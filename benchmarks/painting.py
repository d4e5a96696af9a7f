"""The painting loop: how many strokes it needs beside a forest, and how soon it answers one."""

import os
import shutil
import time
from argparse import Namespace
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from benchmarks.harness import WORK, mosaic, show
from benchmarks.painter import corrections
from benchmarks.sparse import mean_iou, scikit_image_forest
from PIL import Image
from scipy import ndimage

from pixlabel.core.grid import VOID, Array
from pixlabel.core.threads import available_cores
from pixlabel.paint.painting import News, Painting
from pixlabel.paint.project import Project

DATA = Path(os.environ["PIXLABEL_DATA"])
IMAGES, HALF, ALL = 8, 15, 30  # of each set; and strokes
SIDE = 1024


def main(_: Namespace) -> None:
    show("A simulated painter: mean IoU", (_accuracy(name) for name in ("isbi", "cracks", "alloy")))
    show("From the end of a stroke to the last tile, 1024 × 1024", map(_waits, ("isbi", "cracks")))


def _waits(name: str) -> dict[str, object]:
    """With a brush of 9 pixels, on a mosaic. The first wait starts as soon as the image shows."""
    files = sorted((DATA / name / "train/images").iterdir())
    image, truth = (
        mosaic([np.atleast_3d(Image.open(file)) for file in own], SIDE, SIDE).squeeze()
        for own in (files, [file.parent.with_name("masks") / f"{file.stem}.png" for file in files])
    )
    WORK.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(file := WORK / "mosaic.png")
    label, waits = _painted(file, 2), []

    def timed(strokes: Array) -> Array:
        wide = np.where(ndimage.maximum_filter(strokes != VOID, 7), truth, np.uint8(VOID))
        started, predicted = time.perf_counter(), label(wide)
        waits.append(time.perf_counter() - started)
        return predicted

    list(islice(corrections(truth, timed, 0), ALL))
    figures = {"The first, s": waits[0], "Median, s": np.median(waits[1:]), "Longest, s": max(waits[1:])}
    return {"Image": "grey" if image.ndim == 2 else "colour"} | {
        title: f"{wait:.2f}" for title, wait in figures.items()
    }


def _accuracy(name: str) -> dict[str, object]:
    files, curves = sorted((DATA / name / "test/images").iterdir()), []
    for seed, file in enumerate(files[:: max(1, len(files) // IMAGES)][:IMAGES]):
        truth = np.array(Image.open(file.parent.with_name("masks") / f"{file.stem}.png"))
        rivals = scikit_image_forest(np.atleast_3d(Image.open(file))), _painted(file, int(truth.max()) + 1)
        curves.append(
            [
                [mean_iou(truth, each) for each in islice(corrections(truth, label, seed), ALL)]
                for label in rivals
            ]
        )
    forest, ours = np.mean(curves, axis=0)
    return {
        "Set": name,
        f"The forest, {HALF} strokes": f"{forest[HALF - 1]:.1f}",
        f"The forest, {ALL}": f"{forest[-1]:.1f}",
        f"Ours, {HALF}": f"{ours[HALF - 1]:.1f}",
        f"Ours, {ALL}": f"{ours[-1]:.1f}",
    }


def _painted(file: Path, classes: int) -> Callable[[Array], Array]:
    shutil.rmtree(WORK / "painting", ignore_errors=True)
    project, news = Project.of([str(file)], WORK / "painting"), SimpleQueue[News]()
    for label in range(classes):
        project.name_class(f"class {label}")
    painting = Painting(project, news.put, available_cores())
    painting.open(file.stem)
    painting.look_at(file.stem, 0, news.get().canvas.geometry.box.window)
    sheet = news.get().sheet

    def label(strokes: Array) -> Array:
        painting.paint(sheet, strokes + np.uint8(1))
        painting.wait()
        numbers = np.zeros_like(strokes)
        while not news.empty():
            predicted = news.get()
            numbers[sheet.slices_of(predicted.tile)] = predicted.numbers
        return numbers - np.uint8(1)

    return label
