"""Whatever our own parsers are given, they read it or name the fault, in little memory."""

import copy
import json
import lzma
import re
import tracemalloc
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pycocotools import mask as rle

import pixlabel
from pixlabel.core.errors import InputError
from pixlabel.datasets.masks.annotations import _runs
from reading.drawn_sets import BANDS, run, save, with_masks
from support import ROOT

seeded = settings(max_examples=120, suppress_health_check=list(HealthCheck))
PIECES = [*'ab012 :,;#/\\."\t\n\n\r\0é²٣', "::", "255", "9" * 5000, ".png", "image,mask\n", "masks/a.png"]
TEXTS = st.binary(max_size=30) | st.lists(st.sampled_from(PIECES)).map("".join)
ODD = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        0.5,
        3,
        20_000,
        10**9,
        10**30,
        1e300,
        float("nan"),
        "",
        "a",
        "²",
        "oooo",
        [],
        {},
        [[]],
        [1e9, 1e9],
    ]
)
LABELME = {
    "imagePath": "a.png",
    "imageHeight": 24,
    "imageWidth": 32,
    "shapes": [
        {"label": kind, "shape_type": kind, "points": [[2, 3], [9, 9], [20, 4]][:count]}
        for kind, count in (("polygon", 3), ("circle", 2), ("rectangle", 2), ("line", 2), ("point", 1))
    ],
}
COCO = {
    "images": [{"id": 0, "file_name": "a.png", "height": 24, "width": 32}],
    "categories": [{"id": 1, "name": "cat"}],
    "annotations": [
        {"image_id": 0, "category_id": 1, "segmentation": outline}
        for outline in (
            [[0, 0, 9, 0, 9, 9]],
            {"size": [24, 32], "counts": [700, 68]},
            {"size": [24, 32], "counts": "le0T2"},
        )
    ],
}


@contextmanager
def harmless():
    tracemalloc.start()
    try:
        with suppress(InputError):
            yield
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutated(document, data):
    document = copy.deepcopy(document)
    for _ in range(data.draw(st.integers(1, 2))):
        found = list(places(document))
        node, key = found[data.draw(st.integers(0, len(found) - 1))]
        if data.draw(st.integers(0, 4)):
            node[key] = copy.deepcopy(data.draw(ODD))
        else:
            del node[key]
    return json.dumps(document)


@pytest.mark.parametrize(
    "file, keys",
    [
        ("labelmap.txt", {}),
        ("class_names.txt", {}),
        ("test.txt", {"split": {"test": "test.txt"}}),
        ("pairs.csv", {"masks": "pairs.csv"}),
    ],
)
@seeded
@given(text=TEXTS)
def test_lists(file, keys, text):
    with_masks({"a.png": BANDS})
    save(file, text)
    with harmless():
        run(**keys)


@pytest.mark.parametrize("document", [LABELME, COCO], ids=["LabelMe", "COCO"])
@seeded
@given(data=st.data())
def test_annotations(document, data):
    if not Path("images").exists():
        save("images/a.png")
        assert run(masks=save("a.json", json.dumps(document))).samples
    with harmless():
        run(masks=save("a.json", mutated(document, data)))


@seeded
@given(st.integers(0, 999), st.floats(0, 1))
def test_compressed_runs_are_read_as_pycocotools_writes_them(seed, share):
    pixels = np.asfortranarray(np.random.default_rng(seed).random((40, 50)) < share**4)
    runs = _runs(rle.encode(pixels)["counts"].decode())
    assert np.array_equal(np.repeat(np.arange(len(runs)) % 2, runs), pixels.ravel("F"))


@contextmanager
def changed_model():
    packed = (ROOT / "tests/models/format1/textonboost.h5.xz").read_bytes()
    with h5py.File(save("model.h5", lzma.decompress(packed)), "r+") as file:
        yield file


@settings(seeded, max_examples=60)
@given(data=st.data())
def test_a_models_outline(data):
    with changed_model() as file:
        outline = json.loads(file["outline"][()])
        del file["outline"]
        file["outline"] = mutated(outline, data)
    with harmless():
        pixlabel.load("model.h5")


@pytest.mark.parametrize("fault", ["larger than the file", "a link", "other files", "checksum is wrong"])
def test_a_models_arrays(fault):
    with changed_model():
        pass
    pixlabel.load("model.h5").save("model.h5")
    with h5py.File("model.h5", "r+") as file:
        name = re.search(r'"array": "([^"]+)"', file["outline"][()].decode())[1]
        values = file.pop(name)[...]
        if fault == "a link":
            file[name] = h5py.ExternalLink("other.h5", "x")
        elif fault == "checksum is wrong":
            file[name] = values + 1
        elif fault == "other files":
            file.create_dataset(name, (4,), "u1", external=save("secret", "text"))
        else:
            file.create_dataset(name, (10**5, 10**5), "f4", chunks=True)
    with pytest.raises(InputError, match=fault):
        pixlabel.load("model.h5")
