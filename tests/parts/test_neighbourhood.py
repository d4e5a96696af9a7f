import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlabel.config.methods.neighbourhood import NeighbourhoodSettings
from pixlabel.core.grid import Scores, Window
from pixlabel.parts.consistency.neighbourhood import Neighbourhood


def smoothed(values, stride):
    window = Window(0, 0, values.shape[0] * stride, values.shape[1] * stride)
    scores = Scores(values.astype(np.float32), stride, np.arange(values.shape[2]), window)
    return Neighbourhood.fit([], NeighbourhoodSettings())(scores, None).values


@settings(max_examples=40)
@given(st.integers(1, 18), st.integers(1, 18), st.sampled_from([(5, 1), (14, 1), (2, 3), (1, 7)]))
def test_agrees_with_equation_8(rows, columns, stride_and_radius):
    stride, radius = stride_and_radius
    posteriors = np.random.default_rng(0).dirichlet([1] * 3, (rows, columns))
    found = np.exp(smoothed(np.log(posteriors), stride))
    for y, x in np.ndindex(rows, columns):
        around = posteriors[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        np.testing.assert_allclose(found[y, x], around.prod(axis=(0, 1)) ** (3 / around.size), rtol=1e-4)


def test_an_impossible_class_stays_impossible():
    values = np.broadcast_to([-1.0, -np.inf, -2.0], (4, 5, 3))
    np.testing.assert_allclose(smoothed(values, 5), values, rtol=1e-6)
