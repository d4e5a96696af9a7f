import csv
import json
import re
import shutil
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest
from PIL import Image

from pixlabel import InputError, load
from support import build, configuration, labels_in, pixlabel, read, save, scene, write_dataset

QUICKLY = ["--method", "textonboost", "--set", "textons=8", "--set", "rounds=12", "--set", "candidates=20"]
NAMES = ["001", "NA", "a.b", "a b (1)", "x{y}", "a,b=c", "$(x)", "é", "=1+1", "sub/001"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("command")
    write_dataset(folder, 20)
    done = pixlabel(folder, "train", "images", "masks", "-o", "out/model.h5", *QUICKLY)
    assert "Validation score, on 2 held-back images" in done.stdout
    assert [path.name for path in (folder / "out").iterdir()] == ["model.h5"]
    return folder


def test_the_command_the_api_and_the_workflow_give_the_same_labels(folder, monkeypatch):
    for seed, name in enumerate(NAMES):
        save(folder / "new" / f"{name}.png", scene(100 + seed)[0])
    pixlabel(folder, "label", "out/model.h5", "new", "-o", "labelled", "--overlays")
    by_command = labels_in(folder / "labelled/labels")
    model = load(folder / "out/model.h5")
    assert by_command == {
        f"{name}.png": model.label(folder / "new" / f"{name}.png").tolist() for name in NAMES
    }
    monkeypatch.chdir(folder)
    monkeypatch.setattr("pixlabel.pipeline.planning.new_images.IMAGES_IN_SHARD", 4)
    build(configuration(dataset={"split": {"train": 0.9, "validation": 0.1, "test": 0}}, label="new"))
    assert labels_in(folder / "results/one/new/labels") == by_command
    assert (folder / "results/one/new/areas.csv").read_text() == (folder / "labelled/areas.csv").read_text()
    with open(folder / "labelled/areas.csv", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["image"] == "'=1+1"]
    assert [int(row["pixels"]) for row in rows] == np.bincount(np.ravel(by_command["=1+1.png"])).tolist()
    assert read(folder / "labelled/overlays/NA.png").shape == (48, 64, 3)


def test_a_strange_image_is_more_uncertain(folder, tmp_path):
    save(tmp_path / "in/usual.png", scene(50)[0])
    save(tmp_path / "in/strange.png", np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))
    pixlabel(tmp_path, "label", folder / "out/model.h5", "in", "-o", "out")
    with open(tmp_path / "out/areas.csv") as file:
        uncertainty = {row["image"]: float(row["uncertainty"]) for row in csv.DictReader(file)}
    assert 0 < uncertainty["usual"] < uncertainty["strange"] < 1


def test_a_broken_image_is_named_and_the_others_are_finished(folder, tmp_path):
    shutil.copytree(folder / "images", tmp_path / "in")
    (tmp_path / "in/004.png").write_bytes((folder / "images/004.png").read_bytes()[:999])
    done = pixlabel(tmp_path, "label", folder / "out/model.h5", "in", "-o", "out", check=False)
    assert done.returncode == 1
    assert "004.png" in done.stderr
    assert len(labels_in(tmp_path / "out/labels")) == 19


def test_score_counts_the_pixels_that_agree(folder, tmp_path):
    pixlabel(folder, "label", "out/model.h5", "images", "-o", tmp_path)
    summary = json.loads(pixlabel(folder, "score", tmp_path / "labels", "masks", "--json").stdout)
    predicted, truth = (list(labels_in(each).values()) for each in (tmp_path / "labels", folder / "masks"))
    assert summary["pixel_accuracy"] == pytest.approx(np.equal(predicted, truth).mean())


@pytest.mark.parametrize(
    "words",
    [
        ["label", "model.h5", "labels", "-o", "."],
        ["label", "model.h5", "images", "-o", "."],
        ["train", "images", "labels", "-o", "labels/000.png"],
    ],
)
def test_no_command_overwrites_an_input_or_a_mask(folder, tmp_path, words):
    shutil.copy(folder / "out/model.h5", tmp_path)
    shutil.copytree(folder / "images", tmp_path / "images")
    shutil.copytree(folder / "masks", tmp_path / "labels")
    done = pixlabel(tmp_path, *words, check=False)
    assert done.returncode == 1
    assert "Give -o another" in done.stderr
    assert labels_in(tmp_path / "labels") == labels_in(folder / "masks")


