"""`--sdm conda` builds and uses every environment, from the checkout and from an installed wheel."""

import json
import os
import subprocess
import sys

import numpy as np
import shapely
import tifffile

from reading.drawn_maps import save_map, save_shapes
from support import ROOT, configuration, labels_in, pixlabel, scene, write_configuration, write_dataset
from system.installing import installed

PREFIX = os.environ.get("PIXLABEL_CONDA_PREFIX", ROOT / ".snakemake/conda")
OPTIONS = ["run", "--cores", "all", "--sdm", "conda", "--conda-prefix", str(PREFIX)]


def run(command, folder, method="textonboost"):
    write_dataset(folder)
    config = configuration(method)
    config["experiments"]["one"].pop("backbone", None)  # the real one
    write_configuration(folder, config)
    done = subprocess.run([*command, *OPTIONS], cwd=folder, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stderr
    assert "Activating conda environment" in done.stderr
    assert json.loads((folder / "results/one/metrics.json").read_text())["pixel_accuracy"] > 0.8
    return labels_in(folder / "results/one/labels")


def test_the_checkout_and_a_wheel_give_the_same_labels(tmp_path):
    from_checkout = run([sys.executable, "-m", "pixlabel"], tmp_path / "checkout")
    assert run([installed("wheel", tmp_path)], tmp_path / "wheel") == from_checkout


def test_the_pretrained_environment(tmp_path):
    run([sys.executable, "-m", "pixlabel"], tmp_path, "dinov2")


def test_maps_in_and_out(tmp_path):
    image, truth = scene(0)
    save_map(tmp_path / "scene.tif", np.dstack([image, image]).astype(np.int16), nodata=-1)
    rows = range(0, len(truth), 2)
    points = shapely.points([(30.5, row + 0.5) for row in rows])
    save_shapes(tmp_path / "points.gpkg", points, "EPSG:4326", cover=truth[rows, 30].tolist())
    dataset = {"images": "scene.tif", "masks": "points.gpkg", "split": {"train": 1}}
    write_configuration(tmp_path, configuration("quick", dataset, label="scene.tif"))
    pixlabel(tmp_path, *OPTIONS)
    assert (tifffile.imread(tmp_path / "results/one/new/labels/scene.tif") == truth).mean() > 0.7
