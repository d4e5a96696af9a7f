"""Stacks and objects through the command and the workflow."""

import csv
import json

import nibabel
import numpy as np
import pytest
import tifffile
import zarr

import pixlabel as library
from pixlabel.io.label_files import read_labels
from pixlabel.io.rasters.opening import open_raster
from reading.drawn_stacks import dicom_series, nifti, ome_zarr
from support import build, pixlabel, read, rods_and_plates, save, touching_discs, write_configuration

IMAGE, LABELS = rods_and_plates(9)
AFFINE = np.array([[0, 0, -1, 5], [1, 0, 0, -7], [0, -1, 0, 2], [0, 0, 0, 1.0]])


def rows_of(path):
    return list(csv.DictReader(path.open(encoding="utf-8")))


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """One volume in each format, and a time-lapse of it."""
    folder = tmp_path_factory.mktemp("stacks")
    image, labels = rods_and_plates(0)
    stated = {"imagej": True, "resolution": (2, 4), "metadata": {"axes": "ZYX", "unit": "um", "spacing": 0.4}}
    tifffile.imwrite(folder / "image.tif", image, imagej=True, metadata={"axes": "ZYX"})
    library.train([folder / "image.tif"], [10 * labels], "quick").save(folder / "model.h5")
    (folder / "new").mkdir()
    tifffile.imwrite(folder / "new/fiji.tif", IMAGE, **stated)
    stated["metadata"] |= {"axes": "TZYX", "finterval": 30}
    tifffile.imwrite(folder / "new/lapse.tif", np.stack([IMAGE, IMAGE]), **stated)
    ome_zarr(folder / "new/cloud.zarr", values=IMAGE[None, None])
    nifti(folder / "new/scan.nii.gz", IMAGE.T, np.diag([-1, 1, -1, 1.0]))
    dicom_series(folder / "new/ct", IMAGE, step=0.6)
    pixlabel(folder, "label", "model.h5", "new", "-o", "out", "--objects", "--outlines", "--probabilities")
    return folder


def is_right(labels):
    return (np.asarray(labels) == 10 * LABELS).mean() > 0.97


def test_labels_come_back_in_each_format_with_its_axes_and_its_place(labelled):
    out = labelled / "out/labels"
    for name, axes in (("fiji", "ZYX"), ("lapse", "TZYX")):
        with tifffile.TiffFile(out / f"{name}.tif") as file:
            assert file.series[0].axes == axes and is_right(file.asarray())
            assert (file.imagej_metadata["spacing"], file.pages.first.resolution) == (
                pytest.approx(0.4),
                (2, 4),
            )
    assert open_raster(str(out / "lapse.tif")).geometry.stack.interval == 30
    cloud = zarr.open(out / "cloud.zarr", mode="r")
    (multiscale,) = cloud.attrs["multiscales"]
    assert is_right(cloud["0"]) and [axis["name"] for axis in multiscale["axes"]] == list("tzyx")
    assert multiscale["datasets"][0]["coordinateTransformations"][0]["scale"][1:] == [2, 0.5, 0.25]
    scan, ct = nibabel.load(out / "scan.nii.gz"), nibabel.load(out / "ct.nii.gz")
    assert is_right(scan.get_fdata().T) and np.array_equal(scan.affine, np.diag([-1, 1, -1, 1]))
    assert is_right(ct.get_fdata().T)
    np.testing.assert_allclose(ct.affine @ (1, 1, 1, 1), (-10.8, -20.5, 0.6, 1), atol=1e-5)


def test_volumes_and_objects_are_in_real_units(labelled):
    areas = {(row["image"], row["class"]): row for row in rows_of(labelled / "out/areas.csv")}
    objects = [row for row in rows_of(labelled / "out/objects.csv") if row["class"] == "10"]
    for name, voxel, unit, frames in (
        ("fiji", 0.05, "µm", 1),
        ("lapse", 0.05, "µm", 2),
        ("ct", 0.24, "mm", 1),
    ):
        row, own = areas[name, "10"], [row for row in objects if row["image"] == name]
        assert (float(row["area"]), row["unit"]) == (
            pytest.approx(int(row["pixels"]) * voxel / frames),
            unit + "³",
        )
        assert sum(float(each["volume"]) for each in own) == pytest.approx(float(row["area"]) * frames)
    assert {row["frame"] for row in objects if row["image"] == "lapse"} == {"0", "1"}
    assert ((tifffile.imread(labelled / "out/objects/scan.tif") > 0) == (LABELS > 0)).mean() > 0.97


