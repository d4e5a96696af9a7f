import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from pixlabel.core.grid import Scores, Window
from pixlabel.core.lanes import padded
from pixlabel.core.products import multiply
from pixlabel.learn.network import Network
from pixlabel.learn.score_rows import RUN, fill_rows, rows_for, soften
from pixlabel.parts.classifiers.filter_network import FilterNetwork
from pixlabel.parts.contenders import contenders

seeded = settings(max_examples=40)


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@given(st.integers(1, 20), st.integers(0, 20), st.integers(1, 40), st.sampled_from([0, -np.inf]))
@seeded
def test_a_product_equals_numpys_also_in_place(rows, inner, columns, floor):
    left, right, start = (
        normal(rows, inner + 2),
        padded(normal(inner, columns)),
        padded(normal(rows, columns)),
    )
    product, out = left[:, :inner] @ right, np.empty_like(start)
    multiply(left, right, start[:1], np.float32(floor), out)
    np.testing.assert_allclose(out, np.maximum(start[0] + product, floor), atol=1e-4)
    expected = np.maximum(start + product, floor)
    multiply(left, right, start, np.float32(floor), start)
    np.testing.assert_allclose(start, expected, atol=1e-4)


@given(st.integers(1, 100), st.integers(1, 40))
@seeded
def test_the_softmax_of_rows_equals_scipys(pixels, classes):
    scores = 8 * normal(pixels, classes)
    for first in range(0, pixels, RUN):
        rows = fill_rows(scores, first, rows_for(classes))
        soften(rows, np.empty(RUN, np.float32))
        np.testing.assert_allclose(rows[:, :classes], softmax(scores[first:][:RUN], axis=1), atol=1e-5)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 40))
@seeded
def test_contenders_come_close_to_the_best_somewhere(rows, columns, classes):
    values = normal(rows, columns, classes) + 3 * normal(classes)
    values[..., 3::5] = -np.inf
    kept = (values - values.max(axis=2, keepdims=True)).max(axis=(0, 1)) > -2
    found = contenders(Scores(values, 1, 2 * np.arange(classes), Window(0, 0, rows, columns)), 2)
    np.testing.assert_array_equal(found.classes, 2 * np.flatnonzero(kept))
    np.testing.assert_array_equal(found.values, values[..., kept])


@given(st.integers(1, 3), st.integers(1, 150), st.integers(1, 9))
@seeded
def test_the_network_of_quick_on_planes_equals_that_on_pixels(height, width, classes):
    network = Network((normal(7, 25), normal(25, classes)), (normal(25), normal(classes)), normal(7, classes))
    planes = normal(7, height + 2, width + 2)[:, 1:-1, 1:-1]
    expected = network(planes.reshape(7, -1).T).reshape(height, width, classes)
    np.testing.assert_allclose(FilterNetwork(None, network, False).of_features(planes), expected, atol=1e-3)
