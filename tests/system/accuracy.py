"""Floors under the accuracy on real data, a little below the figures in docs/results.md."""

import json

import pytest
import rasterio

from pixlabel.config.builtin import data_folder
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
