"""`--sdm conda` builds and uses every environment, from the checkout and from an installed wheel."""

import json
import os
import subprocess
import sys

from support import ROOT, configuration, labels_in, write_configuration, write_dataset
from system.installing import installed

PREFIX = os.environ.get("PIXLABEL_CONDA_PREFIX", ROOT / ".snakemake/conda")


def run(command, folder, method="textonboost"):
    write_dataset(folder)
    config = configuration(method)
    config["experiments"]["one"].pop("backbone", None)  # the real one
    write_configuration(folder, config)
    options = ["run", "--cores", "all", "--sdm", "conda", "--conda-prefix", str(PREFIX)]
    done = subprocess.run([*command, *options], cwd=folder, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stderr
    assert "Activating conda environment" in done.stderr
    assert json.loads((folder / "results/one/metrics.json").read_text())["pixel_accuracy"] > 0.8
    return labels_in(folder / "results/one/labels")


def test_the_checkout_and_a_wheel_give_the_same_labels(tmp_path):
    from_checkout = run([sys.executable, "-m", "pixlabel"], tmp_path / "checkout")
    assert run([installed("wheel", tmp_path)], tmp_path / "wheel") == from_checkout


def test_the_pretrained_environment(tmp_path):
    run([sys.executable, "-m", "pixlabel"], tmp_path, "dinov2")