def test_a_second_labelling_skips_the_first_ones_output(folder, tmp_path):
    save(tmp_path / "a.png", scene(0)[0])
    for output in ("first", "out", "out"):
        pixlabel(tmp_path, "label", folder / "out/model.h5", ".", "-o", output, "--overlays")
    assert list(labels_in(tmp_path / "out/labels")) == ["a.png"]


def test_a_second_batch_adds_to_the_areas(folder, tmp_path):
    for name in ("000", "001", "000"):
        pixlabel(folder, "label", "out/model.h5", f"images/{name}.png", "-o", tmp_path)
    with open(tmp_path / "areas.csv") as file:
        assert [row["image"] for row in csv.DictReader(file)] == ["001"] * 3 + ["000"] * 3


@pytest.mark.parametrize("theirs", ["areas.csv", "overlays/000.png"])
def test_other_peoples_files_are_not_replaced(folder, tmp_path, theirs):
    (tmp_path / "overlays").mkdir()
    (tmp_path / theirs).write_text("mine")
    done = pixlabel(folder, "label", "out/model.h5", "images", "-o", tmp_path, "--overlays", check=False)
    assert done.returncode == 1
    assert (tmp_path / theirs).read_text() == "mine"


def test_masks_that_were_labelled_with_their_images_are_not_scored(folder, tmp_path):
    image, labels = scene(77)
    save(tmp_path / "both/a.png", image)
    save(tmp_path / "both/a_mask.png", labels)
    pixlabel(tmp_path, "label", folder / "out/model.h5", "both", "-o", "out")
    summary = json.loads(pixlabel(tmp_path, "score", "out", "both", "--json").stdout)
    assert summary["pixel_accuracy"] == (read(tmp_path / "out/labels/a.png") == labels).mean()


@pytest.mark.parametrize("mode", ["P", "CMYK", "L"])
def test_a_pillow_image_is_labelled_as_its_file(folder, tmp_path, mode):
    model, picture = load(folder / "out/model.h5"), Image.fromarray(scene(77)[0]).convert(mode)
    picture.save(tmp_path / "a.tif")
    np.testing.assert_array_equal(model.label(picture), model.label(tmp_path / "a.tif"))
    with pytest.raises(InputError, match="bands or slices first"):
        model.label(np.zeros((5, 60, 80), np.uint8))


def test_few_images_all_go_into_training(tmp_path):
    write_dataset(tmp_path, 8)
    classes = ["--class", "red=0", "--class", "cold=1", "--class", "cold=2"]
    done = pixlabel(tmp_path, "train", "images", "masks", "-o", "model.h5", *QUICKLY, *classes)
    assert "no validation score" in done.stdout
    assert load(tmp_path / "model.h5").classes == ["red", "cold"]


def test_other_files_are_refused_as_models(folder, tmp_path):
    newer = shutil.copy(folder / "out/model.h5", tmp_path / "newer.h5")
    with h5py.File(newer, "r+") as file:
        file.attrs["format_version"] += 1
    h5py.File(tmp_path / "other.h5", "w").close()
    (tmp_path / "cut.h5").write_bytes(newer.read_bytes()[:3000])
    messages = {"newer": "newer pixlabel", "other": "not a pixlabel model", "cut": "damaged", "no": "no such"}
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            load(tmp_path / f"{name}.h5")


def test_help_loads_no_heavy_library():
    code = "import sys, pixlabel.cli; pixlabel.cli.parser(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "argparse" in loaded
    assert not {"numpy", "pydantic", "snakemake"} & set(loaded)


def test_a_work_dir_gives_the_same_model_and_keeps_its_steps(folder, tmp_path):
    def train(*more):
        words = ["train", "images", "masks", "-o", tmp_path / "model.h5", "--work-dir", tmp_path / "work"]
        return set(re.findall(r"^· (\w+):", pixlabel(folder, *words, *QUICKLY, *more).stderr, re.MULTILINE))

    assert {"survey", "features", "train"} < train()
    kept, plain = (
        load(path).probabilities(scene(99)[0]) for path in (tmp_path / "model.h5", folder / "out/model.h5")
    )
    np.testing.assert_array_equal(kept, plain)
    assert (tmp_path / "work/results/report.html").exists()
    assert train() == set()
    assert train("--set", "rounds=5") & {"features", "vocabulary", "train"} == {"train"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_training_and_leaves_nothing(folder, tmp_path, number):
    words = [
        "train",
        folder / "images",
        folder / "masks",
        "-o",
        "model.h5",
        *QUICKLY,
        "--set",
        "rounds=99999",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "pixlabel", *words], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if line.startswith("· train"))
        process.send_signal(number)
        assert process.wait(20) == 128 + number
    assert list(tmp_path.iterdir()) == []
