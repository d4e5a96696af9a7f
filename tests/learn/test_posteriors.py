import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from pixlabel.learn.coupling import couple
from pixlabel.learn.sigmoids import Sigmoids


def naive_coupling(pairwise, classes):
    """Wu, Lin and Weng's linear system, with the multiplier of Σp = 1."""
    r = np.zeros((classes, classes))
    r[np.triu_indices(classes, 1)] = pairwise
    r += np.triu(1 - r, 1).T
    q = np.diag((r**2).sum(axis=0)) - r * r.T
    system = np.block([[q, np.ones((classes, 1))], [np.ones((1, classes)), 0]])
    return np.linalg.solve(system, np.eye(classes + 1)[-1])[:-1]


@settings(max_examples=20)
@given(classes=st.integers(1, 21), samples=st.sampled_from([1, 64, 70]))
def test_coupling_agrees_with_the_linear_system(classes, samples):
    shape = samples, classes * (classes - 1) // 2
    pairwise = np.random.default_rng(0).uniform(1e-4, 1 - 1e-4, shape).astype(np.float32)
    expected = [naive_coupling(row, classes) for row in pairwise]
    np.testing.assert_allclose(couple(pairwise, classes), expected, rtol=1e-4)


def test_pairs_that_agree_exactly_give_back_their_probabilities():
    p = np.array([0.9, 0.09, 0.00999, 0.00001])
    first, second = np.triu_indices(4, 1)
    pairwise = (p[first] / (p[first] + p[second])).astype(np.float32)
    np.testing.assert_allclose(couple(pairwise[None], 4)[0], p, rtol=1e-2)


def test_extreme_decisions_give_finite_posteriors():
    decisions = np.random.default_rng(0).choice([-1e4, 0, 1e4], (200, 15)).astype(np.float32)
    assert np.isfinite(Sigmoids.usual(6).log_posteriors(decisions)).all()


@pytest.mark.skipif(
    "probability" not in SVC().get_params(), reason="scikit-learn dropped LIBSVM's posteriors"
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_posteriors_agree_with_libsvm_given_its_sigmoids():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 5
    points = rng.normal(size=(200, 5)) + 2 * np.eye(5)[labels]
    libsvm = SVC(probability=True, decision_function_shape="ovo", random_state=0).fit(points, labels)
    sigmoids = Sigmoids(5, -libsvm.probA_.astype(np.float32), -libsvm.probB_.astype(np.float32))
    ours = sigmoids.log_posteriors(libsvm.decision_function(points).astype(np.float32))
    np.testing.assert_allclose(np.exp(ours), libsvm.predict_proba(points), atol=5e-3)  # where LIBSVM stops


def test_a_sigmoid_agrees_with_weighted_logistic_regression():
    rng = np.random.default_rng(0)
    first, weights = rng.random(300) < 0.3, rng.uniform(0.5, 2, 300)
    decisions = (rng.normal(size=300) + first)[:, None]
    ours = Sigmoids.fit(decisions, np.stack([first, ~first], axis=1) * weights[:, None], (1e-6, 1e-6))
    expected = LogisticRegression(C=1e6, tol=1e-8).fit(decisions, first, weights)
    np.testing.assert_allclose(
        [ours.slopes, ours.intercepts], [*expected.coef_, expected.intercept_], atol=1e-3
    )


def test_pairs_without_examples_keep_the_usual_sigmoid_and_none_is_reversed():
    decisions = np.repeat([[-1.0] * 6, [1.0] * 6], 50, axis=0)
    sigmoids = Sigmoids.fit(decisions, np.repeat(np.eye(4)[:2], 50, axis=0), (1.0, 1.0))
    assert (sigmoids.slopes[-1], sigmoids.intercepts[-1]) == (Sigmoids.usual(2).slopes[0], 0)
    assert 0 < sigmoids.slopes[0] < 0.1
