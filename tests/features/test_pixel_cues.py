import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlabel.core.bilinear import add_interpolated, interpolate_run, neighbours
from pixlabel.core.grid import Window
from pixlabel.features.pixel_cues import CUE_COUNT, PER_SCALE, PixelCues, describe_scale

IMAGE = np.random.default_rng(0).integers(256, size=(29, 27, 3), dtype=np.uint8).repeat(9, 0).repeat(9, 1)
seeded = settings(max_examples=25)


def cues_over(image, window, computed_for=None):
    rows, columns = np.mgrid[window.slices()].reshape(2, -1)
    return PixelCues.of(image, computed_for or window).at(rows, columns)


@given(st.integers(1, 5), st.integers(1, 5), st.integers(1, 14))
@seeded
def test_interpolation_equals_opencv(rows, columns, stride):
    grid = np.random.default_rng(0).random((rows, columns, 3), np.float32)
    expected = cv2.resize(grid, None, fx=stride, fy=stride)
    out = np.ones((rows * columns * stride**2, 5), np.float32)
    add_interpolated(out, 1, grid, stride, *np.indices(expected.shape[:2]).reshape(2, -1))
    np.testing.assert_allclose(out, 1 + np.pad(expected.reshape(-1, 3), [(0, 0), (1, 1)]), atol=1e-5)


@given(st.integers(1, 5), st.integers(1, 5), st.integers(1, 14))
@seeded
def test_interpolating_a_run_equals_opencv(rows, columns, stride):
    grid = np.random.default_rng(0).random((rows, columns, 32), np.float32)
    expected = cv2.resize(grid, None, fx=stride, fy=stride)[:, stride // 2 :]
    for row, wanted in enumerate(expected):
        out = np.empty(wanted.shape, np.float32)
        interpolate_run(grid, stride, row, *neighbours(stride // 2, len(out), stride, columns), out)
        np.testing.assert_allclose(out, wanted, atol=0.005)


def test_derivatives_of_a_quadratic_surface():
    y, x = np.mgrid[-2:3, -2:3]
    smooth = np.dstack([3 * x * x - y * y + 2 * x * y + 3 * x, 4 * y, 0 * x, 0 * x]).astype(np.float32)
    cues = np.empty((5, 5, PER_SCALE), np.float32)
    describe_scale(smooth, cues, 0)
    smaller, larger = np.linalg.eigvalsh([[6, 2], [2, -2]])
    found = cues[2, 2, 4:]
    np.testing.assert_allclose(found * abs(found), [np.hypot(6, 8), larger, smaller, 8], rtol=1e-5)


@given(st.integers(0, 240), st.integers(0, 220), st.integers(1, 20))
@seeded
def test_cues_do_not_depend_on_the_window(top, left, side):
    window = Window(top, left, top + side, left + side)
    expected = cues_over(IMAGE, window, computed_for=Window.whole(IMAGE.shape))
    # A root magnifies rounding near zero.
    np.testing.assert_allclose(cues_over(IMAGE, window), expected, atol=0.01)


@given(st.integers(1, 20), st.integers(1, 20))
@seeded
def test_a_flat_image_of_any_size_has_colour_and_nothing_else(height, width):
    cues = cues_over(np.full((height, width, 3), 255, np.uint8), Window(0, 0, height, width))
    assert cues.shape == (height * width, CUE_COUNT)
    scales = cues.reshape(len(cues), -1, PER_SCALE)
    assert np.abs(scales[..., :3] - [255, 128, 128]).max() < 0.01
    assert np.abs(scales[..., 4:]).max() < 0.02
