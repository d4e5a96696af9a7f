import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from pixlabel.config.methods.chi2 import Chi2, WordSettings
from pixlabel.config.methods.local_global import LocalGlobal
from pixlabel.config.methods.neighbourhood import NeighbourhoodProduct
from pixlabel.core.grid import VOID, Grid, Scores, Window
from pixlabel.core.protocols import Codes, Example, ScoredExample, TrainingSet
from pixlabel.features.hsv_lbp import HsvLbp
from pixlabel.features.rootsift import RootSift
from pixlabel.parts.classifiers.local_svm import LocalSvm, Regions
from pixlabel.parts.encoders.words import Words
from pixlabel.parts.priors.global_svm import GlobalSvm

COLOURS = np.array([[200, 40, 40], [0, 0, 0], [40, 200, 40], [40, 40, 200]])
LOCAL, GLOBAL = LocalGlobal().part(), Chi2(words=8).part()


def example_of(labels, seed=0):
    """Each class has its own colour and its own two words."""
    rng = np.random.default_rng(seed)
    image = (COLOURS[labels % 4] + rng.integers(0, 30, (*labels.shape, 3))).astype(np.uint8)
    words = 2 * (labels[::8, ::8, None] % 4) + rng.integers(0, 2, (*labels[::8, ::8].shape, 4))
    codes = Codes.of(
        {"image": Grid(image, 1), "hsv_lbp": Grid(HsvLbp(18, 3, 3)(image), 1), "words": Grid(words, 8)}
    )
    return Example(codes, Window.whole(labels.shape), labels)


def halves(left, right, seed=0):
    return example_of(np.tile(np.repeat(np.uint8([left, right]), [30, 32]), (43, 1)), seed)


def training_set(examples):
    class_pixels = np.array([np.bincount(e.labels.ravel(), minlength=256)[:4] for e in examples])
    return TrainingSet(examples, class_pixels, np.array([e.labels.size for e in examples]))


@pytest.fixture(scope="module")
def training():
    return training_set([halves(*classes, seed) for seed, classes in enumerate([(0, 2), (0, 3)] * 6)])


@pytest.fixture(scope="module")
def local(training):
    return LocalSvm.fit(training, LOCAL.settings).calibrated([halves(2, 0, 50)], LOCAL.calibration)


@settings(max_examples=30)
@given(st.integers(1, 23), st.integers(1, 23))
def test_a_bag_holds_the_15_by_15_pixels_around_its_region(height, width):
    bins = np.arange(height * width, dtype=np.uint16).reshape(height, width)
    bags = Regions(5, 15).bags({"hsv_lbp": Grid(bins, 1)}, Window.whole(bins.shape))
    assert bags.shape[:2] == bins[::5, ::5].shape
    padded = np.pad(bins, (5, 10), "symmetric")
    for row, column in np.ndindex(bags.shape[:2]):
        np.testing.assert_array_equal(bags[row, column], padded[5 * row :, 5 * column :][:15, :15])


def test_local_svm_labels_a_new_image_and_never_an_unseen_class(local):
    new = halves(3, 2, 99)
    scores = local.log_probabilities(new.codes, new.window)
    assert (scores.argmax(axis=2) == new.labels[::5, ::5]).mean() > 0.95
    assert np.isneginf(scores[..., 1]).all()


@pytest.mark.parametrize("window", [Window(10, 25, 30, 40), Window(40, 60, 43, 62)])
def test_local_scores_do_not_depend_on_the_window(local, window):
    new = halves(3, 2, 99)
    whole = local.log_probabilities(new.codes, new.window)
    np.testing.assert_allclose(local.log_probabilities(new.codes, window), whole[window.slices(5)], atol=1e-5)


def test_local_svm_uses_every_region_until_memory_runs_short(training, local, caplog):
    assert local.sizes.sum() == 12 * 9 * 13
    sampled = LocalSvm.fit(training, LocalGlobal(memory_mb=1).part().settings)
    assert 0 < sampled.sizes.sum() < local.sizes.sum()
    assert "memory budget" in caplog.text


def test_two_strokes_of_one_pixel_are_enough():
    whole = halves(0, 3)
    strokes = np.full_like(whole.labels, VOID)
    strokes[:, [10, 50]] = 0, 3
    scribbled = [Example(whole.codes, whole.window, strokes)]
    svm = LocalSvm.fit(training_set(scribbled), LOCAL.settings).calibrated(scribbled, LOCAL.calibration)
    assert (
        svm.log_probabilities(whole.codes, whole.window).argmax(axis=2) == whole.labels[::5, ::5]
    ).mean() > 0.9


@pytest.mark.parametrize("labels", [[[2]], [[0] * 5 + [2]]])
def test_one_tiny_image_trains_both_models(labels):
    example = example_of(np.uint8(labels))
    svm = LocalSvm.fit(training_set([example]), LOCAL.settings).calibrated([example], LOCAL.calibration)
    prior = GlobalSvm.fit(training_set([example]), GLOBAL.settings).calibrated([], GLOBAL.calibration)
    assert np.isfinite(svm.log_probabilities(example.codes, example.window)[..., 2]).all()
    assert not prior.log_prior(example.codes).any()


def test_the_prior_prefers_the_classes_that_the_image_holds(training):
    prior = GlobalSvm.fit(training, GLOBAL.settings).calibrated([], GLOBAL.calibration)
    log_prior = prior.log_prior(halves(0, 3, 99).codes)
    assert (log_prior.shape, log_prior.dtype) == ((1, 1, 4), np.float32)
    assert np.isfinite(log_prior).all()
    assert log_prior[0, 0, [0, 3]].min() > log_prior[0, 0, 2] + 1


def test_calibration_turns_down_a_prior_that_misleads(training):
    def weight_when_truth_is(truth):
        shown = halves(0, 3, 99)
        undecided = Scores(np.zeros((9, 13, 4), np.float32), 5, np.arange(4), shown.window)
        examples = [
            ScoredExample(halves(0, seen).codes, shown.window, halves(0, label).labels, undecided)
            for seen, label in zip((2, 3), truth, strict=True)
        ]
        return (
            GlobalSvm.fit(training, GLOBAL.settings)
            .calibrated(examples * 10, Chi2(global_weight=None).part().calibration)
            .weight
        )

    assert weight_when_truth_is((3, 2)) < 0.1
    assert weight_when_truth_is((2, 3)) > 0.8


def test_words_are_the_nearest_centres():
    sift, image = RootSift(8, (2, 3)), np.random.default_rng(0).integers(0, 256, (50, 70, 3), np.uint8)
    words = Words.fit([sift], [sift(image).reshape(-1, 2, 128)], WordSettings(words=10))
    distances = np.linalg.norm(sift(image)[..., None, :] - words.centres, axis=-1)
    assert words(image).dtype == np.uint16
    np.testing.assert_array_equal(words(image), distances.argmin(axis=-1))


@pytest.mark.parametrize(
    ("choice", "keys", "message"),
    [
        (LocalGlobal, {"hue_bins": 36}, "at most 256"),
        (LocalGlobal, {"histogram_size": 3}, "at least region_size"),
        (NeighbourhoodProduct, {"neighbourhood_size": 4}, "must be odd"),
        (Chi2, {"sift_scales": [10]}, "multiple of 4"),
    ],
)
def test_keys_that_cannot_work_are_refused(choice, keys, message):
    with pytest.raises(ValidationError, match=message):
        choice(**keys)
