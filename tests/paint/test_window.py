"""Real napari under a virtual screen. Set PAINT_SCREENSHOTS to a folder to keep pictures of it."""

import atexit
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import pixlabel
from paint.cells import cells
from pixlabel.io.label_files import read_labels
from pixlabel.paint.project import Project
from support import save

pytest.importorskip("napari")
pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    atexit.register(server.terminate)  # no sooner, since Qt ends a process that loses its screen
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        patch.setenv("NAPARI_CONFIG", str(tmp_path_factory.mktemp("napari") / "settings.yaml"))
        from napari.qt import get_qapp

        yield get_qapp()


@pytest.fixture
def window(screen, tmp_path, monkeypatch):
    from paint.hands import Hands
    from pixlabel.paint.window.panel import open_window

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "excepthook", lambda *fault: faults.append(fault[1]))
    opened, faults = [], []

    def window(images, model=None):
        opened.append(hands := Hands(open_window(Project.of([images], Path("painted")), model, 2)))
        hands.viewer.window.resize(1280, 800)
        hands.rest()
        return hands

    yield window
    for hands in opened:
        hands.panel.finish()
        hands.viewer.close()
    assert not faults


def photograph(hands, name):
    if folder := os.getenv("PAINT_SCREENSHOTS"):
        hands.viewer.screenshot(f"{folder}/{name}.png", canvas_only=False, flash=False)


def paint_both(hands, corner=(0, 0)):
    for name in ("medium", "cell"):
        hands.name(name)
    for row, middle in enumerate(((180, 240), (60, 80))):
        hands.stroke(row, *np.add(middle, corner) + np.array([(-8, -14), (8, 14)]))
    hands.rest()
    return hands.panel.layers


def test_from_an_empty_folder_to_labels_and_through_the_workflow(window):
    truths = {}
    for seed, contrast in enumerate((60, 60, 30, 60)):
        image, truths[f"well{seed}"] = cells(seed, contrast=contrast)
        save(Path(f"images/well{seed}.png"), image)
    layers = paint_both(hands := window("images"))
    first = (layers.prediction.data == truths["well0"] + 1).mean()
    for _ in range(8):
        wrong = [(truths["well0"] == label) & (layers.prediction.data != label + 1) for label in (0, 1)]
        depths = np.stack(list(map(ndimage.distance_transform_edt, wrong)))[:, 9:-9, 9:-9]
        label, *middle = np.add(np.unravel_index(depths.argmax(), depths.shape), (0, 9, 9)).tolist()
        hands.stroke(label, np.subtract(middle, 1), np.add(middle, 1))
        hands.rest()
    assert (layers.prediction.data == truths["well0"] + 1).mean() > max(first, 0.9)
    assert layers.strokes.data[60, 80] == 2 and read_labels("painted/masks/well0.png")[180, 240] == 0
    photograph(hands, "paint")

    before = layers.strokes.data.copy()
    hands.stroke(1, (200, 20), (200, 60))
    hands.rest()
    assert read_labels("painted/masks/well0.png")[200, 40] == 1
    layers.strokes.undo()
    hands.rest()
    np.testing.assert_array_equal(read_labels("painted/masks/well0.png"), before - 1)
    live = layers.prediction.data - 1

    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "2"], cwd="painted", check=True)
    labels = {name: read_labels(f"painted/results/painted/new/labels/{name}.png") for name in truths}
    assert (labels["well0"] == live).mean() > 0.97 and (labels["well3"] == truths["well3"]).mean() > 0.8

    hands.press("Next")
    hands.rest()
    assert layers.sheet.image == hands.panel.images.currentText() == "well2"
    assert layers.prediction.data.all() and not layers.strokes.data.any()
    layers.strokes.undo()  # the last image's strokes are not this one's to undo
    assert not layers.strokes.data.any()
    hands.press("Train")
    hands.rest()
    assert "is ready" in hands.panel.status.text()
    assert pixlabel.load("painted/model.h5").classes == ["medium", "cell"]


def test_a_stack_of_bands_is_painted_slice_by_slice(window):
    image, truth = cells(0)
    noise = np.random.default_rng(0).integers(0, 300, (5, 2, *image.shape), np.uint16)
    tifffile.imwrite("a.tif", noise + np.uint16(30) * image, imagej=True, metadata={"axes": "ZCYX"})
    layers = paint_both(hands := window("a.tif"))
    photograph(hands, "stack")
    hands.viewer.dims.set_current_step(0, 4)
    hands.rest()
    assert layers.sheet.plane == 4 and not layers.strokes.data.any()
    assert (layers.prediction.data == truth + 1).mean() > 0.85
    accepted = layers.prediction.data.copy()
    hands.press("Accept")
    hands.rest()
    saved = tifffile.imread("painted/masks/a.tif")
    assert saved.any(axis=(1, 2)).tolist() == [0, 0, 1, 0, 1] and np.array_equal(saved[4], accepted)


def test_a_large_image_is_predicted_where_it_is_in_view(window):
    image, truth = cells(0, (256, 320))
    tifffile.imwrite("a.tif", np.tile(image, (20, 28)), tile=(256, 256))
    layers = paint_both(hands := window("a.tif"), corner=(2560, 4480))
    assert layers.sheet.window.shape == (4096, 4096) and 0.05 < (layers.prediction.data > 0).mean() < 0.5
    hands.viewer.scene.camera.center = (200, 200)
    hands.rest()
    assert (
        layers.sheet.window[:2] == (0, 0) and (layers.prediction.data[:256, :320] == truth + 1).mean() > 0.85
    )
    assert read_labels("painted/masks/a.png")[2620, 4560] == 1
    hands.viewer.scene.camera.zoom /= 3
    hands.rest()
    photograph(hands, "large")


def test_the_plugin_opens_from_naparis_menu(screen, tmp_path, monkeypatch):
    import napari

    from paint.hands import Hands

    save(tmp_path / "a.png", cells(0)[0])
    monkeypatch.setattr("qtpy.QtWidgets.QFileDialog.getExistingDirectory", lambda *_: str(tmp_path))
    hands = Hands((viewer := napari.Viewer()).window.add_plugin_dock_widget("pixlabel")[1])
    for _ in range(2):
        hands.press("Open")
        hands.rest()
    hands.name("cell")
    hands.name("cell")
    assert hands.panel.status.text() == "Give each class a name of its own."
    assert [layer.name for layer in viewer.layers] == ["a", "prediction", "strokes"]
    hands.panel.finish()
    viewer.close()
