import numpy as np
import pytest

from pixlabel.config.methods.dinov2 import Dinov2
from pixlabel.core.grid import VOID, Grid, Window, cell_counts, tiles
from pixlabel.core.protocols import Codes, Example, TrainingSet
from pixlabel.io import storage
from pixlabel.parts.classifiers.patch_network import PatchNetwork, draw

STRIDE = 14


def scene(seed, classes=3, shape=(200, 230)):
    """Squares of classes on a flat image, with tokens that say noisily what each patch holds."""
    rng = np.random.default_rng(seed)
    squares = rng.integers(classes, size=(8, 8), dtype=np.uint8)
    labels = squares.repeat(3 * STRIDE, 0).repeat(3 * STRIDE, 1)[: shape[0], : shape[1]]
    shares = cell_counts(labels, STRIDE, np.arange(classes))
    meanings = np.random.default_rng(0).standard_normal((classes, 48))
    tokens = shares / shares.sum(axis=2, keepdims=True) @ meanings
    tokens += 0.3 * rng.standard_normal(tokens.shape)
    codes = {
        "image": Grid(np.zeros((*shape, 3), np.uint8), 1),
        "tokens": Grid(tokens.astype(np.float16), STRIDE),
    }
    return Example(Codes.of(codes), Window.whole(shape), labels)


def fit(examples, classes, **keys):
    pixels = np.array([np.bincount(e.labels.ravel(), minlength=256)[:classes] for e in examples])
    training = TrainingSet(examples, pixels, np.array([e.labels.size for e in examples]))
    return PatchNetwork.fit(
        training, Dinov2(**{"head_steps": 200, "pixel_samples": 5000} | keys).part().settings
    )


def accuracy(network, example):
    return (network.log_probabilities(example.codes, example.window).argmax(axis=2) == example.labels).mean()


@pytest.fixture(scope="module")
def network():
    """From tiles that do not start on whole patches."""
    whole = scene(0)
    pieces = [
        Example(whole.codes, window, whole.labels[window.slices()]) for window in tiles((200, 230), 100)
    ]
    return fit(pieces, 4).calibrated([scene(1)])


def test_labels_a_new_scene(network):
    assert accuracy(network, scene(2)) > 0.95


def test_scores_do_not_depend_on_the_window(network):
    example, window = scene(2), Window(61, 70, 99, 140)
    whole = network.log_probabilities(example.codes, example.window)
    np.testing.assert_allclose(
        network.log_probabilities(example.codes, window), whole[window.slices()], atol=1e-3
    )
    assert np.isneginf(whole[..., 3]).all()


def test_survives_storage(network, tmp_path):
    storage.save(tmp_path / "head.h5", network)
    assert accuracy(storage.load(tmp_path / "head.h5"), scene(2)) == accuracy(network, scene(2))


def test_trains_on_one_marked_pixel_for_each_square():
    full = scene(0)
    marks, blank = np.full_like(full.labels, VOID), np.full_like(full.labels, VOID)
    marks[20::42, 20::42] = full.labels[20::42, 20::42]
    examples = [Example(full.codes, full.window, labels) for labels in (blank, marks)]
    assert accuracy(fit(examples, 3).calibrated(examples), scene(2)) > 0.85


def test_trains_on_a_single_pixel():
    example = scene(0, shape=(1, 1))
    assert accuracy(fit([example], 3, head_steps=3).calibrated([example]), example) == 1


def test_learns_150_classes():
    examples = [scene(seed, 150, (336, 336)) for seed in range(12)]
    assert accuracy(fit(examples, 150, head_steps=400).calibrated(examples[:1]), scene(20, 150)) > 0.85


def test_draws_follow_the_counts():
    drawn = draw(np.array([[2, 0, 6], [0, 5, 0]]), np.random.default_rng(0))
    assert drawn.tolist() == [[0, 2, 2, 2], [1, 1, 1, 1]]
