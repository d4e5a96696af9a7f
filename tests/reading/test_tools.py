"""The annotations of QuPath, ImageJ, Labkit and YOLO, as those tools write them."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from roifile import ROI_TYPE, ImagejRoi, roiwrite
from skimage.draw import polygon2mask

import pixlabel
from pixlabel.api.batch import label_batch
from pixlabel.api.output_folder import Outputs
from pixlabel.config.dataset import Dataset
from pixlabel.core.grid import VOID, Box, Window
from pixlabel.datasets.inventory import inventory
from pixlabel.datasets.masks.sources import mask_source
from pixlabel.evaluate.paired_masks import tally_of_folders
from pixlabel.io.geometry import Geometry
from pixlabel.io.label_files import read_labels
from reading.drawn_sets import refusal, run, save, truths
from reading.drawn_stacks import nifti

SHAPE = (30, 40)
NOISE = np.random.default_rng(0).integers(0, 256, (3, *SHAPE), np.uint8)


@pytest.fixture(autouse=True)
def image(in_empty_folder):
    save("images/a.png", NOISE[0])
    Path("masks").mkdir()


def ring(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def painted(ground, *boxes):
    labels = np.full(SHAPE, ground, np.uint8)
    for label, (left, top, right, bottom) in boxes:
        labels[top:bottom, left:right] = label
    return labels


def feature(name, *rings, kind="annotation", **plane):
    geometry = {"type": "Polygon", "coordinates": rings} | (
        {"plane": {"c": -1, "t": 0} | plane} if plane else {}
    )
    classified = {"classification": {"name": name, "color": [200, 0, 0]}} if name else {}
    return {
        "type": "Feature",
        "id": "0c2a",
        "geometry": geometry,
        "properties": {"objectType": kind} | classified,
    }


def rectangle(name, left, top, right, bottom, **more):
    return ImagejRoi(roitype=ROI_TYPE.RECT, name=name, left=left, top=top, right=right, bottom=bottom, **more)


def yolo(label, box):
    return " ".join(
        [str(label), *(f"{share:.6g}" for share in np.divide(ring(*box)[:4], SHAPE[::-1]).ravel())]
    )


def write_qupath(shapes):
    Path("masks/a.geojson").write_text(json.dumps([feature(name, ring(*box)) for name, box in shapes]))


def write_imagej(shapes):
    rois = [rectangle(name, *box) for name, box in shapes]
    roiwrite("masks/a_RoiSet.zip", rois, name=[f"{index}.roi" for index in range(len(rois))], mode="w")


def write_yolo(shapes):
    names = sorted({name for name, _ in shapes})
    Path("data.yaml").write_text(json.dumps({"names": names}))
    Path("masks/a.txt").write_text("\n".join(yolo(names.index(name), box) for name, box in shapes))


def write_labelme(shapes):
    drawn = [
        {"label": name, "points": [box[:2], [box[2] - 1, box[3] - 1]], "shape_type": "rectangle"}
        for name, box in shapes
    ]
    Path("masks/a.json").write_text(json.dumps({"shapes": drawn}))


LARGE, SMALL, BESIDE = (2, 3, 22, 25), (5, 6, 10, 12), (22, 3, 30, 10)


@pytest.mark.parametrize("write", [write_qupath, write_imagej])
def test_small_shapes_lie_on_large_ones_and_the_rest_is_void_unless_it_is_named(write):
    write([("tumour", SMALL), ("stroma", LARGE)])
    found = run()
    assert found.classes == ("stroma", "tumour")
    np.testing.assert_array_equal(truths(found)["a"], painted(VOID, (0, LARGE), (1, SMALL)))
    named = run(classes={"glass": "unmarked", "tissue": ["stroma", "tumour"]})
    np.testing.assert_array_equal(truths(named)["a"], painted(0, (1, LARGE)))


@pytest.mark.parametrize("write", [write_qupath, write_imagej, write_yolo, write_labelme])
def test_one_class_lies_on_a_background_and_each_shape_is_an_object(write):
    write([("cell", LARGE), ("cell", BESIDE)])
    found = run()
    assert found.classes == ("background", "cell")
    np.testing.assert_array_equal(truths(found)["a"], painted(0, (1, LARGE), (1, BESIDE)))
    numbers = read_labels(run(instances=True).samples[0].true_objects_file("truth"))
    assert sorted(np.unique(numbers, return_counts=True)[1]) == [56, 440, 704]
    pixlabel.train("images", "masks", "quick", instances=True).save("model.h5")
    label_batch(pixlabel.load("model.h5"), "model", {"a": "images/a.png"}, Outputs(Path("out"), objects=True))
    tally = tally_of_folders("out", "masks", [], instances=True)[1]
    assert tally.true.tolist() == [[704, 496]] and tally.objects[0, 0] == 2


@pytest.mark.parametrize("seed", range(5))
def test_a_polygon_covers_the_pixels_whose_centres_it_holds_in_any_piece(seed):
    corners = np.random.default_rng(seed).random((7, 2)) * SHAPE[::-1]
    ImagejRoi.frompoints(corners, name="cell").tofile("a.roi")
    expected, whole = polygon2mask(SHAPE, corners[:, ::-1] - 0.5), Geometry(SHAPE)
    for window in (whole.box.window, Window(7, 9, 22, 40)):
        mask = mask_source("a.roi").read(whole.cropped(Box.flat(window)))
        np.testing.assert_array_equal(mask.shapes > 0, expected[window.slices()])


def test_qupath_keeps_holes_and_planes_and_passes_over_regions_and_tiles():
    tifffile.imwrite("images/b.ome.tif", NOISE, metadata={"axes": "ZYX"}, photometric="minisblack")
    region = feature("Region*", ring(0, 0, 40, 30))
    region["properties"]["childObjects"] = [feature("Tumor", ring(*LARGE), ring(*SMALL), z=2, kind="cell")]
    derived = feature("", ring(*BESIDE))
    derived["properties"]["classification"] = {"names": ["Tumor", "Positive"]}
    others = [feature("Stroma", ring(*LARGE), kind="tile"), feature("", ring(0, 0, 9, 9))]
    collection = {"type": "FeatureCollection", "features": [region, derived, *others]}
    Path("masks/b.ome.tif.geojson").write_text(json.dumps(collection))
    found = run()
    assert found.classes == ("Tumor", "Tumor: Positive")
    expected = [painted(VOID, (1, BESIDE)), painted(VOID), painted(VOID, (0, LARGE), (VOID, SMALL))]
    np.testing.assert_array_equal(truths(found)["b.ome"], np.concatenate(expected))


def test_qupaths_pixels_are_never_drawn_on_other_images():
    save("images/b.png", NOISE[1])
    write_qupath([("a", LARGE), ("b", SMALL)])
    Path("masks/a.geojson").rename("masks/export.json")
    assert "No image has a mask" in refusal()


def test_imagejs_kinds_of_roi():
    composite = rectangle("", *LARGE, group=1, shape_roi_size=26)
    path = [[0 if index == 0 else 1, *point] for index, point in enumerate(ring(*LARGE)[:4])]
    hole = [[0 if index == 0 else 1, *point] for index, point in enumerate(ring(*SMALL)[:4])]
    composite.multi_coordinates = np.array([*np.ravel(path), 4, *np.ravel(hole), 4], np.float32)
    oval = ImagejRoi(roitype=ROI_TYPE.OVAL, left=24, top=0, right=34, bottom=10, group=2)
    line = ImagejRoi(roitype=ROI_TYPE.LINE, x1=24, y1=20, x2=35, y2=20, group=3)
    point = ImagejRoi.frompoints([[38, 28]])
    point.roitype, point.group = ROI_TYPE.POINT, 4
    roiwrite("masks/RoiSet.zip", [composite, oval, line, point], name=list("abcd"))
    with zipfile.ZipFile("masks/download.zip", "w") as other:
        other.writestr("readme.txt", "")
    truth = truths(run())["a"]
    np.testing.assert_array_equal(truth == 0, painted(0, (1, LARGE), (0, SMALL)))
    assert (truth == 1).sum() == 80  # as ImageJ measures an oval of 10 × 10
    assert np.argwhere(truth == 2).tolist() == [[20, x] for x in range(24, 36)] and truth[28, 38] == 3


def test_imagejs_own_names_make_no_classes_and_give_the_slice():
    tifffile.imwrite("images/b.tif", NOISE, imagej=True, metadata={"axes": "ZYX"})
    rois = [rectangle("0003-0014-0012", *LARGE), rectangle("vein", *SMALL, position=1)]
    rois += [rectangle("vein-1", *BESIDE, c_position=1, z_position=2, t_position=1)]
    roiwrite("masks/b.zip", rois)
    found = run()
    assert found.classes == ("object", "vein")
    expected = [painted(VOID, (1, SMALL)), painted(VOID, (1, BESIDE)), painted(VOID, (0, LARGE))]
    np.testing.assert_array_equal(truths(found)["b"], np.concatenate(expected))
    roiwrite("masks/b.zip", [rectangle("vein", *SMALL)], mode="w")
    assert "on which plane" in refusal()


def labeling(sizes, **labels):
    interval = {"min": [0] * len(sizes), "max": [size - 1 for size in sizes], "n": len(sizes)}
    return json.dumps({"interval": interval, "pixelSizes": [], "labels": labels, "colors": {}})


def test_labkits_file_lies_beside_its_image_and_follows_a_scan_as_it_is_stored():
    nifti("images/b.nii", NOISE.T, np.diag([-1, -1, 1, 1.0]))
    Path("images/b.nii.labeling").write_text(
        labeling((40, 30, 3), leaf=[[5, 1, 2], [9, 9, 0]], background=[[7, 2, 0], [9, 9, 0]])
    )
    found = run(masks="images")
    truth = truths(found)["b"].reshape(3, *SHAPE)[:, ::-1, ::-1]
    assert found.classes == ("background", "leaf")
    assert {tuple(at): truth[tuple(at)] for at in np.argwhere(truth != VOID).tolist()} == {
        (2, 1, 5): 1,
        (0, 2, 7): 0,
    }
    Path("images/b.nii.labeling").write_text(labeling((20, 15, 3), leaf=[]))
    assert "is 20×15×3, but its image is 3 slices of 40×30" in refusal(masks="images")


def test_labkits_tiff_takes_its_names_from_the_file_beside_it():
    tifffile.imwrite("masks/a.tif", painted(0, (1, LARGE), (2, SMALL), (3, BESIDE)).astype(np.int32))
    Path("masks/a.tif.labels").write_text(
        json.dumps({"labelSets": [[], ["soil"], ["soil", "leaf"], ["leaf"]]})
    )
    found = run()
    assert found.classes == ("leaf", "soil") and "masks/a.tif.labels" in inventory(
        Dataset(images="images", masks="masks")
    )
    np.testing.assert_array_equal(truths(found)["a"], painted(VOID, (1, LARGE), (VOID, SMALL), (0, BESIDE)))


@pytest.mark.parametrize("names", ["names:\n  0: road\n  1: no\n", "names: [road, 'no']\r\n", None])
def test_yolos_layout_with_an_image_without_objects(names):
    for name, lines in {"b": f"\ufeff{yolo(1, SMALL)}\r\n\r\n{yolo(0, LARGE)}\r\n", "c": ""}.items():
        save(f"set/images/train/{name}.png", NOISE[ord(name) % 3])
        save(f"set/labels/train/{name}.txt", lines.encode())
    files = {"images": "set/images", "masks": "set/labels"}
    if names:
        Path("set/data.yaml").write_text(names)
        assert "set/data.yaml" in inventory(Dataset(**files))
    found = run(**files)
    assert found.classes == (("background", "road", "no") if names else ("background", "0", "1"))
    np.testing.assert_array_equal(truths(found)["train/b"], painted(0, (1, LARGE), (2, SMALL)))
    assert not truths(found)["train/c"].any()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.txt", "0 0.5 0.5 0.2 0.2", "a box in line 1"),
        ("a.txt", "0 2.0 3.0 22.0 3.0 22.0 25.0", "from 0 to 1"),
        ("a.txt", "0 0.1 0.1 0.5 0.1 0.5 0.5\nroad 0.1", "masks/a.txt cannot be read"),
        ("a.geojson", json.dumps([feature("a", ring(0, 0, 4000, 30))]), "far outside"),
        ("a.geojson", json.dumps([feature("a", ring(*SMALL), z=1)]), "on a plane that"),
        ("a.geojson", json.dumps([feature("a", ring(*SMALL))])[:-9], "masks/a.geojson cannot be read"),
        ("a.labeling", labeling((40, 30), leaf=[[40, 0]]), "masks/a.labeling cannot be read"),
        ("a.roi", "not a roi", "masks/a.roi cannot be read"),
    ],
)
def test_what_is_wrong_is_named(file, content, message):
    Path("masks", file).write_text(content)
    assert message in refusal()


@pytest.mark.parametrize("write", [write_qupath, write_imagej, write_yolo])
@pytest.mark.parametrize("names", [("cell", "cell"), ("cell", "vein")])
def test_a_models_labels_are_scored_against_the_shapes_that_taught_it(write, names):
    write(list(zip(names, (LARGE, BESIDE), strict=True)))
    save("images/a.png", painted(20, (120, LARGE), (240, BESIDE)) + NOISE[0] // 32)
    pixlabel.train("images", "masks", "quick").save("model.h5")
    label_batch(pixlabel.load("model.h5"), "model", {"a": "images/a.png"}, Outputs(Path("out")))
    classes, tally = tally_of_folders("out", "masks", [])
    assert set(classes) - {"background"} == set(names) and tally.scores()["mean_iou"] > 0.9
    assert tally.true.sum() == (496 if write is not write_yolo and len(set(names)) > 1 else 1200)
