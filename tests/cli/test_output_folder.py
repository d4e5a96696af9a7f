"""Whatever happens to a batch, its folder loses and mixes nothing."""

import csv
import os
import resource
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

import pixlabel as api
from support import build, configuration, pixlabel, read, save, scene, write_dataset


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, (image, mask) = tmp_path_factory.mktemp("models"), scene(0)
    for name, classes in (("rgb", ["red", "green", "blue"]), ("abc", ["a", "b", "c"])):
        api.train([image], [mask], "quick", classes=classes).save(folder / f"{name}.h5")
    return folder


@pytest.fixture
def label(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for plate in (1, 2):
        save(tmp_path / f"plate{plate}/A01.png", scene(plate)[0])
    save(tmp_path / "more/B01.png", scene(3)[0])

    def run(*words, model="rgb", out="out", **options):
        return pixlabel(tmp_path, "label", models / f"{model}.h5", *words, "-o", out, **options)

    return run


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".pixlabel" not in str(path))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def rows(folder):
    with open(folder / "areas.csv", encoding="utf-8") as file:
        return {(row["image"], row["class"]) for row in csv.DictReader(file)}


def test_what_would_be_lost_or_mixed_is_refused(label, tmp_path):
    label("plate1", "--overlays")
    save(tmp_path / "out/overlays/B01.png", scene(9)[0])
    before = contents(tmp_path / "out")
    assert "has the same name" in label("plate2", check=False).stderr
    assert "B01.png was not written by pixlabel" in label("more", "--overlays", check=False).stderr
    assert "another model's labels of A01" in label("more", model="abc", check=False).stderr
    assert "would count it again" in label("plate1", "plate2", check=False).stderr
    assert contents(tmp_path / "out") == before


def test_an_edited_table_is_kept_and_its_total_is_not_carried_over(label, tmp_path):
    label("plate1")
    with open(tmp_path / "out/areas.csv", "a") as table:
        table.write("TOTAL,,3072\n")
    label("more")
    assert {image for image, _ in rows(tmp_path / "out")} == {"A01", "B01"}
    assert "TOTAL" in (tmp_path / "out/kept/areas.csv").read_text()


def test_another_model_replaces_all_of_an_images_results(label, tmp_path):
    label("plate1", "--overlays")
    label("plate1", model="abc")
    assert contents(tmp_path / "out").keys() == {"areas.csv", "labels/A01.png"}
    assert rows(tmp_path / "out") == {("A01", name) for name in "abc"}


def test_a_corrected_label_file_stays(label, tmp_path):
    label("plate1")
    save(corrected := tmp_path / "out/labels/A01.png", np.ones((48, 64), np.uint8))
    label("plate1", "--overlays")
    assert "was edited" in label("plate1", model="abc", check=False).stderr
    assert (read(corrected) == 1).all()
    assert (tmp_path / "out/overlays/A01.png").exists()


@pytest.mark.parametrize("change", ["the image", "no journal"])
def test_what_cannot_be_made_again_is_kept(label, tmp_path, change):
    label("plate1")
    first = contents(tmp_path / "out")["labels/A01.png"]
    if change == "no journal":
        shutil.rmtree(tmp_path / "out/.pixlabel-batches")
    shutil.copy(tmp_path / "plate2/A01.png", tmp_path / "plate1")
    label("plate1")
    after = contents(tmp_path / "out")
    assert after["kept/labels/A01.png"] == first != after["labels/A01.png"]


def start(models, *words):
    command = [sys.executable, "-m", "pixlabel", "label", models / "rgb.h5", *words, "-c", "1"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def test_two_batches_share_a_folder(label, models, tmp_path):
    for number in range(60):
        save(tmp_path / f"{'xy'[number % 2]}/{number}.png", scene(number)[0])
    assert [batch.wait() for batch in [start(models, folder, "-o", "out") for folder in "xy"]] == [0, 0]
    assert {image for image, _ in rows(tmp_path / "out")} == set(map(str, range(60)))
    assert not (tmp_path / "out/kept").exists()


def test_a_killed_batch_goes_on(label, models, tmp_path):
    for number in range(150):
        save(tmp_path / f"photos/{number}.png", scene(number)[0])
    label("photos", "--overlays", out="whole")
    batch = start(models, "photos/**/*.png", "--overlays", "-o", "photos/out")
    while batch.poll() is None and len(list(tmp_path.glob("photos/out/labels/*"))) < 3:
        time.sleep(0.002)
    batch.kill(), batch.wait()
    done = label("photos/**/*.png", "--overlays", out="photos/out")
    assert "were done already" in done.stdout
    assert contents(tmp_path / "photos/out") == contents(tmp_path / "whole")
    assert not list(tmp_path.glob("photos/out/*/staging*"))


def test_a_full_disk_is_an_error_and_no_crash(label, tmp_path):
    save(tmp_path / "large.png", scene(0, (300, 300))[0])
    label("plate1")

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = label("large.png", "--probabilities", check=False, preexec_fn=small_files)
    assert done.returncode == 1
    assert "could not be written" in done.stderr
    assert not (tmp_path / "out/probabilities").exists()


def test_the_workflow_loses_no_correction_and_no_note(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(tmp_path)
    build(configuration())
    folder = tmp_path / "results/one"
    corrected = next(folder.glob("labels/*.png"))
    save(corrected, np.ones((48, 64), np.uint8))
    (folder / "labels/note.txt").write_text("mine")
    before = contents(folder)
    os.truncate(next(path for path in folder.glob("labels/*.png") if path != corrected), 20)
    build(configuration())
    assert contents(folder) == before
    build(configuration(dataset={"classes": ["a", "b", "c"]}))
    after = contents(folder)
    assert (
        after[f"kept/labels/{corrected.name}"] == before[f"labels/{corrected.name}"] != corrected.read_bytes()
    )
    assert after["labels/note.txt"] == b"mine"
    assert len(list(folder.glob("kept/*/*"))) == 1
