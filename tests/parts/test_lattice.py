import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlabel.core.lanes import LANES
from pixlabel.parts.consistency.lattice import (
    CORNERS,
    KEY_STEPS,
    Lattice,
    blur,
    elevation,
    enclosing_simplices,
    read_back,
    splat,
)


def mean(lattice, plane):
    values, points = (
        np.zeros((count, LANES), np.float32) for count in (plane.size, lattice.neighbours.shape[1])
    )
    values[:, 0], values[:, 1] = plane.ravel(), 1
    splat(lattice, 0, values, points)
    read_back(lattice, 0, blur(lattice, points), values)
    return (values[:, 0] / values[:, 1]).reshape(plane.shape)


@pytest.mark.parametrize(("position_sigma", "colour_sigma"), [(4, 20), (10, 10)])
def test_is_close_to_the_exact_gaussian_mean(position_sigma, colour_sigma):
    rng = np.random.default_rng(0)
    rows, columns = np.indices((30, 40))
    image = (
        np.dstack([3 * rows, 80 * (columns > 17), 2 * columns]) + rng.integers(20, size=(30, 40, 3))
    ).astype(np.uint8)
    plane = ((rows // 10 + columns // 12) % 2).astype(np.float32)
    features = np.dstack([rows / position_sigma, columns / position_sigma, image / colour_sigma]).reshape(
        -1, 5
    )
    kernel = np.exp(-((features[:, None] - features) ** 2).sum(axis=2) / 2)
    exact = (kernel @ plane.ravel() / kernel.sum(axis=1)).reshape(plane.shape)
    found = mean(Lattice.of(image, 0, 0, position_sigma, colour_sigma), plane)
    assert np.abs(found - exact).mean() < 0.025 < 0.2 * np.abs(plane - exact).mean()


@given(st.integers(0, 2**32), st.integers(0, 50_000), st.floats(0.5, 100))
@settings(max_examples=30)
def test_each_pixel_lies_inside_its_simplex(seed, offset, sigma):
    image = np.random.default_rng(seed).integers(256, size=(5, 7, 3), dtype=np.uint8)
    keys, weights = enclosing_simplices(image, offset, 2 * offset, elevation() / sigma)
    assert weights.min() >= -1e-6
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-5)
    # Once round a simplex is one step in each direction.
    assert (np.sort(np.roll(keys, -1, axis=1) - keys, axis=1) == np.sort(KEY_STEPS)).all()


def test_nothing_crosses_a_strong_edge():
    image = np.zeros((20, 20, 3), np.uint8)
    image[:, 10:] = 200
    plane = (image[..., 0] > 0).astype(np.float32)
    np.testing.assert_allclose(mean(Lattice.of(image, 0, 0, 30, 10), plane), plane, atol=1e-6)


def test_the_table_grows_until_every_pixel_has_points_of_its_own():
    image = np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8)
    assert len(np.unique(Lattice.of(image, 0, 0, 0.1, 0.1).corners)) == 40 * 40 * CORNERS
