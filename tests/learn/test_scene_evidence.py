import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from pixlabel.core.grid import VOID
from pixlabel.learn.fusion import fusion_weights
from pixlabel.learn.network import softmax
from pixlabel.learn.position import COLUMNS, ROWS, layout, position_evidence
from pixlabel.learn.presence import PENALTY, Presence, ridge


def test_leaving_one_out_matches_refitting():
    rng = np.random.default_rng(0)
    vectors, targets = rng.standard_normal((12, 20)), rng.standard_normal((12, 3))
    expected = cross_val_predict(KernelRidge(alpha=PENALTY), vectors, targets, cv=LeaveOneOut())
    np.testing.assert_allclose(ridge(vectors @ vectors.T, targets)[1], expected, atol=1e-8)


def scenes(signal):
    """Class 0 is in every image. Classes 1 and 2 show in the vectors as strongly as `signal`."""
    rng = np.random.default_rng(0)
    present = rng.random((300, 3)) < (1, 0.5, 0.2)
    vectors = (rng.standard_normal((300, 500)) + signal * present @ rng.standard_normal((3, 500))) / 25
    vectors = (vectors - vectors.mean(axis=0)).astype(np.float32)
    return Presence.fit(vectors[:200], present[:200]).evidence(vectors[200:]), present[200:]


def test_presence_tells_the_classes_that_come_and_go():
    evidence, present = scenes(signal=0.5)
    np.testing.assert_array_equal(evidence[:, 1:] > 0, present[:, 1:])
    assert abs(evidence[:, 0]).max() < 0.02


def test_presence_is_silent_when_the_vectors_are_noise():
    assert abs(scenes(signal=0)[0]).mean() < 0.1


@settings(max_examples=20)
@given(height=st.integers(1, 50), width=st.integers(1, 50))
def test_a_layout_counts_each_labelled_pixel_once(height, width):
    labels = np.random.default_rng(height).choice(np.uint8([0, 2, VOID]), (height, width))
    assert layout(labels, 3).sum(axis=(0, 1)).tolist() == [(labels == c).sum() for c in range(3)]


def test_position_finds_the_sky():
    labels = np.ones((64, 32), np.uint8)
    labels[:20] = 0
    evidence = position_evidence(np.array([layout(labels, 3)] * 20))
    assert (evidence[0, :, 0] > 1).all()
    assert (evidence[-1, :, 0] < -2).all()
    assert not evidence[..., 2].any()


def test_position_is_flat_for_scattered_classes():
    layouts = np.random.default_rng(0).poisson(0.1, (12, ROWS, COLUMNS, 4)).astype(np.float32)
    assert abs(position_evidence(layouts)).max() < 0.1


def test_fusion_recovers_true_weights_and_keeps_them_from_below_zero():
    rng = np.random.default_rng(0)
    scores, evidence = rng.standard_normal((20_000, 4)), rng.standard_normal((20_000, 4, 3))
    chances = softmax(2 * (scores + evidence @ [0.7, 0, -0.3]))
    labels = (chances.cumsum(axis=1) < rng.random((20_000, 1))).sum(axis=1)
    weights = fusion_weights(scores, evidence, labels, usual=np.ones(3), pull=1e-4)
    np.testing.assert_allclose(weights, [0.7, 0, 0], atol=0.04)