def test_outlines_leave_the_inside_as_it_is(labelled):
    overlay = tifffile.imread(labelled / "out/overlays/fiji.tif")
    coloured, labels = np.ptp(overlay, axis=-1) > 0, tifffile.imread(labelled / "out/labels/fiji.tif")
    assert not coloured[labels == 0].any() and 0.3 < coloured[labels > 0].mean() < 0.6


def test_a_rerun_skips_them_all_and_any_of_them_can_be_scored(labelled):
    again = pixlabel(labelled, "label", "model.h5", "new", "-o", "out", "--objects", "--outlines")
    assert "5 more were done already" in again.text
    refused = pixlabel(
        labelled, "label", "model.h5", "new/fiji.tif", "-o", "png", "--format", "png", check=False
    )
    assert "A PNG cannot hold labels of 16 slices" in refused.text
    (labelled / "truth").mkdir()
    for name in ("fiji", "cloud", "scan", "ct"):
        tifffile.imwrite(labelled / f"truth/{name}.tif", 10 * LABELS, photometric="minisblack")
    summary = json.loads(pixlabel(labelled, "score", "out", "truth", "--json").stdout)
    assert summary["images"] == 4 and summary["pixel_accuracy"] > 0.97


def test_objects_that_touch_are_parted_and_every_interface_agrees(tmp_path):
    for seed in range(3):
        for kind, array in zip(("images", "masks"), touching_discs(seed, (90, 110)), strict=True):
            save(tmp_path / kind / f"{seed}.png", array)
    dataset = {
        "images": "images",
        "masks": "masks",
        "instances": True,
        "split": {"test": "images/2.*", "validation": 0},
    }
    experiment = {"dataset": "discs", "method": "quick", "objects": True, "label": "images/2.png"}
    write_configuration(tmp_path, {"datasets": {"discs": dataset}, "experiments": {"one": experiment}})
    pixlabel(tmp_path, "run", "--cores", "2")
    results = tmp_path / "results/one"
    scores = json.loads((results / "metrics.json").read_text())["objects"]
    assert scores["f1"] > 0.9 and scores["count_error"] < 0.1
    assert f"Object F1 {100 * scores['f1']:.1f}" in (tmp_path / "results/report.html").read_text()
    pixlabel(tmp_path, "label", results / "model.h5", "images/2.png", "-o", "out", "--objects")
    assert (
        json.loads(pixlabel(tmp_path, "score", "out", "masks", "--instances", "--json").stdout)["objects"]
        == scores
    )
    model = library.load(results / "model.h5")
    assert (
        model.classes == ["background", "object"]
        and model.probabilities(tmp_path / "images/2.png").shape[2] == 2
    )
    for folder in (results, results / "new", tmp_path / "out"):
        assert np.array_equal(
            tifffile.imread(folder / "objects/2.tif"), model.objects(tmp_path / "images/2.png")
        )
        assert np.array_equal(read(folder / "labels/2.png"), model.label(tmp_path / "images/2.png"))
        assert rows_of(folder / "objects.csv") == rows_of(tmp_path / "out/objects.csv") != []


def test_folds_of_scans_in_the_workflow_keep_the_affine_and_the_report_shows_slices(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(2):
        image, labels = rods_and_plates(seed)
        nifti(f"images/{seed}.nii.gz", image.T, AFFINE)
        nifti(f"masks/{seed}.nii.gz", labels.T, AFFINE)
    dataset = {"images": "images", "masks": "masks", "split": {"folds": 2}}
    config = {"datasets": {"scans": dataset}, "experiments": {"one": {"dataset": "scans", "method": "quick"}}}
    build(config)
    written = nibabel.load("results/one/labels/1.nii.gz")
    assert np.array_equal(written.affine, AFFINE) and (written.get_fdata() == labels.T).mean() > 0.9
    right = [
        (read_labels(f"results/one/labels/{seed}.nii.gz") == read_labels(f"masks/{seed}.nii.gz")).mean()
        for seed in range(2)
    ]
    assert json.loads((tmp_path / "results/one/metrics.json").read_text())["pixel_accuracy"] == pytest.approx(
        np.mean(right)
    )
    write_configuration(tmp_path, config)
    pixlabel(tmp_path, "run", "--cores", "1")
    assert (tmp_path / "results/report.html").read_text().count('"plane":"slice ') >= 6
