"""`pixlabel.train`, beside the command and the workflow."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pixlabel
from support import QUICK, build, configuration, quick_keys, save, scene, write_dataset
from support import pixlabel as command

pytestmark = pytest.mark.usefixtures("here")
NEW = scene(99)[0]
BOOSTED = {"method": "textonboost", **QUICK["textonboost"]}


def arrays(count):
    return [list(each) for each in zip(*map(scene, range(count)), strict=True)]


def assert_same(model, other):
    assert model.classes == other.classes
    np.testing.assert_array_equal(model.probabilities(NEW), other.probabilities(NEW))


@pytest.mark.parametrize("method", QUICK)
def test_arrays_the_command_and_the_workflow_give_one_model(method, here):
    write_dataset(here, 11)
    keys, (images, masks) = quick_keys(method, here), arrays(11)
    model = pixlabel.train(images[::-1], masks[::-1], method, **keys)
    assert (model.label(NEW) == scene(99)[1]).mean() > 0.7
    options = [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]
    command(here, "train", "images", "masks", "-o", "model.h5", "--method", method, *options)
    assert_same(model, pixlabel.load("model.h5"))
    build(configuration(method, {"split": {"train": 0.9, "validation": 0.1, "test": 0}}))
    assert_same(model, pixlabel.load("results/one/model.h5"))


def test_paths_folders_pictures_and_other_formats_give_the_model_of_their_arrays(here):
    images, masks = arrays(10)
    for number, (image, mask) in enumerate(zip(images, masks, strict=True)):
        save(here / f"images/{'abcdefghij'[number]}.bmp", image)
        save(here / f"masks/{'abcdefghij'[number]}.tif", mask)
    paths = [sorted(Path(folder).iterdir()) for folder in ("images", "masks")]
    expected = pixlabel.train(images, masks, **BOOSTED)
    expected.save("saved.h5")
    assert_same(expected, pixlabel.load("saved.h5"))
    for given in (
        paths,
        ("images", Path("masks")),
        (paths[0], "masks"),
        (map(Image.fromarray, images), paths[1]),
    ):
        assert_same(expected, pixlabel.train(*given, threads=3, **BOOSTED))


def test_void_classes_and_the_keys_of_a_dataset():
    images, masks = arrays(3)
    classes = {"red": np.uint8(0), "green": [1]}
    model = pixlabel.train(images, masks, void=2, classes=classes, scale=0.5, channels=range(3), **BOOSTED)
    assert (model.classes, model.scale) == (["red", "green"], 0.5)
    assert set(np.unique(model.label(NEW))) == {0, 1}


@pytest.mark.parametrize(
    ("images", "masks", "keys", "message"),
    [
        ([NEW, NEW], [NEW[..., 0]], {}, "2 images and 1 mask were given"),
        ([], [], {}, "0 images and 0 masks"),
        (NEW, NEW[..., 0], {}, "Give the images as a list"),
        ([NEW], [scene(0, (9, 9))[1]], {}, r"masks\[0\] is 9×9, but images\[0\] is 64×48"),
        ([NEW, None], [scene(0)[1]] * 2, {}, r"images\[1\] has shape"),
        ([NEW], [np.full((48, 64), "a")], {}, r"masks\[0\] has type"),
        (["gone.png"], [scene(0)[1]], {}, r"gone\.png cannot be read"),
        ([NEW], "masks", {}, "Arrays have no names"),
        ([NEW], [scene(0)[1]], {"method": "combined", "head_step": 3}, "Did you mean 'head_steps'"),
        ([NEW], [scene(0)[1]], {"sweep": {}}, "sweep: `train` writes one model"),
    ],
)
def test_bad_input_is_named(images, masks, keys, message):
    with pytest.raises(pixlabel.InputError, match=message):
        pixlabel.train(images, masks, **keys)


CALLER = """
import os, sys, threading, warnings
from concurrent.futures import ThreadPoolExecutor
import cv2, PIL.Image, scipy.linalg, threadpoolctl, torch

def state():
    pools = sorted((pool["filepath"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info())
    with ThreadPoolExecutor(1) as fresh:
        torches = torch.get_num_threads(), fresh.submit(torch.get_num_threads).result()
    return PIL.Image.MAX_IMAGE_PIXELS, cv2.getNumThreads(), torches, pools, dict(os.environ), os.getcwd()

torch.set_num_threads(3), cv2.setNumThreads(3), threadpoolctl.threadpool_limits(3, "blas")
PIL.Image.MAX_IMAGE_PIXELS = 100  # below our images' size, which only our own limit may refuse
before = state()
import pixlabel
model = pixlabel.train("images", "masks", "dinov2", backbone="backbone", head_steps=5)
assert state() == before, (state(), before)
with ThreadPoolExecutor(4) as pool:
    list(pool.map(model.label, ["images/000.png"] * 40))
assert state() == before, (state(), before)
assert "snakemake" not in sys.modules
"""


def test_the_callers_process_is_left_as_it_was(here):
    write_dataset(here, 2)
    quick_keys("dinov2", here)
    before = set(here.rglob("*"))
    subprocess.run([sys.executable, "-c", CALLER], check=True)
    assert set(here.rglob("*")) == before
