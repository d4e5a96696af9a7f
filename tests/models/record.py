"""Stores a small model of each method in today's format, with what it makes of a scene of several tiles.

Run it once for each new format, with the release that introduces it: `python tests/models/record.py`.
Name experiments after it to record only those, where the format leaves the other methods as they were.
"""

import json
import lzma
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import h5py
import numpy as np
import tifffile
import torch
import transformers
from PIL import Image
from scenes import deep, picture, scene, spectra, volume
from skimage.measure import label

import pixlabel

HERE = Path(__file__).absolute().parent
SPLIT = {"train": 0.75, "validation": 0.25, "test": 0}
DATASETS = {
    "plain": {"images": "images", "masks": "masks", "split": SPLIT},
    "deep": {"images": "deep", "masks": "masks", "split": SPLIT, "channels": [3, 1, 2], "scale": 0.75},
    "bands": {"images": "deep", "masks": "masks", "split": SPLIT, "normalise": "image"},
    "spectra": {"images": "spectra", "masks": "masks", "split": SPLIT},
}
BOOSTED = {"method": "textonboost", "textons": 12, "rounds": 40, "candidates": 40}
EXPERIMENTS = {
    "local_global": {
        "method": "local_global",
        "hue_bins": 4,
        "saturation_bins": 1,
        "value_bins": 1,
        "words": 16,
    },
    "textonboost": BOOSTED | {"prior": "chi2", "words": 16, "mirror_patches": False},
    "deep": BOOSTED | {"dataset": "deep", "search": "approximate", "prior": "scene", "fisher_words": 1},
    "combined": {
        "method": "combined",
        "fisher_cues": ["rootsift", "band_energy", "colour_patches", "hsv_lbp", "glcm"],
        "fisher_words": 2,
        "context_radii": [12, 96],
    },
    "dinov2": {"method": "dinov2", "backbone": "backbone", "precision": "float32"},
    "scikit_image": {"method": "scikit_image", "trees": 3, "pixels_per_image": 500},
    "quick": {"method": "quick"},
    "quick_spectra": {"method": "quick", "dataset": "spectra"},
    "combined_deep": {
        "method": "combined",
        "dataset": "bands",
        "fisher_words": 1,
        "context_radii": [12],
        "prior": "none",
    },
}
IN_PROCESS = ("blend", "quick_volume", "unet_volume", "sparse_unet_volume", "objects")
NAMES = sys.argv[1:] or [*EXPERIMENTS, *IN_PROCESS]
CHOSEN = [name for name in NAMES if name in EXPERIMENTS]
CLASSES = {str(value): value for value in range(10, 60, 10)}
EVERY = 11  # pixels between the recorded probabilities


def write_inputs():
    for folder in ("images", "deep", "spectra", "masks"):
        Path(folder).mkdir()
    for seed in range(32):
        image, labels = scene(seed)
        Image.fromarray(image).save(f"images/{seed}.png")
        tifffile.imwrite(f"deep/{seed}.tif", deep(image), photometric="minisblack", planarconfig="contig")
        np.save(f"spectra/{seed}.npy", spectra(image))
        Image.fromarray(10 * labels + 10).save(f"masks/{seed}.png")
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 56}
    transformers.Dinov2Model(transformers.Dinov2Config(**sizes, initializer_range=0.3)).save_pretrained(
        "backbone"
    )
    experiments = {name: {"dataset": "plain"} | EXPERIMENTS[name] for name in CHOSEN}
    Path("config.yaml").write_text(json.dumps({"datasets": DATASETS, "experiments": experiments}))


def trained_here(name):
    """In this process, so that a U-Net can be narrow, and in float32 on every processor."""
    if name == "blend":
        keys = {"blend": {"quick": 1, "unet_tokens": 3}, "backbone": "backbone", "precision": "float32"}
        return pixlabel.train("images", "masks", effort=0.2, **keys)
    if name == "objects":
        image, labels = scene(0)
        return pixlabel.train([image], [label(labels % 3)], "quick", instances=True)
    image, labels = volume(0)
    masks = np.where(np.arange(10) % 4 * name.startswith("sparse"), 0, 10 * labels + 10)
    method = "unet" if "unet" in name else "quick"
    return pixlabel.train([image], [masks], method, void=[0], axes="YXZ", classes=CLASSES)


def record(name, folder):
    path = Path("results", name, "model.h5")
    model, image = pixlabel.load(path), picture(name)
    (folder / f"{name}.h5.xz").write_bytes(lzma.compress(path.read_bytes()))
    probabilities = model.probabilities(image)[::EVERY, ::EVERY]
    objects = {"objects": model.objects(image)} if model.object_pixels else {}
    np.savez_compressed(
        folder / f"{name}.npz", labels=model.label(image), probabilities=probabilities, **objects
    )


with (
    TemporaryDirectory() as work,
    chdir(work),
    patch("pixlabel.core.torch_setup.get_host_cpu_features", dict),
):
    write_inputs()
    command = [sys.executable, "-m", "pixlabel"]
    subprocess.run([*command, "run", "--cores", "all"], check=True)
    with patch("pixlabel.learn.unet.weights.WIDTHS", dict.fromkeys((2, 3), (8,) * 5)):
        for name in set(NAMES) & set(IN_PROCESS):
            trained_here(name).save(f"results/{name}/model.h5")
    first = f"results/{CHOSEN[0]}/model.h5"
    with h5py.File(first) as file:
        folder = HERE / f"format{file.attrs['format_version']}"
    folder.mkdir(exist_ok=True)
    for name in NAMES:
        record(name, folder)
    subprocess.run([*command, "label", first, "images/0.png", "-o", "out"], check=True)
    shutil.copy("out/labels/0.png", folder / "labels.png")
