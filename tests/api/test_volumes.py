"""Models of volumes, and models of planes on stacks."""

from functools import cache

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import pixlabel
from pixlabel.core.registry import kind_of
from support import QUICK, rods_and_plates, scene

IMAGE, LABELS = rods_and_plates(9)


def rod_accuracy(labels):
    return (labels == LABELS)[LABELS > 0].mean()


@cache
def trained(method, labelled=None):
    pytest.importorskip("torch" if method != "quick" else "numpy")
    image, labels = rods_and_plates(0)
    if labelled:
        labels = np.where(np.isin(np.arange(len(labels)), labelled)[:, None, None], labels, 9)
    keys = {"effort": 0.01} if method != "quick" else {}
    return pixlabel.train([image], [labels], method, void=[9], axes="ZYX", **keys)


@pytest.mark.parametrize(
    ("method", "labelled", "kind"),
    [("quick", None, "filter_network"), ("quick", (4, 9), "filter_network"), ("unet", (4, 9), "unet")],
)
def test_what_no_slice_shows_is_learnt_from_its_neighbours(method, labelled, kind, tmp_path):
    trained(method, labelled).save(tmp_path / "model.h5")
    model = pixlabel.load(tmp_path / "model.h5")
    assert kind_of(type(model.classifier)) == kind
    assert rod_accuracy(model.label(IMAGE)) > 0.95


def test_slice_by_slice_it_cannot_be():
    image, labels = rods_and_plates(0)
    assert rod_accuracy(pixlabel.train([image], [labels], "quick", axes="TYX").label(IMAGE)) < 0.8


def scan(path, seed, every=1):
    """Blobs too noisy to label voxel by voxel, with voxels of 1 µm and every so many slices."""
    rng = np.random.default_rng(seed)
    labels = (ndimage.gaussian_filter(rng.normal(size=(32, 40, 36)), 4) > 0).astype(np.uint8)
    image = (labels + rng.normal(0, 0.8, labels.shape)).astype(np.float32)[every // 2 :: every]
    stated = {"axes": "ZYX", "unit": "um", "spacing": every}
    tifffile.imwrite(path, image, imagej=True, resolution=(1, 1), metadata=stated)
    return str(path), labels[every // 2 :: every]


def test_auto_takes_the_unet_of_volumes_which_resamples_other_slices(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("pixlabel.parts.classifiers.volume_unet.FEWEST_STEPS", 40)
    model = pixlabel.train(*zip(scan(tmp_path / "a.tif", 0), strict=True), effort=0.01)
    assert kind_of(type(model.classifier)) == "volume_unet" and "volumes of close slices" in model.choice
    for every, floor in ((1, 0.88), (3, 0.82)):
        path, labels = scan(tmp_path / "b.tif", 1, every)
        assert (model.label(path) == labels).mean() > floor
    whole = model.label(path := scan(tmp_path / "b.tif", 1)[0])
    monkeypatch.setattr(type(model.classifier), "block", (8, 16))
    assert (model.label(path) == whole).mean() > 0.995


@pytest.mark.parametrize("method", ["quick", "textonboost"])
def test_a_model_of_planes_labels_a_stack_as_it_does_each_plane(method):
    deep = [(13 * image[..., :2].astype(np.uint16), labels) for image, labels in map(scene, range(8))]
    model = pixlabel.train(*zip(*deep[:2], strict=True), method, normalise="image", **QUICK[method])
    planes = [image * (1 + index % 3) for index, (image, _) in enumerate(deep[2:])]
    stack = np.reshape(planes, (2, 3, *planes[0].shape)).transpose(1, 4, 2, 0, 3)
    each = np.reshape(list(map(model.label, planes)), (2, 3, 48, 64)).transpose(1, 2, 0, 3)
    np.testing.assert_array_equal(model.label(stack, axes="ZCYTX"), each)
    np.testing.assert_array_equal(model.probabilities(stack, axes="ZCYTX").argmax(axis=-1), each)


def test_a_method_of_planes_trains_on_a_stack():
    images, labels = map(np.stack, zip(*map(scene, range(5)), strict=True))
    model = pixlabel.train([images[:4]], [labels[:4]], "combined", axes="ZYXC", **QUICK["combined"])
    assert (model.label(images[4:]) == labels[4:]).mean() > 0.95


def test_a_plane_for_a_model_of_volumes_gets_a_warning(caplog):
    assert trained("quick").label(IMAGE[0], axes="YX").shape == (48, 48)
    assert "learnt from volumes" in caplog.text
