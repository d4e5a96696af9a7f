"""Accuracy on volumes and on objects, with no option that the data do not need."""

import csv
import json
import os
import shutil
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from benchmarks.harness import PIXLABEL, WORK, measure, show

from pixlabel.evaluate.metrics import summarise
from pixlabel.evaluate.paired_masks import tally_of_folders
from pixlabel.io.label_files import read_labels
from pixlabel.io.rasters.opening import open_raster

DATA = Path(os.environ["PIXLABEL_DATA"])
SHORT = ["--set", "effort=0.3"]  # where a network is trained many times


def main(options: Namespace) -> None:
    sections = {
        "hippocampus": ("The hippocampus", _hippocampus),
        "isbi": ("ISBI, as slices and as a stack", _isbi),
        "objects": ("Objects that touch", _objects),
    }
    for name in options.volumes:
        title, rows = sections[name]
        show(title, rows(_fresh(name)))


def _fresh(name: str) -> Path:
    shutil.rmtree(folder := WORK / f"volumes-{name}", ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _hippocampus(folder: Path) -> Iterator[dict[str, object]]:
    """Dice is that of the two parts, in each scan and then averaged, as nnU-Net's is."""
    files = {"images": str(DATA / "hippocampus/images"), "masks": str(DATA / "hippocampus/labels")}
    runs = {
        "five folds": ({"folds": 5}, {}),
        "10 scans": ({"train": 0.7, "validation": 0, "test": 0.3}, {"training_images": 10}),
    }
    for title, (split, keys) in runs.items():
        config = {
            "datasets": {"scans": files | {"split": split}},
            "experiments": {"one": {"dataset": "scans"} | keys},
        }
        (own := folder / title).mkdir()
        (own / "config.yaml").write_text(json.dumps(config))
        measure(*PIXLABEL, "run", "--cores", "all", folder=own)
        with open(own / "results/one/image_scores.csv", encoding="utf-8") as file:
            overlaps = np.array(
                [[float(row[f"iou {part}"]) for part in "12"] for row in csv.DictReader(file)]
            )
        pooled = json.loads((own / "results/one/metrics.json").read_text())["per_class"]
        seconds = [
            json.loads(index.read_text())["cpu_seconds"]
            for index in own.glob("results/cache/train/*/index.json")
        ]
        yield {
            "Training": title,
            "Dice": f"{100 * np.mean(2 * overlaps / (1 + overlaps)):.2f}",
            "Pooled Dice": f"{50 * (pooled['1']['dice'] + pooled['2']['dice']):.2f}",
            "CPU s of the longest training": f"{max(seconds):.0f}",
        }


def _isbi(folder: Path) -> Iterator[dict[str, object]]:
    stated = {
        "imagej": True,
        "resolution": (1 / 4, 1 / 4),
        "metadata": {"axes": "ZYX", "unit": "nm", "spacing": 50},
    }
    for split in ("train", "test"):
        for kind in ("images", "masks"):
            files = sorted((DATA / "isbi" / split / kind).iterdir())
            planes = [
                read_labels(file) if kind == "masks" else open_raster(str(file)).whole().values[..., 0]
                for file in files
            ]
            (folder / split / kind).mkdir(parents=True)
            tifffile.imwrite(folder / split / kind / "stack.tif", np.stack(planes), **stated)
    for method, seeds in ((["quick"], 3), (["unet", *SHORT], 2)):
        row: dict[str, object] = {"Method": " ".join(method)}
        for title, root in (("Slices", DATA / "isbi"), ("Stack", folder)):
            options = (["--method", *method, "--set", f"seed={seed}"] for seed in range(seeds))
            scores = [_score(folder, root / "train", root / "test", own)["mean_iou"] for own in options]
            row[title] = ", ".join(f"{100 * score:.1f}" for score in scores)
        yield row


def _objects(folder: Path) -> Iterator[dict[str, object]]:
    """Nuclei learn from the top half of one image. Each image of tissue is held out once."""
    nuclei, tissue = DATA / "microscopy/nuclei", DATA / "microscopy/cytometry"
    for kind, file in (("images", "img2d.tif"), ("masks", "mask2d.tif")):
        for split, half in zip(("train", "test"), np.split(tifffile.imread(nuclei / file), 2), strict=True):
            (folder / split / kind).mkdir(parents=True)
            tifffile.imwrite(folder / split / kind / "half.tif", half)
    dataset = {
        "images": f"{tissue}/*_imc.tiff",
        "masks": f"{tissue}/*_mask.tiff",
        "axes": "CYX",
        "instances": True,
    }
    for method in ("quick", "auto"):
        summary = _score(folder, folder / "train", folder / "test", ["--method", method, "--instances"])
        yield _found("nuclei", method, summary)
    for title, keys in {
        "quick": {"method": "quick"},
        "unet, effort 0.3": {"method": "unet", "effort": 0.3},
    }.items():
        config = {
            "datasets": {"tissue": dataset | {"split": {"folds": 3}}},
            "experiments": {"one": {"dataset": "tissue"} | keys},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        measure(*PIXLABEL, "run", "--cores", "all", "results/one/metrics.json", folder=folder)
        yield _found("tissue", title, json.loads((folder / "results/one/metrics.json").read_text()))


def _found(images: str, method: str, summary: dict) -> dict[str, object]:
    found = summary["objects"]
    counts = {"Found": found["found"], "True": found["true"]}
    return {"Set": images, "Method": method, "Object F1": f"{found['f1']:.3f}"} | counts


def _score(folder: Path, train: Path, test: Path, options: list[str]) -> dict:
    instances = "--instances" in options
    shutil.rmtree(folder / "out", ignore_errors=True)
    measure(*PIXLABEL, "train", train / "images", train / "masks", "-o", "model.h5", *options, folder=folder)
    measure(
        *PIXLABEL,
        "label",
        "model.h5",
        test / "images",
        "-o",
        "out",
        *["--objects"] * instances,
        folder=folder,
    )
    classes, tally = tally_of_folders(str(folder / "out"), str(test / "masks"), [], instances=instances)
    return summarise(tally, classes)
