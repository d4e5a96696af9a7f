import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from pixlabel.features.depth_filters import DEPTH_FILTER_COUNT, depth_filters, depth_weights
from pixlabel.features.gaussian import blurred
from pixlabel.features.shape_filters import FILTER_COUNT, MARGIN, SQUARES, derivatives, shape_filters

BAND = np.random.default_rng(0).normal(size=(150, 170)).astype(np.float32)


def filters(band):
    planes = np.full((FILTER_COUNT, *band.shape), np.nan, np.float32)
    shape_filters(np.ascontiguousarray(band), planes)
    assert np.isfinite(planes).all()
    return planes


@given(st.integers(1, 150), st.integers(1, 170), st.sampled_from([0.7, 2.8, 11.0]))
@settings(max_examples=40)
def test_smoothing_equals_scipys(height, width, sigma):
    expected = ndimage.gaussian_filter(BAND[:height, :width], sigma, radius=int(3 * sigma + 1))
    np.testing.assert_allclose(blurred(BAND[:height, :width], sigma), expected, atol=1e-5)


def test_derivatives_equal_finite_differences_and_eigenvalues():
    def filtered(weights):
        return ndimage.correlate(BAND.astype(float), np.atleast_2d(weights), mode="nearest")

    slope, curve = np.array([[-0.5, 0, 0.5]]), np.array([[1, -2, 1]])
    skew = filtered(slope.T @ slope)
    hessians = np.array([[filtered(curve), skew], [skew, filtered(curve.T)]]).transpose(2, 3, 0, 1)
    lower, upper = np.moveaxis(2 * np.linalg.eigvalsh(hessians), 2, 0)
    expected = np.hypot(filtered(slope), filtered(slope.T)), upper, lower
    np.testing.assert_allclose(derivatives(BAND, np.empty((3, *BAND.shape), np.float32)), expected, atol=1e-4)


def test_top_hats_equal_scipys():
    planes, smooth = filters(BAND)[-3 * len(SQUARES) :].reshape(-1, 3, *BAND.shape), blurred(BAND, 1.0)
    for side, (bright, dark, _) in zip(SQUARES, planes, strict=True):
        np.testing.assert_allclose(bright**2, ndimage.white_tophat(smooth, side, mode="nearest"), atol=1e-5)
        np.testing.assert_allclose(dark**2, ndimage.black_tophat(smooth, side, mode="nearest"), atol=1e-5)


@pytest.mark.parametrize("change", [np.rot90, np.fliplr])
def test_filters_turn_with_the_image(change):
    np.testing.assert_allclose(filters(change(BAND)), [change(plane) for plane in filters(BAND)], atol=2e-3)


def test_no_filter_looks_beyond_the_margin():
    whole, part = filters(BAND), filters(BAND[:, 40:])
    np.testing.assert_allclose(part[:, :, MARGIN:], whole[:, :, 40 + MARGIN :], atol=1e-3)


@pytest.mark.parametrize("aspect", [0.5, 1, 6])
def test_filters_across_slices_are_gaussians_of_one_real_size(aspect):
    weights = depth_weights(aspect)
    slices = np.random.default_rng(0).normal(size=(weights.shape[2], 40, 44)).astype(np.float32)
    planes = np.array(list(depth_filters(slices, weights)))
    expected = ndimage.gaussian_filter(slices, (max(2.4 / aspect, 1), 2.4, 2.4))[len(slices) // 2]
    np.testing.assert_allclose(planes[8], expected, atol=0.004)
    np.testing.assert_allclose(list(depth_filters(slices[::-1], weights)), planes, atol=1e-5)
    level = np.array(list(depth_filters(slices[[0] * len(slices)], weights)))
    assert len(planes) == DEPTH_FILTER_COUNT and np.abs(level[5:8]).max() < 1e-5
