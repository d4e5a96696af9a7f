import numpy as np
import pytest

from pixlabel.config.methods.pixel_network import PixelNetworkSettings
from pixlabel.core.grid import VOID, Grid, Window, cells
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.core.threads import using_threads
from pixlabel.learn.network import Network
from pixlabel.learn.sampling import sample_pixels, sampling_rates
from pixlabel.parts.classifiers.pixel_head import PixelHead, best_blend, coarse_window, inputs_at

STRIDE = 10
SETTINGS = {"pixel_samples": 5000, "head_steps": 200, "memory_mb": 100}


def scene(seed, shape=(90, 120)):
    """Only the pixels show the thin lines (class 3). Only the coarse grid tells class 0 from class 1."""
    rng = np.random.default_rng(seed)
    side = np.zeros((cells(shape[0], STRIDE), cells(shape[1], STRIDE), 1), np.float32)
    side[:, rng.integers(3, 9) :] = 1
    labels = side[..., 0].repeat(STRIDE, 0).repeat(STRIDE, 1)[: shape[0], : shape[1]].astype(np.uint8)
    labels[rng.integers(shape[0], size=4)] = 3
    image = (rng.integers(100, 140, (*shape, 3)) - 70 * (labels == 3)[..., None]).astype(np.uint8)
    return Example(
        Codes.of({"image": Grid(image, 1), "side": Grid(side, STRIDE)}), Window.whole(shape), labels
    )


def side_over(example, window):
    return example.codes["side"].over(coarse_window(window, example.codes.shape, STRIDE))


def coarse(_, example):
    return side_over(example, example.window)


def fit(examples, classes=4, **settings):
    pixels = np.array([np.bincount(e.labels.ravel(), minlength=256)[:classes] for e in examples])
    training = TrainingSet(examples, pixels, np.array([e.labels.size for e in examples]))
    return PixelHead.fit(training, coarse, STRIDE, PixelNetworkSettings(**SETTINGS | settings))


def scores(head, example, window=None):
    window = window or example.window
    return head.log_probabilities(side_over(example, window), example.codes, window)


@pytest.fixture(scope="module")
def head():
    return fit([scene(seed) for seed in range(4)])


def test_joins_coarse_features_with_one_pixel_lines(head):
    example = scene(9)
    labels = scores(head, example).argmax(axis=2)
    assert (labels == example.labels).mean() > 0.98
    assert (labels[example.labels == 3] == 3).mean() > 0.98


def test_a_class_without_pixels_is_impossible(head):
    values = scores(head.calibrated([scene(8)], coarse), scene(9))
    assert np.isneginf(values[..., 2]).all()
    assert np.isfinite(values[..., [0, 1, 3]]).all()


def test_the_split_first_layer_equals_the_plain_network(head):
    example = scene(9)
    rows, columns = np.indices(example.labels.shape).reshape(2, -1)
    plain = head.network(inputs_at(coarse(0, example), STRIDE, example, rows, columns))
    np.testing.assert_allclose(scores(head, example).reshape(plain.shape), plain, atol=2e-3)


def test_scores_do_not_depend_on_the_window(head):
    example, window = scene(9, (260, 250)), Window(101, 93, 150, 161)
    np.testing.assert_allclose(
        scores(head, example, window), scores(head, example)[window.slices()], atol=0.02
    )


def test_training_does_not_depend_on_the_threads(head):
    with using_threads(3):
        threaded = fit([scene(seed) for seed in range(4)])
    np.testing.assert_array_equal(threaded.network.weights[0], head.network.weights[0])


def test_trains_on_one_pixel():
    example = scene(0, (1, 1))
    assert scores(fit([example], head_steps=5), example).argmax(axis=2) == example.labels


def test_says_when_memory_limits_the_sample(caplog):
    fit([scene(0)], memory_mb=1, head_steps=1)
    assert "memory budget" in caplog.text


def test_sampling_keeps_every_scribble_and_no_void():
    labels = np.full((200, 200), VOID, np.uint8)
    labels[:100], labels[150, 20:30] = 0, 1
    rates = sampling_rates(np.array([20_000, 10]), 1000)
    counts = np.bincount(labels[sample_pixels(labels, rates, np.random.default_rng(0))])
    assert counts.tolist() == [pytest.approx(1000, rel=0.15), 10]


@pytest.mark.parametrize(("trusted", "share"), [("network", 1.0), ("verdict", 0.1), ("both", 0.5)])
def test_the_blend_follows_whichever_is_right(trusted, share):
    verdict, cue = np.random.default_rng(0).standard_normal((2, 2000, 2)).astype(np.float32)
    inputs = np.hstack([verdict, verdict if trusted == "both" else cue])
    reads_the_cue = Network((np.eye(4, 2, -2, np.float32),), (np.zeros(2),), np.zeros((2, 2), np.float32))
    labels = (cue if trusted == "network" else verdict).argmax(axis=1)
    expected = share * inputs[:, 2:] + (1 - share) * verdict
    np.testing.assert_allclose(best_blend(reads_the_cue, inputs, labels)(inputs), expected, atol=1e-5)
