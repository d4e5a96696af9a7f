from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from pixlabel.config.methods.textonboost import TextonBoost
from pixlabel.core.grid import VOID, Grid, Window
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.registry import CUES, descriptor
from pixlabel.learn.texton_search import whitening
from pixlabel.parts.classifiers.layout_boost import LayoutBoost
from pixlabel.parts.encoders.textons import Textons

IMAGE = np.random.default_rng(0).integers(256, size=(45, 70, 3), dtype=np.uint8)


class Redness:
    """A cue that knows nothing of strips."""

    stride, margin = 1, 0

    def __call__(self, image):
        return image[..., :1].astype(np.float32)


def fit_textons(image, extra=(), **keys):
    part = TextonBoost(**keys).part().inputs["textons"]
    cues = [*(descriptor(cue.kind, cue.settings) for cue in part.inputs.values()), *extra]
    samples = [cue(image).reshape(image.size // 3, -1) for cue in cues]
    return Textons.fit(cues, samples, part.settings), np.hstack(samples)


@pytest.mark.parametrize(
    ("keys", "slack", "dtype"),
    [
        ({}, 1, np.uint8),
        ({"textons": 300, "cues": ["hog"]}, 1, np.uint16),
        ({"search": "approximate", "search_tolerance": 0.5}, 1.5, np.uint8),
    ],
)
def test_each_pixel_gets_its_nearest_whitened_centre(keys, slack, dtype):
    textons, descriptors = fit_textons(IMAGE, [Redness()], **keys)
    distances = cdist((descriptors - textons.mean) @ textons.whitener, textons.centres)
    texton_map = textons(IMAGE)
    assert (texton_map.shape, texton_map.dtype) == (IMAGE.shape[:2], dtype)
    assert (distances[np.arange(len(distances)), texton_map.ravel()] <= slack * distances.min(1) + 1e-3).all()


@pytest.mark.parametrize("length", [1, 4, 81])
def test_whitening_gives_every_cue_the_same_weight(length):
    rng = np.random.default_rng(0)
    samples = np.float32(rng.normal(size=(2000, length)) @ rng.normal(size=(length, length)) * 30 + 7)
    assert (samples @ whitening(samples)).var(axis=0).sum() == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    ("image", "distinct"),
    [(IMAGE[:1, :1], 1), (np.full((9, 40, 3), 77, np.uint8), 1), (IMAGE[..., :1].repeat(3, axis=2), 8)],
)
def test_flat_and_grey_images_give_textons(image, distinct):
    textons, _ = fit_textons(image, textons=8)
    assert np.isfinite(textons.centres).all()
    assert len(np.unique(textons(image))) == distinct


def scene(seed, shape=(63, 88)):
    """Classes 0 and 3 look alike, and differ only in the side of class 2 that they lie on."""
    rng = np.random.default_rng(seed)
    start = rng.integers(4, 9) * 5
    labels = np.tile(
        np.uint8([0, 2, 3])[np.digitize(np.arange(shape[1]), [start, start + 20])], (shape[0], 1)
    )
    texton_map = np.uint8(rng.integers(2, size=shape) + 2 * (labels == 2))
    return Example(Codes(shape, {"textons": Grid(texton_map, 1)}.__getitem__), Window.whole(shape), labels)


def fit_boost(examples, **keys):
    class_pixels = np.array([np.bincount(each.labels.ravel(), minlength=256)[:4] for each in examples])
    training = TrainingSet(examples, class_pixels, np.array([each.labels.size for each in examples]))
    choice = TextonBoost(**{"textons": 4, "rounds": 20, "candidates": 30} | keys)
    return LayoutBoost.fit(training, choice.part().settings)


@pytest.fixture(scope="module")
def model():
    return fit_boost([scene(seed) for seed in range(4)])


def test_layout_tells_apart_classes_that_look_alike(model):
    example = scene(9)
    scores = model.log_probabilities(example.codes, example.window)
    assert (scores.shape, scores.dtype) == ((13, 18, 4), np.float32)
    assert (scores.argmax(axis=2) == example.labels[::5, ::5]).mean() > 0.95
    assert np.isneginf(scores[..., 1]).all()
    assert model.training_accuracy[0] < model.training_accuracy[-1]


def test_scores_do_not_depend_on_the_window(model):
    example, window = scene(9, (420, 403)), Window(205, 35, 222, 403)
    whole = model.log_probabilities(example.codes, example.window)
    np.testing.assert_array_equal(model.log_probabilities(example.codes, window), whole[window.slices(5)])


def test_calibration_records_accuracy_and_makes_the_labels_likelier(model):
    example = scene(9)
    example.labels[:10] = 0
    example.labels[60:] = 1  # which training never saw
    calibrated, truth = model.calibrated([example]), example.labels[::5, ::5]
    before, after = (each.log_probabilities(example.codes, example.window) for each in (model, calibrated))
    assert calibrated.validation_accuracy.shape == (20,)
    assert calibrated.validation_accuracy[-1] == pytest.approx((after.argmax(axis=2) == truth).mean())

    def likelihood(scores):
        return np.take_along_axis(log_softmax(scores, axis=2), truth[..., None], axis=2)[:12].mean()

    assert likelihood(after) > likelihood(before)


def test_calibration_without_labels_changes_nothing(model):
    void = replace(scene(0), labels=np.full((63, 88), VOID, np.uint8))
    assert model.calibrated([void]) is model.calibrated([]) is model


def test_scribbles_in_a_window_of_a_larger_image_train():
    example, window = scene(0), Window(20, 10, 63, 88)
    labels = np.full(window.shape, VOID, np.uint8)
    labels[7] = example.labels[27, 10:]
    scores = fit_boost([Example(example.codes, window, labels)]).log_probabilities(
        example.codes, example.window
    )
    np.testing.assert_array_equal(scores[5, 2:].argmax(axis=1), example.labels[27, 10::5])


def test_one_pixel_of_one_class_trains():
    example = scene(0, (1, 1))
    scores = fit_boost([example]).calibrated([example]).log_probabilities(example.codes, example.window)
    assert np.isfinite(scores).ravel().tolist() == [True, False, False, False]


def test_training_samples_images_to_keep_to_its_memory(caplog):
    fit_boost([scene(seed) for seed in range(8)], textons=400, memory_mb=1, rounds=1)
    assert "4 of 8" in caplog.text


def test_the_order_of_cues_does_not_matter():
    first, second = (TextonBoost(cues=cues).part() for cues in (["glcm", "hog"], ["hog", "glcm", "hog"]))
    assert list(first.inputs["textons"].inputs.items()) == list(second.inputs["textons"].inputs.items())


def test_a_registered_cue_can_be_chosen(monkeypatch):
    monkeypatch.setitem(CUES, "redness", "features.redness:Redness")
    assert list(TextonBoost(cues=["redness"]).part().inputs["textons"].inputs) == ["redness"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cues": ["sift"]}, "unknown cue 'sift': choose from filterbank"),
        ({"glcm_distance": 7}, "at most twice glcm_radius"),
        ({"layout_smallest": 250}, "at most layout_largest"),
    ],
)
def test_impossible_settings_are_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        TextonBoost(**keys)
