"""Painting, without its window."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile
import yaml

import pixlabel
from paint.cells import cells
from pixlabel.core.errors import InputError
from pixlabel.core.grid import Window
from pixlabel.paint.canvas import Canvas, Tile
from pixlabel.paint.painting import Opened, Painting, Predicted, Shown
from pixlabel.paint.project import Project
from pixlabel.paint.strokes import Strokes
from support import build, read, save
from support import pixlabel as command

IMAGE, TRUTH = cells(0)
GRID = np.where((np.indices(TRUTH.shape) % 40 == 20).any(axis=0), TRUTH + 1, 0).astype(np.uint8)


@pytest.fixture(autouse=True)
def images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("images/a.png"), IMAGE)


def project_of(images="images", classes=("medium", "cell"), **keys):
    project = Project.of([images], Path("painted"), keys)
    for name in classes[len(project.classes) :]:
        project.name_class(name)
    return project


class Easel:
    def __init__(self, project, plane=0):
        self.news = []
        self.painting = Painting(project, self.news.append, 2)
        self.painting.open(name := next(iter(project.images)))
        self.painting.wait()
        self.painting.look_at(name, plane, self.last(Opened).canvas.geometry.box.window)
        self.painting.wait()
        self.sheet = self.last(Shown).sheet

    def last(self, kind):
        return [each for each in self.news if isinstance(each, kind)][-1]

    def paint(self, numbers):
        self.painting.paint(self.sheet, numbers)
        self.painting.wait()
        assert not [each for each in self.news if isinstance(each, str)]
        return self.last(Predicted).numbers


def test_the_prediction_is_that_of_quick_and_depends_on_the_strokes_alone():
    Path("images/b.png").write_text("damaged")
    easel = Easel(project_of())
    assert not easel.paint(GRID * (GRID == 1)).any()
    easel.paint(np.array([0, 2, 1], np.uint8)[GRID])
    live = easel.paint(GRID)
    assert (live - 1 == pixlabel.train("images", "painted/masks", "quick", void=0).label(IMAGE)).mean() > 0.99
    easel.painting.close()
    np.testing.assert_array_equal(Easel(project_of()).last(Predicted).numbers, live)


def test_a_model_gives_the_classes_and_the_first_labels_and_strokes_correct_it():
    wrong = TRUTH * (np.arange(320) < 160).astype(np.uint8)
    image = np.dstack(
        [IMAGE, IMAGE, np.broadcast_to(np.arange(320) // 160 * 200, IMAGE.shape).astype(np.uint8)]
    )
    save(Path("images/a.png"), image)
    (model := pixlabel.train([image], [1 - wrong], "quick", classes=["cell", "medium"])).save("model.h5")
    easel = Easel(project_of(classes=["medium"]))
    easel.painting.start_from(Path("model.h5"))
    assert easel.painting.project.classes == ["medium", "cell"]
    np.testing.assert_array_equal(easel.paint(0 * GRID), 2 - model.label(image))
    easel.painting.project.name_class("nucleus", 1)
    assert easel.painting._learner[0].predict(Tile("a", 0, Window(0, 0, 99, 99))).all()
    corrected = easel.paint(GRID * (GRID == 2) * (wrong == 0)) - 1
    assert corrected[(TRUTH == 1) & (wrong == 0)].mean() > 0.5 and (corrected == TRUTH)[:, :160].mean() > 0.95


def test_a_kill_loses_no_finished_stroke():
    script = """
