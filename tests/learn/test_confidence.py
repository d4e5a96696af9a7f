import numpy as np
import pytest

from pixlabel.learn.confidence import Confidence, expected_tally
from pixlabel.learn.network import softmax
from pixlabel.learn.quality import mean_iou, tally
from pixlabel.learn.temperature import honest_temperature


def drawn(spread):
    rng = np.random.default_rng(0)
    logits = rng.normal([0, 1, -1], spread, (100_000, 3))
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


@pytest.mark.parametrize("temperature", [0.7, 1, 5])
def test_the_temperature_undoes_a_sharpening(temperature):
    logits, labels = drawn(2)
    assert honest_temperature(logits * temperature, labels) == pytest.approx(temperature, rel=0.03)


@pytest.mark.parametrize("spread", [1, 5])
def test_the_expected_error_is_the_real_one_where_probabilities_are_true(spread):
    logits, labels = drawn(spread)
    error = 1 - mean_iou(tally(labels, logits.argmax(axis=1)))
    assert Confidence().expected_error(expected_tally(softmax(logits))) == pytest.approx(error, abs=0.005)


def test_finding_nothing_is_a_risk_only_for_a_class_that_is_always_there():
    nothing = expected_tally(np.tile([0.999, 0.001], (1000, 1)))
    assert Confidence(1, (1, 0.2)).expected_error(nothing) < 0.01
    assert Confidence(1, (1, 1)).expected_error(nothing) > 0.5
