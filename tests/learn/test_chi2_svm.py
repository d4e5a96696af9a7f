import numpy as np
import pytest
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.svm import SVC

from pixlabel.learn.chi2_svm import Chi2Svm, chi2_distances

SETTINGS = {"cost": 20.0, "gamma": None, "folds": 5, "seed": 0}
TOPICS = np.random.default_rng(0).dirichlet([0.5] * 30, 4)


def histograms_of(shares, seed=0, words=60):
    return (np.random.default_rng(seed).multinomial(words, shares @ TOPICS) / words).astype(np.float32)


@pytest.mark.parametrize("cost", [1.0, 20.0])
def test_kernel_and_decisions_agree_with_libsvm(cost):
    labels = np.repeat(range(4), [30, 12, 21, 7])
    training, new = (histograms_of(np.eye(4)[labels], seed, words=8) for seed in (0, 1))
    ours = Chi2Svm.fit(training, np.eye(4)[labels], **SETTINGS | {"cost": cost, "gamma": 0.7})
    libsvm = SVC(C=cost, kernel="precomputed", decision_function_shape="ovo", tol=1e-6)
    libsvm.fit(chi2_kernel(training, gamma=0.7), labels)

    similarities = np.exp(-0.7 * chi2_distances(new, training))
    np.testing.assert_allclose(similarities, chi2_kernel(new, training, gamma=0.7), rtol=1e-5)
    expected = libsvm.decision_function(similarities)
    np.testing.assert_allclose(similarities @ ours.coefficients + ours.biases, expected, atol=5e-3)


def test_both_classes_of_a_new_image_come_first():
    pairs = np.array([[0, 1], [0, 2], [1, 3], [2, 3]] * 10)
    shares = np.eye(4)[pairs].mean(axis=1)
    svm = Chi2Svm.fit(histograms_of(shares), shares, **SETTINGS)
    likeliest = svm.log_posteriors(histograms_of(shares[:4], seed=1, words=500)).argsort(axis=1)[:, 2:]
    np.testing.assert_array_equal(np.sort(likeliest), pairs[:4])


def test_posteriors_are_flat_where_every_image_holds_every_class():
    shares = np.random.default_rng(0).dirichlet([2] * 4, 100)
    svm = Chi2Svm.fit(histograms_of(shares), shares, **SETTINGS)
    np.testing.assert_allclose(np.exp(svm.log_posteriors(histograms_of(shares, seed=1))), 0.25, atol=0.05)
