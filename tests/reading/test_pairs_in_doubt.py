"""Files that name their image, numbers that leave something over, and lists of pairs."""

import json
import os
import shutil

import numpy as np
import pytest

from pixlabel.config.dataset import Dataset
from pixlabel.datasets.inventory import find_images, inventory
from reading.drawn_sets import BANDS, refusal, run, save, truths


def series(image, mask, images, masks):
    for number in images:
        save(f"images/{image.format(number)}.png")
    for number in masks:
        save(f"masks/{mask.format(number)}.png", np.roll(BANDS, number, axis=0))


@pytest.mark.parametrize(
    "image, mask, images, masks, why",
    [
        ("frame{:03}", "Labels{:04}", range(1, 7), range(6), "leave files over"),
        ("frame{}", "Labels{}", range(6), range(4), "leave files over"),
        ("img_{}", "mask_{}", range(1, 7), range(6), "count from different numbers"),
        ("{}", "{}", range(6), range(1, 7), "count from different numbers"),
        ("f{}", "f{}_mask", range(1, 7), range(6), "count from different numbers"),
        ("val_{}", "train_{}", range(3), range(3), "words beside them differ"),
    ],
)
def test_doubt_stops_and_shows_the_pairs(image, mask, images, masks, why):
    series(image, mask, images, masks)
    message = refusal()
    assert why in message
    assert f"images/{image.format(2)}.png,masks/{mask.format(2)}.png" in message
    assert "CSV file" in message


@pytest.mark.parametrize(
    "image, mask, masks, left_out",
    [
        ("t{:03}", "man_seg{:03}", range(12), 0),
        ("{}", "{:02}", range(12), 0),
        ("img_{}", "mask_{}", range(3, 9), 6),
    ],
)
def test_numbers_without_doubt(image, mask, masks, left_out):
    series(image, mask, range(12), masks)
    found = truths(run())
    assert len(found) == 12 - left_out
    assert all(np.array_equal(found[image.format(n)], np.roll(BANDS, n, axis=0)) for n in masks)


def labelme(file, image, rows):
    shapes = [{"label": "box", "shape_type": "rectangle", "points": [[0, 0], [31, rows - 1]]}]
    save(file, json.dumps({"imagePath": image, "shapes": shapes}))


def box_rows(found):
    return {name: int(labels[:, 0].sum()) for name, labels in truths(found).items()}


@pytest.mark.parametrize("file", ["ann{}", "val_{}"])
@pytest.mark.parametrize("folder", ["..\\images\\", "C:/moved/"])
def test_a_labelme_file_names_its_image(file, folder):
    for number in range(3):
        save(f"images/val_{number}.png")
        labelme(f"masks/{file.format(2 - number)}.json", f"{folder}val_{number}.png", 4 + number)
    assert box_rows(run()) == {"val_0": 4, "val_1": 5, "val_2": 6}


def test_a_labelme_file_that_was_renamed_with_its_image_stays_with_it():
    save("images/a.png")
    labelme("masks/a.json", "IMG_0042.JPG", 4)
    assert box_rows(run()) == {"a": 4}


def test_a_namesake_of_the_named_image_is_not_it_unless_it_is_a_copy():
    save("images/a.png"), save("originals/a.png")
    labelme("masks/a.json", "../originals/a.png", 4)
    assert "No image has a mask" in refusal()
    shutil.copy("originals/a.png", "images")
    assert box_rows(run()) == {"a": 4}


def test_annotations_of_other_images_are_refused():
    for number in range(2):
        save(f"images/val_{number}.png")
        labelme(f"masks/ann{number}.json", f"other_{number}.png", 4)
    assert "ann0.json (which names other_0.png)" in refusal()
    images = [{"id": number, "file_name": f"other_{number}.png"} for number in range(2)]
    coco = save("coco.json", json.dumps({"images": images, "categories": [], "annotations": []}))
    assert "No image has a mask" in refusal(masks=coco)


@pytest.mark.parametrize(
    "text",
    [
        "image,mask\n../images/a.png,../masks/2.png\n../images/b.png,../masks/1.png\n",
        '\ufeffImage; Mask\r\n\r\na.png; ..\\masks\\2.png\r\n"b.png";../masks/1.png;\r\n',
        "mask,note,image\n../masks/2.png,,a\n../masks/1.png,late,b",
        "image\tmask\n# swapped\na\t../masks/2.png\nb\t../masks/1.png",
    ],
)
def test_a_list_of_pairs_decides(text):
    series("{}", "{}", "abc", (1, 2))
    listed = save("lists/pairs.csv", text)
    found = truths(run(masks=listed))
    assert {name: labels.tolist() for name, labels in found.items()} == {
        name: np.roll(BANDS, shift, axis=0).tolist() for name, shift in (("a", 2), ("b", 1))
    }
    watched = set(map(os.path.normpath, inventory(Dataset(images="images", masks=listed))))
    assert {listed, "masks/1.png", "masks/2.png"} <= watched


@pytest.mark.parametrize(
    "rows, message",
    [
        ("a.png,masks/9.png", "do not exist: masks/9.png"),
        ("a.png,masks/1.png\nz.png,masks/2.png", "names z.png, which is not among the images"),
        ("a.png,masks/1.png\na.png,masks/2.png", "has several masks"),
        ("a.png", "line 2: give an image and its mask"),
    ],
)
def test_faults_in_a_list_of_pairs(rows, message):
    series("{}", "{}", "ab", (1, 2))
    assert message in refusal(masks=save("pairs.csv", f"image,mask\n{rows}"))


@pytest.mark.parametrize("source", ["in", "in/**", "in/**/*", "in/**/*.png", "**/*.png", "in/*/**/*.png"])
def test_loops_of_links_give_each_file_once(source):
    save("in/a/1.png"), save("in/b/2.png")
    for target, link in (
        ("../b", "in/a/to_b"),
        ("../a", "in/b/to_a"),
        ("..", "in/a/up"),
        ("self", "in/self"),
    ):
        os.symlink(target, link)
    assert sorted(find_images([source])) == ["in/a/1.png", "in/b/2.png"]
