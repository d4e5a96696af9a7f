"""Measuring whole commands, the data that they run on, and the tables that come out."""

import json
import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterable, Mapping
from contextlib import chdir, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from PIL import Image

from pixlabel.config.project import parse
from pixlabel.core.grid import Array
from pixlabel.io.images import read_image
from pixlabel.io.label_files import read_labels
from pixlabel.io.reading import Reading
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import INDEX
from pixlabel.pipeline.planning.plan import Plan
from pixlabel.pipeline.planning.targets import OWN, study_datasets

WORK = Path("results/benchmarks").absolute()
PIXLABEL = [sys.executable, "-m", "pixlabel"]
HOME = {  # the dataset on which each method is timed
    "quick": "drive",
    "unet": "drive",
    "local_global": "msrc21",
    "textonboost": "msrc21",
    "combined": "msrc21",
    "dinov2": "msrc21",
}
os.environ["PIXLABEL_DATA"] = os.path.abspath(os.environ.get("PIXLABEL_DATA", WORK / "downloads"))


class Cost(NamedTuple):
    cpu: float  # seconds, of all processes and threads
    wall: float
    memory: float  # MB: of the largest process, or of all together if a look each second saw more

    def cells(self) -> dict[str, str]:
        return {"CPU s": f"{self.cpu:.2f}", "Wall s": f"{self.wall:.2f}", "Peak MB": f"{self.memory:.0f}"}


def measure(*command: object, folder: Path = WORK) -> Cost:
    # A fresh, small parent, because a child's peak memory starts from its parent's.
    meter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); "
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    folder.mkdir(parents=True, exist_ok=True)
    started, together, pipe = time.perf_counter(), 0, subprocess.PIPE
    metered = [sys.executable, "-S", "-c", meter, *map(str, command)]
    with psutil.Popen(metered, cwd=folder, stdout=pipe, stderr=pipe) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                used, said = process.communicate(timeout=1)
                break
            with suppress(psutil.Error):
                together = max(together, sum(each.memory_full_info().pss for each in process.children(True)))
    if process.returncode:
        sys.exit(said.decode()[-3000:])
    cpu, kilobytes = map(float, used.split())
    return Cost(cpu, time.perf_counter() - started, max(kilobytes * 1024, together) / 2**20)


def labelling(model: Path, images: Path, *options: object) -> Cost:
    """Into an empty folder, or the command would keep what it finds there."""
    with tempfile.TemporaryDirectory(dir=WORK) as output:
        return measure(*PIXLABEL, "label", model, images, "-o", output, *options)


def show(title: str, rows: Iterable[Mapping[str, object]]) -> None:
    """A Markdown table, row by row as they are measured."""
    print(f"\n## {title}\n")
    for index, row in enumerate(rows):
        if index == 0:
            print("| " + " | ".join(row) + " |\n|" + "---|" * len(row))
        print("| " + " | ".join(map(str, row.values())) + " |", flush=True)


def methods(options: Namespace) -> list[str]:
    return [method for method in options.methods if method not in ("unet", "dinov2") or find_spec("torch")]


def test_images(method: str) -> Path:
    return folders(HOME[method]) / "test/images"


def one_test_image(method: str) -> Path:
    return min(test_images(method).iterdir())


def folders(dataset: str) -> Path:
    """A dataset as every tool can read it: <split>/images, and <split>/masks of indices with 255 for void."""
    root = WORK / dataset
    if not (root / "test").exists():
        config = {"datasets": study_datasets("comparison"), "experiments": {"any": {"dataset": dataset}}}
        root.mkdir(parents=True, exist_ok=True)
        (root / "config.yaml").write_text(json.dumps(config))
        with chdir(root):
            plan = Plan(parse(config))
            plan.check([OWN])
            (survey,) = plan.surveys([OWN])
            measure(*PIXLABEL, "run", "--cores", "all", survey.folder / INDEX, folder=root)
            for sample in manifest.read_survey(survey.folder).samples:
                images, masks = (root / sample.split / kind for kind in ("images", "masks"))
                images.mkdir(parents=True, exist_ok=True)
                masks.mkdir(exist_ok=True)
                (images / Path(sample.image).name).symlink_to(Path(sample.image).absolute())
                labels = read_labels(sample.truth_file("results/cache/truth"))
                Image.fromarray(labels).save(masks / f"{Path(sample.image).stem}.png")
    return root


def arrays(dataset: str, split: str) -> list[tuple[Array, Array]]:
    folder = folders(dataset) / split
    return [
        (read_image(path, Reading()), read_labels(folder / "masks" / f"{path.stem}.png"))
        for path in sorted((folder / "images").iterdir())
    ]


def mosaic(pictures: list[Array], height: int, width: int) -> Array:
    """A large picture with the detail of real photos: small ones side by side."""
    wide = [
        picture[:213, :320] for picture in pictures if picture.shape[0] >= 213 and picture.shape[1] >= 320
    ]
    rows, columns = -(-height // 213), -(-width // 320)
    strips = [
        np.hstack([wide[(row * columns + i) % len(wide)] for i in range(columns)]) for row in range(rows)
    ]
    return np.vstack(strips)[:height, :width]


def large_image(method: str, megapixels: int) -> Path:
    """A mosaic of test images."""
    path, side = WORK / f"{HOME[method]}-{megapixels}.jpg", round(1000 * megapixels**0.5)
    if not path.exists():
        pictures = [image for image, _ in arrays(HOME[method], "test")]
        Image.fromarray(mosaic(pictures, side, side)).save(path, quality=92)
    return path


def model(method: str) -> Path:
    """The one that the `commands` section trains."""
    path = folders(HOME[method]) / f"{method}.h5"
    if not path.exists():
        measure(*train_command(method), folder=path.parent)
    return path


def train_command(method: str, output: str = "") -> list[str]:
    options = ["--void", "255", "--method", method, "-o", output or f"{method}.h5"]
    return [*PIXLABEL, "train", "train/images", "train/masks", *options]
