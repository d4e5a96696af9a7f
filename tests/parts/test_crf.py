from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlabel.config.methods.crf import Crf
from pixlabel.core.grid import VOID, Grid, Scores, Window, cells, tiles
from pixlabel.core.protocols import CONSISTENCY_MARGIN, Codes, ScoredExample
from pixlabel.io import storage
from pixlabel.parts.consistency.crf import DenseCrf, Kernels
from pixlabel.parts.consistency.lattice import Lattice
from pixlabel.parts.consistency.mean_field import mean_field

SETTINGS = Crf().part().settings
IDLE = DenseCrf.fit([], SETTINGS)
STRONG = replace(IDLE, appearance_weight=6.0, smoothness_weight=3.0)
COLOURS = np.array([[40, 120, 40], [150, 90, 60], [90, 110, 200]])


def blobs(shape, seed, size=8):
    noise = np.random.default_rng(seed).standard_normal((*shape, 3))
    return cv2.GaussianBlur(noise, (0, 0), size).argmax(axis=2).astype(np.uint8)


def example(labels, *, noise, colours=COLOURS):
    rng = np.random.default_rng(1)
    image = (colours[labels] + rng.integers(-15, 16, (*labels.shape, 3))).astype(np.uint8)
    values = (np.eye(3)[labels] + noise * rng.standard_normal(image.shape)).astype(np.float32)
    window = Window.whole(labels.shape)
    return ScoredExample(
        Codes.of({"image": Grid(image, 1)}), window, labels, Scores(values, 1, np.arange(3), window)
    )


def smoothed(crf, example):
    return crf(example.scores, example.codes)


def test_agrees_with_exact_mean_field():
    tiny = example(blobs((28, 32), 0, size=4), noise=0.8)
    position = np.indices((28, 32)).reshape(2, -1).T
    colour = tiny.codes["image"].values.reshape(-1, 3)

    def kernel(features):
        weights = np.exp(-((features[:, None] - features) ** 2).sum(axis=2) / 2)
        return weights / weights.sum(axis=1, keepdims=True)

    def softmax(values):
        return np.exp(values) / np.exp(values).sum(axis=1, keepdims=True)

    pairwise = 3 * kernel(np.hstack([position / 6, colour / 20])) + 1.5 * kernel(position / 2)
    unary = tiny.scores.values.reshape(-1, 3)
    exact = softmax(unary)
    for _ in range(5):
        exact = softmax(unary + pairwise @ exact)

    found = smoothed(DenseCrf(Kernels(6, 20, 2), 5, 3.0, 1.5), tiny).probabilities(3).reshape(-1, 3)
    assert np.abs(found - exact).mean() < 0.003
    assert np.abs(softmax(unary) - exact).mean() > 0.2


def test_impossible_classes_beyond_one_set_of_lanes_change_nothing():
    few = example(blobs((20, 23), 0, size=4), noise=0.8)
    values = np.full((20, 23, 19), -np.inf, np.float32)
    values[..., [0, 7, 18]] = few.scores.values
    lattice = Lattice.of(few.codes["image"].values, 0, 0, 6, 20)
    wide, narrow = (mean_field(each, lattice, 3.0, None, 3) for each in (values, few.scores.values))
    np.testing.assert_allclose(wide[..., [0, 7, 18]], narrow, atol=1e-4)


def test_tiles_agree_with_the_whole_image():
    whole = example(blobs((150, 640), 2), noise=2.0, colours=COLOURS // 4 + 50)
    image = whole.codes["image"].values
    tiled = np.empty_like(whole.labels)
    for core in tiles(image.shape, 160):
        padded = core.grown(CONSISTENCY_MARGIN, image.shape)
        scores = replace(whole.scores, values=whole.scores.values[padded.slices()], window=padded)
        tiled[core.slices()] = STRONG(scores, whole.codes).labels()[core.within(padded).slices()]
    assert (tiled == smoothed(STRONG, whole).labels()).mean() > 0.999


def test_fitted_weights_remove_noise():
    crf = DenseCrf.fit([example(blobs((60, 60), 0), noise=1.0)], SETTINGS)
    new = example(blobs((60, 60), 1), noise=1.0)
    assert (new.scores.labels() == new.labels).mean() < 0.7
    assert (smoothed(crf, new).labels() == new.labels).mean() > 0.97


def test_weights_stay_zero_where_smoothing_would_erase_thin_lines():
    labels = np.zeros((60, 60), np.uint8)
    labels[::20] = 1
    lines = example(labels, noise=0.2, colours=np.full((3, 3), 100))
    crf = DenseCrf.fit([lines], SETTINGS)
    assert not (smoothed(STRONG, lines).labels() == 1).any()
    assert crf == IDLE
    assert smoothed(crf, lines) is lines.scores


def test_examples_without_labels_give_no_weights():
    unlabelled = replace(example(blobs((9, 9), 0), noise=1.0), labels=np.full((9, 9), VOID, np.uint8))
    assert DenseCrf.fit([unlabelled], SETTINGS) == IDLE


def test_coarse_scores_snap_to_the_edge_in_the_image():
    labels = np.zeros((30, 42), np.uint8)
    labels[:, 18:] = 1
    truth = example(labels, noise=0.0)
    values = truth.scores.values[2::5, 1::5, :2]
    scores = Scores(values, 5, np.array([4, 7]), truth.window)
    assert (scores.labels() != np.array([4, 7])[labels]).any()
    assert (STRONG(scores, truth.codes).labels() == np.array([4, 7])[labels]).all()


@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([1, 5]), st.sampled_from([IDLE, STRONG]))
@settings(max_examples=40)
def test_any_size_gives_probabilities_at_every_pixel(height, width, stride, crf):
    values = np.random.default_rng(0).random((cells(height, stride), cells(width, stride), 3), np.float32)
    values[0, 0, 1] = -np.inf
    before = values.copy()
    scores = Scores(values, stride, np.arange(3), Window(0, 0, height, width))
    result = crf(scores, Codes.of({"image": Grid(np.zeros((height, width, 3), np.uint8), 1)}))
    assert result.stride == 1
    np.testing.assert_allclose(result.probabilities(3).sum(axis=2), np.ones((height, width)), atol=1e-5)
    np.testing.assert_array_equal(values, before)


@pytest.mark.parametrize("centre", [(0, 0), (50, 3), (102, 36)])
def test_a_crop_holds_its_centre_and_stays_in_the_example(centre):
    square = Window.square(centre, 30, (103, 37), 5)
    assert 0 <= square.top <= centre[0] < square.bottom <= 103
    assert 0 <= square.left <= centre[1] < square.right <= 37
    assert square.top % 5 == square.left % 5 == 0


def test_survives_storage(tmp_path):
    storage.save(tmp_path / "crf.h5", STRONG)
    assert storage.load(tmp_path / "crf.h5") == STRONG
