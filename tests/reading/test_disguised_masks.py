"""Masks that are not what they seem, and the options that settle them."""

import json

import cv2
import numpy as np
import pytest

from pixlabel.core.grid import VOID
from pixlabel.io.label_values import LabelValues
from reading.drawn_sets import BANDS, COLOURS, refusal, run, save, truths, with_masks

SHAPE = (96, 128)


def noisy(levels, deviation=6):
    return np.random.default_rng(0).normal(levels, deviation).clip(0, 255).astype(np.uint8)


def pair(image, mask, suffix="png"):
    save("images/a.png", image), save(f"masks/a.{suffix}", mask)


def numbered_discs(count):
    mask = np.zeros(SHAPE, np.uint8)
    for number in range(count):
        cv2.circle(mask, (8 + 16 * (number % 8), 8 + 16 * (number // 8)), 5, number + 1, -1)
    return mask


@pytest.mark.parametrize("count", [6, 40])
def test_numbered_objects_stop_and_instances_settles_it(count):
    mask = numbered_discs(count)
    pair(noisy(40 + 120 * (mask > 0)), mask)
    assert "--instances" in refusal()
    found = run(instances=True)
    assert found.classes == ("background", "object")
    assert np.array_equal(truths(found)["a"], mask > 0)
    assert len(run(classes=list(map(str, range(count + 1)))).classes) == count + 1


def test_patches_that_each_look_different_are_classes():
    mask = numbered_discs(40)
    pair(noisy(np.random.default_rng(1).integers(0, 256, (41, 3))[mask]), mask)
    assert len(run().classes) == 41


@pytest.mark.parametrize(
    "picture",
    [
        noisy(np.full(SHAPE, 90)),
        noisy(np.full(SHAPE, -4), 9),
        (np.indices(SHAPE)[1] // 6 * 10).astype(np.uint8),
        np.random.default_rng(0).integers(1, 256, (300, 400, 3), np.uint8),
    ],
    ids=["grey", "dark", "smooth", "more colours than a mask can list"],
)
def test_paint_over_the_picture_stops_and_rest_settles_it(picture):
    mask, expected = (
        np.broadcast_to(np.atleast_3d(picture), (*picture.shape[:2], 3)).copy(),
        np.zeros(picture.shape[:2]),
    )
    mask[10:30, 10:30], mask[50, 5:90] = (255, 0, 0), (0, 0, 255)
    expected[10:30, 10:30], expected[50, 5:90] = 1, 2
    pair(picture, mask)
    assert "--class 'NAME=#ff0000'" in refusal()
    assert "--void rest" in refusal()
    paint = {"red": "#ff0000", "blue": "0,0,255"}
    assert np.array_equal(truths(run(classes={"ground": "rest"} | paint))["a"], expected)
    assert np.array_equal(
        truths(run(classes=paint, void="rest"))["a"], np.where(expected, expected - 1, VOID)
    )
    assert "match nothing" in refusal(classes={"ground": "rest", "red": "#fe0000"})


def test_paint_that_was_saved_as_jpeg():
    picture = noisy(np.full((*SHAPE, 3), 90), 20)
    mask = picture.copy()
    mask[16:64, 16:64] = 255, 0, 0
    pair(picture, mask, "jpg")
    labels = truths(run(classes={"ground": "rest", "red": "#ff0000"}))["a"]
    assert (labels == (mask != picture).any(axis=2)).mean() > 0.97


def test_ranges():
    with_masks({"a.png": np.array([7, 40, 200], np.uint8)[BANDS]})
    found = run(classes={"low": "5-49", "high": "rest"})
    assert np.array_equal(truths(found)["a"], BANDS == 2)
    assert LabelValues.of(found.legend, found.colours).numbers == (5, 200)
    assert run(void="100-255").classes == ("7", "40")
    assert "40 is given to both b and a" in refusal(classes={"a": "0-99", "b": "40-255"})


def test_a_class_may_be_called_like_a_range_or_the_rest():
    shapes = [
        {"label": name, "shape_type": "rectangle", "points": [[0, 6 * place], [31, 6 * place + 5]]}
        for place, name in enumerate(["rest", "0-10", "old", "new"])
    ]
    save("images/a.png"), save("masks/a.json", json.dumps({"shapes": shapes}))
    assert run(void=["rest", "0-10"]).classes == ("new", "old")


@pytest.mark.parametrize("width", [1, 5])
def test_scribbles_on_an_undeclared_ground_stop(width):
    levels, strokes = np.full(SHAPE, 50), np.zeros(SHAPE, np.uint8)
    levels[:, 64:] = 150
    cv2.line(strokes, (10, 10), (40, 80), 1, width), cv2.line(strokes, (80, 10), (110, 80), 2, width)
    pair(noisy(levels), strokes)
    assert "--void 0. If it is a class, name the classes: --class 0=0 --class 1=1 --class 2=2" in refusal()
    assert run(void=0).classes == ("1", "2")
    assert run(classes={"0": 0, "1": 1, "2": 2}).classes == ("0", "1", "2")
    pair(noisy(np.array([100, 70, 130])[strokes]), strokes)  # now they are cracks
    assert run().classes == ("0", "1", "2")


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_thin_lines_survive_compression(suffix):
    lines = np.zeros(SHAPE, np.uint8)
    for start in range(0, 90, 20):
        cv2.line(lines, (0, start), (127, start + 25), 255)
    compressed = cv2.imdecode(cv2.imencode(".jpg", lines, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], 0)
    pair(noisy(100 - lines // 5), lines if suffix == "jpg" else compressed, suffix)
    found = run()
    assert found.classes == ("0", "255")
    assert (truths(found)["a"] == lines // 255).mean() > 0.95


def test_a_number_means_the_pixels_that_hold_it_and_not_a_line_of_the_label_map():
    with_masks({"a.png": np.array([(48, 112, 32), (0, 0, 0), COLOURS[0]], np.uint8)[BANDS]})
    save("labelmap.txt", "moss:48,112,32::\nbackground:0,0,0::\nbark:0,0,128::")
    assert run(void=0).classes == ("moss", "bark")


@pytest.mark.parametrize("names", [("2 lane", "0 traffic", "1 way"), ("ground", "#1 grade", "1,2,3-triol")])
def test_each_line_of_class_names_is_a_name(names):
    with_masks({"a.png": BANDS})
    save("class_names.txt", "\n".join(names))
    found = run()
    assert found.classes == names
    assert np.array_equal(truths(found)["a"], BANDS)
