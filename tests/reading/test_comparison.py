import json
from pathlib import Path

import numpy as np
import pytest

from pixlabel.core.errors import InputError
from pixlabel.core.grid import VOID
from pixlabel.evaluate.paired_masks import paired_masks
from pixlabel.io.label_files import write_label_file
from pixlabel.io.label_values import LabelValues
from reading.drawn_sets import BANDS, COLOURS, paletted, run, save, truths, with_masks

SHAPES = json.dumps({"shapes": [{"label": "cat", "shape_type": "rectangle", "points": [[0, 0], [9, 9]]}]})


def write_prediction(path, labels, found):
    write_label_file(Path(path), labels, LabelValues.of(found.legend, found.colours), None)


def predict_perfectly(mask, file="a.png", **settings):
    with_masks({file: mask})
    found = run(**settings)
    labels = truths(found)["a"]
    write_prediction("predicted/a.png", np.where(labels == VOID, 0, labels), found)
    return found.classes, labels


def compare(void=(), classes=None, truth="masks"):
    names, pairs = paired_masks("predicted", truth, void, classes)
    ((name, predicted, true),) = pairs
    assert name == "a"
    return names, predicted, true


@pytest.mark.parametrize(
    "mask, settings",
    [
        (np.array([0, 10, 11], np.uint8)[BANDS], {"void": 11}),
        ((BANDS > 0) * np.uint8(255), {}),
        (COLOURS[BANDS], {}),
        (COLOURS[BANDS], {"classes": {"z": "128,0,0", "y": "0,0,128"}, "void": "#008000"}),
        (paletted(BANDS, COLOURS[::-1]), {}),
        (paletted(BANDS, COLOURS), {"classes": {"2": 1, "1": 2}, "void": 0}),
        (BANDS * 32, {"classes": {"b": 32, "a": [0, 64]}}),
        (SHAPES, {"file": "a.json"}),
    ],
    ids=["void", "binary", "colour", "declared", "palette", "indices", "merged", "labelme"],
)
def test_our_labels_meet_the_truth_that_trained_the_model(mask, settings):
    classes, labels = predict_perfectly(mask, **settings)
    names, predicted, true = compare()
    assert names == classes
    assert np.array_equal(true, labels)
    assert np.array_equal(predicted[true != VOID], true[true != VOID])
    assert np.array_equal(*compare(truth="predicted")[1:])


@pytest.mark.parametrize("void", ["b", "1"])
def test_more_can_be_made_void(void):
    predict_perfectly(BANDS, classes=["a", "b", "c"])
    names, predicted, true = compare([void])
    assert names == ("a", "c")
    assert np.array_equal(true, np.array([0, VOID, 1])[BANDS])
    assert np.array_equal(predicted, true)


def test_truth_that_the_model_never_saw():
    predict_perfectly(BANDS % 2)
    save("masks/a.png", BANDS)
    assert compare()[0] == ("0", "1", "2")
    save("masks/a.png", COLOURS[BANDS])
    with pytest.raises(InputError, match="not those that the model learnt from"):
        compare()


def test_truth_converted_to_the_models_indices():
    predict_perfectly(COLOURS[BANDS])
    save("masks/a.png", BANDS)
    assert np.array_equal(*compare()[1:])


@pytest.mark.parametrize("prediction", [BANDS, paletted(BANDS, COLOURS[::-1])], ids=["grey", "palette"])
def test_other_tools_predictions(prediction):
    save("predicted/a.png", prediction)
    save("masks/a_mask.png", BANDS)
    names, predicted, true = compare(["2"])
    assert len(names) == 2
    assert np.array_equal(predicted, true)
    assert np.array_equal(true == VOID, BANDS == 2)


@pytest.mark.parametrize(
    "image, file, mask",
    [("a.jpg", "a.png", BANDS), ("a.bmp", "a_GT.bmp", BANDS), ("a.jpg", "a.json", SHAPES)],
)
def test_images_may_lie_beside_the_truth(image, file, mask):
    _, labels = predict_perfectly(mask, file, images=save(f"masks/{image}"))
    assert np.array_equal(compare()[2], labels)


def test_an_unknown_prediction_is_wrong(caplog):
    save("predicted/a.png", BANDS)
    save("masks/a.png", BANDS % 2)
    assert np.array_equal(compare(classes=["a", "b"])[1], np.array([0, 1, VOID])[BANDS])
    assert "hold 2, which the truth never does" in caplog.text


def test_sizes_must_agree():
    save("predicted/a.png", BANDS[:9])
    save("masks/a.png", BANDS)
    with pytest.raises(InputError, match=r"32×24, but predicted/a\.png is 32×9"):
        compare()


def test_pairs_that_are_not_kept_are_read_again(monkeypatch):
    monkeypatch.setattr("pixlabel.evaluate.paired_masks.KEPT_PIXELS", 0)
    _, labels = predict_perfectly(BANDS * 20)
    assert np.array_equal(compare()[1:], [labels] * 2)


def test_one_and_255_are_one_class_in_masks_of_two():
    save("predicted/a.png", BANDS % 2)
    save("masks/a.png", BANDS % 2 * 255)
    classes, predicted, truth = compare()
    assert classes == ("0", "255")
    assert np.array_equal(predicted, truth)
