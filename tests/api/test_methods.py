"""One contract for every method."""

import json
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

import pixlabel
from pixlabel.core import tiling
from pixlabel.core.grid import VOID
from pixlabel.io import storage
from pixlabel.parts import encoding
from support import QUICK, build, configuration, labels_in, quick_keys, read, save, scene, write_dataset

MODEL = "results/one/model.h5"


@pytest.fixture(scope="module", params=list(QUICK))
def trained(request, tmp_path_factory):
    """The second of four classes is in no mask."""
    folder = tmp_path_factory.mktemp(request.param)
    write_dataset(folder)
    quick_keys(request.param, folder)
    config = configuration(request.param, {"classes": {"red": 0, "absent": 9, "green": 1, "blue": 2}})
    with chdir(folder):
        build(config)
    return folder, config, pixlabel.load(folder / MODEL)


def test_it_learns_and_reports_an_absent_class_as_null(trained):
    metrics = json.loads((trained[0] / "results/one/metrics.json").read_text())
    assert metrics["pixel_accuracy"] > 0.8
    assert metrics["classes"] == trained[2].classes == ["red", "absent", "green", "blue"]
    assert metrics["per_class"]["absent"]["iou"] is None


def test_the_model_file_gives_the_workflows_labels(trained):
    folder, _, model = trained
    published = labels_in(folder / "results/one/labels")
    assert len(published) >= 3
    own_values = np.array([0, 9, 1, 2])
    assert published == {
        name: own_values[model.label(folder / "images" / name)].tolist() for name in published
    }


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2), (37, 53)])
def test_any_size_gets_probabilities_that_agree_with_its_labels(trained, shape):
    model, image = trained[2], scene(99, shape)[0]
    probabilities = model.probabilities(image)
    assert probabilities.shape == (*shape, 4)
    np.testing.assert_allclose(probabilities.sum(axis=2), 1, atol=1e-5)
    assert not probabilities[..., 1].any()
    chosen = np.take_along_axis(probabilities, model.label(image)[..., None], axis=2)
    np.testing.assert_array_equal(chosen[..., 0], probabilities.max(axis=2))


def test_grey_flat_and_transparent_images_are_labelled_as_their_rgb_form(trained):
    model, image = trained[2], scene(99)[0]
    for grey in (image[..., 0], np.full((20, 30), 7, np.uint8)):
        np.testing.assert_array_equal(model.label(grey), model.label(np.dstack([grey] * 3)))
    np.testing.assert_array_equal(model.label(np.dstack([image, image[..., 0] | 1])), model.label(image))


def test_tiles_leave_no_seams(trained, monkeypatch):
    model, image = trained[2], scene(99, (430, 510))[0]
    whole = model.label(image)
    monkeypatch.setattr(tiling, "TILE_SIDE", 230)
    monkeypatch.setattr(encoding, "TILE_SIDE", 190)
    assert (model.label(image, threads=3) == whole).mean() >= 0.999


def test_threads_and_shards_change_nothing(trained, here):
    folder, config, model = trained
    write_dataset(here)
    quick_keys(config["experiments"]["one"]["method"], here)
    build(config | {"shards": 3}, threads=3)
    image = scene(99)[0]
    np.testing.assert_array_equal(pixlabel.load(MODEL).probabilities(image), model.probabilities(image))
    assert labels_in(here / "results/one/labels") == labels_in(folder / "results/one/labels")


@pytest.mark.parametrize("method", QUICK)
def test_one_image_with_two_strokes_is_enough(method, here):
    image, truth = scene(0, (60, 80), classes=2)
    strokes = np.full_like(truth, VOID)
    strokes[:, [20, 55]] = truth[:, [20, 55]]
    save(here / "images/only.png", image)
    save(here / "masks/only.png", strokes)
    quick_keys(method, here)
    build(configuration(method, {"void": [VOID]}))
    assert (pixlabel.load(MODEL).label(image) == truth).mean() > 0.75


@pytest.mark.parametrize(
    ("method", "prior", "consistency"),
    [
        ("local_global", "scene", "crf"),
        ("textonboost", "chi2", "neighbourhood"),
        ("combined", "chi2", "neighbourhood"),
    ],
)
def test_any_prior_and_consistency_follow_any_classifier(method, prior, consistency, here):
    write_dataset(here)
    config = configuration(method, prior=prior, consistency=consistency)
    keys = config["experiments"]["one"]
    keys.pop("words", None)
    keys |= {"words": 16} if prior == "chi2" else {}
    build(config)
    assert json.loads(Path("results/one/metrics.json").read_text())["pixel_accuracy"] > 0.8


def test_large_images_train_in_tiles_and_scaled_labels_come_back_at_full_size(here, monkeypatch):
    monkeypatch.setattr(tiling, "TILE_SIDE", 60)
    write_dataset(here, 4, shape=(151, 203))
    build(configuration("local_global", {"scale": 0.7}, region_size=7, label="images", probabilities=True))
    (path,) = Path("results/one/labels").iterdir()
    assert (read(path) == read(here / "masks" / path.name)).mean() > 0.75
    np.testing.assert_array_equal(read(path), read(here / "results/one/new/labels" / path.name))
    with storage.opened(here / "results/one/new/probabilities" / f"{path.stem}.h5") as file:
        expected = pixlabel.load(MODEL).probabilities(here / "images" / path.name)
        np.testing.assert_allclose(file["probabilities"][...], expected, atol=1e-3)


def test_150_classes_train_or_are_refused_at_once(here):
    colours = np.random.default_rng(0).permutation(np.indices((6, 6, 6)).reshape(3, -1).T * 51)[:150]
    labels = np.arange(150, dtype=np.uint8).reshape(10, 15).repeat(8, axis=0).repeat(8, axis=1)
    save(here / "images/a.png", colours[labels].astype(np.uint8))
    save(here / "masks/a.png", labels)
    with pytest.raises(pixlabel.InputError, match="150 classes"):
        build(configuration("local_global"))
    build(configuration("combined", fisher_words=2, context_radii=[12]))
    assert (pixlabel.load(MODEL).label(here / "images/a.png") == labels).mean() > 0.8
