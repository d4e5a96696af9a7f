"""Small datasets, and two ways to run the workflow on them: through Snakemake, or in this process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pixlabel.config.project import parse
from pixlabel.core.borrowing import borrowing_threads
from pixlabel.pipeline.index import JOB
from pixlabel.pipeline.local import due_after_survey
from pixlabel.pipeline.planning.plan import Plan
from pixlabel.pipeline.steps.job import run_job

ROOT = Path(__file__).parent.parent
COLOURS = np.array([(200, 60, 50), (60, 170, 70), (60, 80, 200), (220, 210, 90)])

# Each method, shrunk until it trains in a moment.
QUICK = {
    "local_global": {"words": 16},
    "textonboost": {"textons": 8, "rounds": 12, "candidates": 20},
    "combined": {"fisher_words": 4},
    "dinov2": {"backbone": "backbone", "head_steps": 300},
    "unet": {"effort": 1},
    "quick": {"unmarked_samples": 2000},
    "scikit_image": {"trees": 3, "pixels_per_image": 5000},
}


def write_backbone(folder):
    """A tiny DINOv2 with random weights."""
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 28}
    transformers.Dinov2Model(transformers.Dinov2Config(**sizes)).save_pretrained(folder / "backbone")


def quick_keys(method, folder):
    if method == "dinov2":
        write_backbone(folder)
    if method == "unet":
        pytest.importorskip("torch")
    return QUICK[method]


def scene(seed, shape=(48, 64), classes=3):
    """A noisy image of wavy bands, and its labels."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(shape)
    wave = 4 * np.sin(columns / 9 + rng.uniform(0, 6))
    labels = ((rows + wave + rng.uniform(0, 60)) // 20 % classes).astype(np.uint8)
    image = COLOURS[labels] + rng.normal(0, 25, (*shape, 3))
    return image.clip(0, 255).astype(np.uint8), labels


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


def read(path):
    with Image.open(path) as picture:
        return np.array(picture)


def write_dataset(folder, count=12, first=0, **keys):
    for seed in range(first, first + count):
        image, labels = scene(seed, **keys)
        save(folder / "images" / f"{seed:03}.png", image)
        save(folder / "masks" / f"{seed:03}.png", labels)


def configuration(method="textonboost", dataset=None, **keys):
    return {
        "datasets": {"bands": {"images": "images", "masks": "masks"} | (dataset or {})},
        "experiments": {"one": {"dataset": "bands", "method": method} | QUICK.get(method, {}) | keys},
    }


def write_configuration(folder, config):
    (folder / "config.yaml").write_text(json.dumps(config))


def pending(config, **options):
    """Survey the datasets, then give the tasks that are left to run, each after its inputs."""
    return due_after_survey(Plan(parse(config), **options), threads=1)


def finish(tasks, threads=1):
    with borrowing_threads(threads):
        for task in tasks:
            run_job(task.folder / JOB, threads)


def build(config, threads=1, **options):
    """Build the experiments in the current folder, without the report. Gives the tasks that computed."""
    tasks = [task for task in pending(config, **options) if task.step != "report" and task.name != ".report"]
    finish(tasks, threads)
    return [task for task in tasks if task.step != "publish"]


def pixlabel(folder, *words, check=True, **options):
    command = [sys.executable, "-m", "pixlabel", *map(str, words)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    done.text = done.stdout + done.stderr
    assert not check or done.returncode == 0, done.text
    assert "Traceback" not in done.text, done.text
    return done


def labels_in(folder):
    return {
        os.fspath(path.relative_to(folder)): read(path).tolist() for path in sorted(folder.rglob("*.png"))
    }


def touching_discs(seed, shape, radius=7):
    """An image of discs that are brightest in their middles, and their numbers."""
    rng, centres = np.random.default_rng(seed), []
    for centre in rng.uniform(0, shape, (shape[0] * shape[1] // 120, 2)):
        if all(np.hypot(*(centre - other)) > 1.7 * radius for other in centres):
            centres.append(centre)
    distances = np.linalg.norm(np.dstack(np.indices(shape))[:, :, None] - np.array(centres), axis=3)
    inside = distances.min(axis=2) < radius
    image = inside * (200 - 14 * distances.min(axis=2)) + rng.normal(20, 4, shape)
    return image.clip(0, 255).astype(np.uint8), (inside * (distances.argmin(axis=2) + 1)).astype(np.uint16)


def rods_and_plates(seed, shape=(16, 48, 48)):
    """A volume whose two classes look alike within a slice. Only one goes on through the next slices."""
    rng, labels = np.random.default_rng(seed), np.zeros(shape, np.uint8)
    for top, left in np.ndindex(shape[1] // 12, shape[2] // 12):
        square = np.s_[12 * top + 2 : 12 * top + 9, 12 * left + 2 : 12 * left + 9]
        rod = rng.random() < 0.35
        labels[slice(None) if rod else slice(rng.integers(2), None, 2), *square] = 1 if rod else 2
    return (900 * (labels > 0) + rng.normal(500, 80, shape)).astype(np.uint16), labels