import os, signal, numpy, pathlib
from pixlabel.paint import canvas, project, strokes
own = project.Project(pathlib.Path("painted"))
image = canvas.Canvas("a", own.images["a"], own.dataset)
sheet, marks, numbers = image.sheet(0, None), strokes.Strokes(own, image), numpy.load("grid.npy")
marks.paint(sheet, numbers * (numbers == 1))
marks.save()
marks.paint(sheet, numbers)
os.kill(os.getpid(), signal.SIGKILL)
"""
    project_of()
    np.save("grid.npy", GRID)
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    easel = Easel(project_of())
    np.testing.assert_array_equal(easel.painting.strokes_on(easel.sheet), GRID)
    np.testing.assert_array_equal(read("painted/masks/a.png"), GRID)


@pytest.mark.parametrize("seed", range(4))
def test_any_strokes_on_a_scan_come_back_from_a_mask_that_lies_on_it(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    scan = nibabel.Nifti1Image(rng.random((530, 20, 3), np.float32), np.diag([-1, 1, -4, 1]))
    nibabel.save(scan.as_reoriented(np.column_stack([rng.permutation(3), np.ones(3)])), "scan.nii")
    project = project_of("scan.nii")
    canvas = Canvas("scan", "scan.nii", project.dataset)
    strokes, expected = Strokes(project, canvas), np.zeros(canvas.geometry.box.shape, np.uint8)
    sheets = [canvas.sheet(plane, Window(0, 0, 1, 1)) for plane in range(3)]
    for step in range(8):
        plane, left = rng.integers(3), rng.integers(480, 520)
        expected[plane, rng.integers(20) :, left : left + 25] = 2 if step == 7 else rng.integers(3)
        strokes.paint(sheets[plane], expected[plane])
        if step % 3 == 1:
            strokes.save()
    np.testing.assert_array_equal(list(map(Strokes(project, canvas).on, sheets)), expected)
    np.testing.assert_array_equal(
        nibabel.load("painted/masks/scan.nii.gz").affine, nibabel.load("scan.nii").affine
    )


def test_the_folder_moves_with_its_images_and_the_workflow_joins_band_files_as_painting_did(monkeypatch):
    for band, values in enumerate((IMAGE, IMAGE[::-1]), 1):
        Path("here/scenes").mkdir(parents=True, exist_ok=True)
        tifffile.imwrite(f"here/scenes/field_B{band}.tif", values.astype(np.uint16) * 9)
    monkeypatch.chdir("here")
    live = Easel(project_of("scenes", ["no", 'a "b": #1'])).paint(GRID)
    shutil.move("../here", "../there")
    monkeypatch.chdir("../there/painted")
    build(yaml.safe_load(Path("config.yaml").read_text()))
    assert (read("results/painted/new/labels/field.png") == live).mean() > 0.99
    assert pixlabel.load("results/painted/model.h5").classes == ["no", 'a "b": #1']


def test_the_users_edits_of_the_configuration_stay():
    project, path = project_of(), Path("painted/config.yaml")
    block = "classes:\n      medium: 1\n      cell: 2  # mine\n"
    path.write_text(path.read_text().replace('classes: {"medium": 1, "cell": 2}\n', block) + "    seed: 7\n")
    project.name_class(" é\n", 0)
    assert project_of().classes == ["é", "cell"] and "# mine" in path.read_text()
    assert project.config()["experiments"]["painted"]["seed"] == 7


def test_nothing_of_the_users_is_written_over():
    Path("mine/masks").mkdir(parents=True)
    save(Path("others/a.png"), IMAGE)
    easel = Easel(project_of())
    pixlabel.train([np.dstack([IMAGE] * 5)], [GRID], "quick", void=0).save("bands.h5")
    for message, attempt in {
        "the model learnt from 5": lambda: easel.painting.start_from(Path("bands.h5")),
        "is not from painting": lambda: Project.of(["images"], Path("mine")),
        "holds the images": lambda: Project.of(["images"], Path("images")),
        "of other images": lambda: project_of("others"),
        "with other channels": lambda: project_of(channels="0"),
        "Another window": lambda: Easel(project_of()),
    }.items():
        with pytest.raises(InputError, match=message):
            attempt()
    save(Path("painted/masks/a.png"), 3 * GRID)
    with pytest.raises(InputError, match="holds 3, 6, which `classes` lacks"):
        Strokes(project_of(), easel.last(Opened).canvas)


def test_without_napari_or_a_screen_the_command_says_so(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    if sys.platform == "linux":
        said = command(".", "paint", "images", "-o", "painted", check=False).text
        assert ("needs a screen" in said or "the extra `paint`" in said) and not Path("painted").exists()
