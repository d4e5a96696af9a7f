import numpy as np
import pytest

from pixlabel.learn.network import Network, batches, softmax
from pixlabel.learn.quality import quality, tally
from pixlabel.learn.temperature import likeliest_temperature


def test_gradients_equal_finite_differences():
    rng = np.random.default_rng(0)
    shapes = [(5, 4), (4, 6), (6, 3)]
    network = Network(
        tuple(rng.normal(size=shape) for shape in shapes),
        tuple(rng.normal(size=shape[1]) for shape in shapes),
        rng.normal(size=(2, 3)),
    )
    inputs, labels, weights = rng.normal(size=(8, 5)) / 3, rng.integers(3, size=(8, 2)), np.array([1, 2, 0.5])

    def loss():
        return -(weights[labels] * np.log(np.take_along_axis(softmax(network(inputs)), labels, 1))).sum()

    for values, gradient in zip(
        network.parameters(), network.gradients(inputs, labels, weights), strict=True
    ):
        for index in np.ndindex(values.shape):
            before = loss()
            values[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[index], abs=1e-3)
            values[index] -= 1e-7


def test_learns_exclusive_or_from_raw_inputs_of_any_scale():
    points = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    labels = (points.prod(axis=1) > 0).astype(np.uint8)
    inputs = np.column_stack([points * [500, 0.05] + [900, 3], np.full(2000, 7)]).astype(np.float32)
    network = Network.fit(inputs, labels, np.ones(2), hidden=(16,), shortcuts=2, steps=400, seed=0)
    assert (network(inputs).argmax(axis=1) == labels).mean() > 0.97


def test_mixed_labels_and_class_weights_set_the_probabilities():
    inputs, labels = np.zeros((10, 1), np.float16), np.tile([0, 0, 0, 2], (10, 1))
    network = Network.fit(inputs, labels, np.array([1, 1, 2]), hidden=(2,), steps=300, seed=0, dropout=0.5)
    logits = network(np.zeros((1, 1), np.float32))[0]
    assert logits[1] == -np.inf
    np.testing.assert_allclose(softmax(logits), [0.6, 0, 0.4], atol=0.01)


def test_an_epoch_visits_every_sample():
    stream = batches(600, np.random.default_rng(0))
    assert set(np.concatenate([next(stream) for _ in range(3)])) == set(range(600))


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = 2 * rng.standard_normal((5000, 3))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert likeliest_temperature(2 * logits, labels, (0.5, 4)) == 2
    assert likeliest_temperature(9 * logits, labels, (0.5, 4)) == 4


def test_the_temperature_ignores_classes_that_cannot_be_predicted():
    assert likeliest_temperature(np.array([[0, -np.inf]]), np.array([1]), (0.5, 4)) == 1


def test_quality_is_the_mean_of_accuracy_and_iou():
    true, predicted = np.array([0, 0, 0, 1, 255]), np.array([0, 0, 1, 1, 2])
    assert quality(tally(true, predicted)) == pytest.approx((3 / 4 + (2 / 3 + 1 / 2) / 2) / 2)
