import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

from pixlabel.core.threads import using_threads
from pixlabel.learn.intersection_svm import IntersectionSvm


def drawn_bags(rng, sizes, votes, bins):
    return [rng.choice(bins, (size, votes), p=rng.dirichlet([8] * bins)).astype(np.uint16) for size in sizes]


def intersections(first, second):
    x, y = (np.array([np.bincount(bag, minlength=40) for bag in bags]) for bags in (first, second))
    return np.minimum(x[:, None], y).sum(axis=2)


@settings(max_examples=15)
@given(seed=st.integers(0, 99), votes=st.sampled_from([9, 25, 50]), cost=st.sampled_from([0.03, 0.3]))
def test_decisions_agree_with_libsvm(seed, votes, cost):
    rng = np.random.default_rng(seed)
    sizes, weights = [60, 25, 40, 9], np.array([0.7, 1.3, 1.0, 3.1])
    bags = drawn_bags(rng, sizes, votes, bins=20)
    training, labels = np.concatenate(bags), np.repeat(range(4), sizes)
    # These hold bins that training never saw, and counts beyond its largest.
    new = np.concatenate(drawn_bags(rng, [20], votes, bins=40) + drawn_bags(rng, [20], votes, bins=3))

    libsvm = SVC(C=cost, kernel="precomputed", class_weight=dict(enumerate(weights)), tol=1e-6)
    libsvm.set_params(decision_function_shape="ovo").fit(intersections(training, training), labels)
    ours = IntersectionSvm.fit(bags, cost * weights, epochs=5000, seed=0)
    expected = libsvm.decision_function(intersections(new, training))
    np.testing.assert_allclose(ours.decisions(new), expected, atol=3e-3)


def test_threads_change_nothing():
    bags = drawn_bags(np.random.default_rng(0), [50, 30, 40], votes=25, bins=20)
    alone = IntersectionSvm.fit(bags, np.full(3, 0.1), epochs=1, seed=0)
    with using_threads(3):
        together = IntersectionSvm.fit(bags, np.full(3, 0.1), epochs=1, seed=0)
    np.testing.assert_array_equal(alone.decisions(bags[0]), together.decisions(bags[0]))
