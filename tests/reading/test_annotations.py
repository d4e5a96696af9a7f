import base64
import json
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as rle

from pixlabel.core.colours import colour_of
from pixlabel.core.grid import VOID
from pixlabel.datasets.masks.class_lists import voc_colour
from reading.drawn_sets import BANDS, COLOURS, paletted, refusal, run, save, truths, with_masks

VOC = np.array([colour_of(voc_colour(index)) for index in range(256)], np.uint8)


def labelme(*shapes, **extra):
    keys = ("label", "shape_type", "points", "mask")
    document = {"shapes": [dict(zip(keys, shape, strict=False)) for shape in shapes]} | extra
    save("set/a.json", json.dumps(document))
    save("set/a.png")
    return {"images": "set", "masks": "set"}


def test_labelme_shapes():
    patch = base64.b64encode(Path(save("patch.png", np.eye(2, dtype=np.uint8))).read_bytes()).decode()
    folders = labelme(
        ("sky", "rectangle", [[31, 7], [0, 0]]),
        ("cat", "polygon", [[0, 16], [31, 16], [31, 23], [0, 23]]),
        ("__ignore__", "circle", [[16, 20], [18, 20]]),
        ("cat", "mask", [[4, 2], [5, 3]], patch),
    )
    found = run(**folders)
    expected = np.array([2, 0, 1])[BANDS]
    expected[[2, 3], [4, 5]] = 1
    labels = truths(found)["a"]
    assert found.classes == ("background", "cat", "sky")
    assert np.array_equal(labels[:16], expected[:16])
    assert (labels[20, 16], labels[20, 5]) == (VOID, 1)
    assert run(**folders, void="background").classes == run(**folders, void=0).classes == ("cat", "sky")
    assert run(**folders, classes=["sky", "cat"]).classes == ("sky", "cat", "background")
    assert run(**folders, classes={"thing": ["sky", "cat"]}).classes == ("thing", "background")


def test_a_name_is_one_class_however_its_accent_is_stored():
    shapes = [
        (name, "rectangle", [[0, 9 * n], [5, 9 * n + 5]]) for n, name in enumerate(["cafe\u0301 ", "caf\xe9"])
    ]
    assert run(**labelme(*shapes)).classes == ("background", "café")


def test_a_class_list_joins_shapes_and_painted_masks():
    labelme(("dog", "rectangle", [[0, 16], [31, 23]]), ("cat", "rectangle", [[0, 8], [31, 15]]))
    with_masks({"b.png": paletted(BANDS, VOC)})
    save("class_names.txt", "_background_\ncat\ndog")
    found = run(images=["set", "images"], masks=["set/*.json", "masks"])
    assert [np.array_equal(labels, BANDS) for labels in truths(found).values()] == [True, True]


def test_labelme_faults():
    assert "cuboid of 1 points" in refusal(**labelme(("cat", "cuboid", [[1, 1]])))
    assert "states 64×48, but its image is 32×24" in refusal(**labelme(imageHeight=48, imageWidth=64))
    save("set/a.json", '{"shapes": [')
    assert "set/a.json cannot be read" in refusal(images="set", masks="set")


def coco(*annotations):
    save("images/a.jpg")
    save("images/b.jpg")
    document = {
        "images": [
            {"id": n, "file_name": f"{name}.jpg", "height": 24, "width": 32} for n, name in enumerate("ab")
        ],
        "categories": [{"id": 7, "name": "cat"}, {"id": 3, "name": "dog"}, {"id": 9, "name": "unseen"}],
        "annotations": [
            {"image_id": 0, "category_id": key, "segmentation": outline} for key, outline in annotations
        ],
    }
    return save("coco.json", json.dumps(document))


@pytest.mark.parametrize("compressed", [False, True])
def test_coco_polygons_and_runs(compressed):
    runs = {"size": [24, 32], "counts": [16, 8] * 32}
    if compressed:
        runs["counts"] = rle.encode(np.asfortranarray(BANDS == 2))["counts"].decode()
    found = run(masks=coco((7, runs), (3, [[0, 8, 32, 8, 32, 24, 0, 24]])))
    assert found.classes == ("background", "dog", "cat")
    assert np.array_equal(truths(found)["a"], BANDS)
    assert not truths(found)["b"].any()


