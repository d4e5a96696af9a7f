"""Floors under the accuracy on real data, a little below the figures in docs/results.md."""

import json
from itertools import product
from pathlib import Path

import nibabel
import numpy as np
import pytest
import rasterio
import tifffile

import pixlabel as library
from pixlabel.config.builtin import data_folder
from pixlabel.evaluate.objects.matching import matches, object_scores
from pixlabel.pipeline.planning.targets import study_datasets
from support import pixlabel, write_configuration

FLOORS = {
    ("msrc21", "local_global"): {"class_average_accuracy": 0.725, "pixel_accuracy": 0.762},
    ("msrc9", "textonboost"): {"pixel_accuracy": 0.84},
    ("msrc21", "combined"): {"class_average_accuracy": 0.82, "pixel_accuracy": 0.87},
}


@pytest.mark.parametrize(("dataset", "method"), FLOORS)
def test_accuracy_on_the_test_split(dataset, method, tmp_path):
    experiments = {"one": {"dataset": dataset, "method": method}}
    write_configuration(tmp_path, {"datasets": study_datasets("comparison"), "experiments": experiments})
    pixlabel(tmp_path, "run", "--cores", "all", "results/one/metrics.json")
    metrics = json.loads((tmp_path / "results/one/metrics.json").read_text())
    for metric, floor in FLOORS[dataset, method].items():
        assert metrics[metric] >= floor


def test_the_default_method_on_retinal_vessels(tmp_path):
    train, test = (data_folder() / "drive" / split for split in ("train", "test"))
    pixlabel(tmp_path, "train", train / "images", train / "masks", "--void", "255", "-o", "model.h5")
    pixlabel(tmp_path, "label", "model.h5", test / "images", "-o", "out")
    assert json.loads(pixlabel(tmp_path, "score", "out", test / "masks", "--json").stdout)["mean_iou"] > 0.82


def test_the_hippocampus_from_ten_scans_as_they_lie(tmp_path):
    scans = {
        "images": str(data_folder() / "hippocampus/images"),
        "masks": str(data_folder() / "hippocampus/labels"),
    }
    experiment = {"dataset": "scans", "training_images": 10, "effort": 0.5}
    dataset = scans | {"split": {"train": 0.9, "validation": 0, "test": 0.1}}
    write_configuration(tmp_path, {"datasets": {"scans": dataset}, "experiments": {"one": experiment}})
    pixlabel(tmp_path, "run", "--cores", "all")
    by_class = json.loads((tmp_path / "results/one/metrics.json").read_text())["per_class"]
    assert by_class["1"]["dice"] + by_class["2"]["dice"] > 2 * 0.83
    for path in (tmp_path / "results/one/labels").iterdir():
        ours, scan = nibabel.load(path), nibabel.load(Path(scans["images"], path.name))
        assert ours.shape == scan.shape and np.array_equal(ours.affine, scan.affine)


def test_nuclei_that_touch_are_parted():
    image, mask = (
        tifffile.imread(data_folder() / f"microscopy/nuclei/{kind}2d.tif") for kind in ("img", "mask")
    )
    found = library.train([image[:256]], [mask[:256]], "unet", instances=True).objects(image[256:])
    assert object_scores(matches(mask[256:], found, found >= 0)[None])["f1"] > 0.85


def test_every_imagej_file_comes_back_with_its_axes_and_its_pixel_size(tmp_path):
    folder = data_folder() / "microscopy/imagej"
    image, mask = (folder / f"xyc_16bit__nup_nuclei{rest}.tif" for rest in ("", "__xy_8bit_labels__nuclei"))
    pixlabel(
        tmp_path,
        "train",
        image,
        mask,
        "--instances",
        "--channels",
        "1",
        "--method",
        "quick",
        "-o",
        "model.h5",
    )
    pixlabel(
        tmp_path, "label", "model.h5", folder, "--channels", "0", "--format", "tif", "--objects", "-o", "out"
    )
    for path, kind in product(folder.iterdir(), ("labels", "objects")):
        with (
            tifffile.TiffFile(path) as theirs,
            tifffile.TiffFile(tmp_path / "out" / kind / path.name) as ours,
        ):
            assert ours.series[0].sizes == {
                axis: size for axis, size in theirs.series[0].sizes.items() if axis != "channel"
            }
            if "unit" in theirs.imagej_metadata:
                assert ours.pages.first.resolution == pytest.approx(theirs.pages.first.resolution)
            if "Z" in theirs.series[0].axes:
                assert ours.imagej_metadata["spacing"] == pytest.approx(theirs.imagej_metadata["spacing"])


def test_labkits_own_file_teaches_its_leaf():
    folder = data_folder() / "microscopy/labkit"
    model = library.train(folder, folder)
    labels = model.label(folder / "leaf.tif")
    assert model.classes == ["background", "foreground"]
    assert labels[200:330, 80:300].mean() > 0.99 and labels[100:330, 390:].mean() < 0.01


def test_landsat_as_it_lies_gives_a_map(tmp_path):
    scene = data_folder() / "landsat"
    pixlabel(tmp_path, "train", scene, scene / "landsat96_polygons.shp", "-o", "model.h5")
    pixlabel(tmp_path, "label", "model.h5", scene, "-o", "out")
    with rasterio.open(tmp_path / "out/labels/lsat7_2000.tif") as ours:
        for path in scene.glob("lsat7*.tif"):
            with rasterio.open(path) as band:
                assert (ours.crs, ours.transform, ours.shape) == (band.crs, band.transform, band.shape)
                assert not ours.read_masks(1)[band.read_masks(1) == 0].any()
    summary = json.loads(pixlabel(tmp_path, "score", "out", scene / "strata.tif", "--json").stdout)
    assert summary["mean_iou"] > 0.26


@pytest.mark.parametrize(
    ("images", "masks", "a_class"),
    [
        ("coco/images", "coco/instances.json", "person"),
        ("labelme/data_annotated", "labelme/data_annotated", "bus"),
        ("labelme/data_dataset_voc/JPEGImages", "labelme/data_dataset_voc/SegmentationClass", "bus"),
        ("stanford/images", "stanford/labels", "7"),
        ("sstem/raw", "sstem/labels", "255"),
    ],
)
def test_real_datasets_train_as_they_lie(images, masks, a_class, tmp_path):
    quickly = ["--method", "textonboost", "--set", "rounds=20", "--scale", "0.5"]
    pixlabel(tmp_path, "train", data_folder() / images, data_folder() / masks, "-o", "model.h5", *quickly)
    pixlabel(tmp_path, "label", "model.h5", data_folder() / images, "-o", "out")
    summary = json.loads(pixlabel(tmp_path, "score", "out/labels", data_folder() / masks, "--json").stdout)
    assert a_class in summary["classes"]
    assert summary["pixel_accuracy"] > 0.4
    if masks == "labelme/data_annotated":  # the same truth in another format, named by its class list
        voc = data_folder() / "labelme/data_dataset_voc/SegmentationClass"
        again = json.loads(pixlabel(tmp_path, "score", "out/labels", voc, "--json").stdout)
        assert again["pixel_accuracy"] == pytest.approx(summary["pixel_accuracy"], abs=1e-4)
