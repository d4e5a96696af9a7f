"""`pixlabel train` with no option on fully labelled sets: accuracy, cost and honesty, beside nnU-Net."""

import csv
import os
import shutil
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from benchmarks.commands import PEERS, has_module, tally_of
from benchmarks.harness import PIXLABEL, folders, measure, show
from scipy.stats import spearmanr

from pixlabel.core.grid import VOID
from pixlabel.io.label_files import read_labels

PEER_TIME = 10  # times our own
BINS = 15


def main(options: Namespace) -> None:
    show("The default method", (row for name in options.sets for row in _rows(name, options)))


def _rows(name: str, options: Namespace) -> Iterator[dict[str, object]]:
    root = _with_all_training_images(folders(name))
    for tool in ("auto", "nnunet"):
        shutil.rmtree(root / tool, ignore_errors=True)
    cores = ["--cores", options.cores] if options.cores else []
    train = measure(
        *PIXLABEL, "train", "all/images", "all/masks", "--void", VOID, "-o", "auto.h5", *cores, folder=root
    )
    label = measure(
        *PIXLABEL, "label", "auto.h5", "test/images", "-o", "auto", "--probabilities", *cores, folder=root
    )

    def row(tool: str, **more: str) -> dict[str, object]:
        costs = {
            "Train, CPU s": f"{train.cpu:.0f}",
            "Peak MB": f"{train.memory:.0f}",
            "Label, CPU s": f"{label.cpu:.1f}",
        }
        score = f"{100 * tally_of(root, tool).scores()['mean_iou']:.1f}"
        return {"Set": name, "Tool": tool, "Mean IoU": score, **costs, **more}

    yield row("auto", Spearman=f"{_ranking(root):.2f}", ECE=f"{_calibration_error(root):.1%}")
    if has_module(options.nnunet, "nnunetv2"):
        peer = [
            "env",
            f"OMP_NUM_THREADS={options.cores or os.cpu_count()}",
            options.nnunet,
            PEERS / "nnunet.py",
        ]
        train = measure(*peer, "train", "all", "nnunet", PEER_TIME * train.cpu, folder=root)
        label = measure(*peer, "label", "test", "nnunet", "nnunet/labels", folder=root)
        yield row("nnunet", Spearman="", ECE="")


def _with_all_training_images(root: Path) -> Path:
    """Each tool holds back what it needs."""
    for kind in ("images", "masks"):
        shutil.rmtree(root / "all" / kind, ignore_errors=True)
        (root / "all" / kind).mkdir(parents=True)
        for file in (*root.glob(f"train/{kind}/*"), *root.glob(f"validation/{kind}/*")):
            (root / "all" / kind / file.name).symlink_to(file)
    return root


def _ranking(root: Path) -> float:
    """How well `uncertainty` orders the images by one minus their mean IoU."""
    tally = tally_of(root, "auto")
    with open(root / "auto/areas.csv", encoding="utf-8") as file:
        uncertainty = {row["image"]: float(row["uncertainty"]) for row in csv.DictReader(file)}
    errors = 1 - tally.image_scores()[0]["mean_iou"]
    return float(spearmanr([uncertainty[name] for name in tally.names], errors).statistic)


def _calibration_error(root: Path) -> float:
    gaps, pixels = np.zeros(BINS), 0
    for path in (root / "test/masks").iterdir():
        truth = read_labels(path)
        with h5py.File(root / "auto/probabilities" / f"{path.stem}.h5") as file:
            sure = file["probabilities"][...][truth != VOID].max(axis=1).astype(float)
        right = (read_labels(root / "auto/labels" / path.name) == truth)[truth != VOID]
        gaps += np.bincount(np.minimum(sure * BINS, BINS - 1).astype(int), sure - right, BINS)
        pixels += len(sure)
    return float(np.abs(gaps).sum() / pixels)