@pytest.mark.parametrize(
    "annotation, message",
    [
        ((7, []), "Boxes are not enough"),
        ((8, [[0, 0, 5, 0, 5, 5]]), "unlisted category_id 8"),
        ((7, {"size": [24, 32], "counts": [5, 5]}), "runs do not fill"),
        ((7, [[0, 0, 5, 0, 5, 5, 1]]), "not a list of x, y"),
    ],
)
def test_coco_faults(annotation, message):
    assert message in refusal(masks=coco(annotation))


@pytest.mark.parametrize(
    "mask", [BANDS, COLOURS[BANDS], paletted(2 - BANDS, COLOURS[::-1])], ids=["grey", "rgb", "p"]
)
def test_cvat_label_map(mask):
    with_masks({"a.png": mask})
    save(
        "labelmap.txt",
        "\ufeff# label:color_rgb:parts:actions\r\nsea:0,0,128::\r\na b:0,128,0::\r\n\r\n<b>:128,0,0::",
    )
    found = run()
    assert found.classes == ("sea", "a b", "<b>")
    assert np.array_equal(truths(found)["a"], BANDS)
    assert np.array_equal(found.colours, COLOURS)
    assert np.array_equal(truths(run(classes={"wet": "sea", "dry": ["a b", "<b>"]}))["a"], BANDS > 0)


@pytest.mark.parametrize("form", ["grey", "rgb", "palette"])
@pytest.mark.parametrize(
    "text",
    ["_background_\ncat\ndog\n", "__ignore__\n_background_\ncat\ndog", "# VOC\n_background_\ncat\ndog"],
)
def test_voc_class_names(form, text):
    indices = np.array([0, 255, 2], np.uint8)[BANDS]
    with_masks({"a.png": {"grey": indices, "rgb": VOC[indices], "palette": paletted(indices, VOC)}[form]})
    save("class_names.txt", text)
    found = run()
    assert found.classes == ("background", "cat", "dog")
    assert np.array_equal(truths(found)["a"], indices)
    assert run(void="background").classes == run(void=0).classes == ("cat", "dog")


@pytest.mark.parametrize(
    "text, message",
    [("a:0,0,128::\nb:0,128::", "has the line 'b:0,128::'"), ("a:1,2,3::\nb:1,2,3::", "#010203 twice")],
)
def test_label_map_faults(text, message):
    with_masks({"a.png": COLOURS[BANDS]})
    save("masks/labelmap.txt", text)
    assert message in refusal()


def test_shapes_without_an_area_are_skipped_with_a_note():
    found = run(masks=coco((7, []), (7, [[1, 1, 5, 5]]), (3, [[0, 8, 32, 8, 32, 24, 0, 24]])))
    assert found.classes == ("background", "dog")
    assert found.notes == ("Skipped 2 shapes without an area, in a.jpg in coco.json.",)
    found = run(**labelme(("cat", "polygon", [[1, 1], [5, 5]]), ("dog", "rectangle", [[0, 8], [31, 23]])))
    assert found.classes == ("background", "dog")
    assert found.notes == ("Skipped 1 shape without an area, in set/a.json.",)


@pytest.mark.parametrize(
    "file, content, advice",
    [
        ("masks/a.json", '{"shapes": [{"label": "é"}]}'.encode("cp1252"), "save it as UTF-8"),
        ("masks/a.json", b'{"shapes": [],}', "Mend it"),
        ("masks/a.txt", "0 1".encode("utf-16"), "save it as UTF-8"),
        ("masks/a.png", b"version https://git-lfs", "If another program opens it"),
        ("masks/a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "It is damaged. Replace or remove it"),
    ],
)
def test_only_a_damaged_file_is_called_so(file, content, advice):
    save("images/a.png"), save(file, content)
    message = refusal()
    assert advice in message
    assert ("remove it" in message) == ("damaged" in advice)
