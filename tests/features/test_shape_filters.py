import numpy as np
import pytest
from scipy import ndimage

from pixlabel.features.depth_filters import DEPTH_FILTER_COUNT, depth_filters, depth_weights
from pixlabel.features.shape_filters import (
    FILTER_COUNT,
    MARGIN,
    SQUARES,
    _morphology,
    derivatives,
    shape_filters,
)

BAND = np.random.default_rng(0).normal(size=(150, 170)).astype(np.float32)


def test_derivatives_equal_finite_differences_and_eigenvalues():
    def filtered(weights):
        return ndimage.correlate(BAND.astype(float), np.atleast_2d(weights), mode="nearest")

    slope, curve = np.array([[-0.5, 0, 0.5]]), np.array([[1, -2, 1]])
    skew = filtered(slope.T @ slope)
    hessians = np.array([[filtered(curve), skew], [skew, filtered(curve.T)]]).transpose(2, 3, 0, 1)
    lower, upper = np.moveaxis(2 * np.linalg.eigvalsh(hessians), 2, 0)
    expected = np.hypot(filtered(slope), filtered(slope.T)), upper, lower
    np.testing.assert_allclose(derivatives(BAND), expected, atol=1e-4)


def test_top_hats_equal_scipys():
    planes = np.reshape(list(_morphology(BAND)), (len(SQUARES), 3, *BAND.shape))
    for side, (bright, dark, _) in zip(SQUARES, planes, strict=True):
        np.testing.assert_allclose(bright**2, ndimage.white_tophat(BAND, side, mode="nearest"), atol=1e-5)
        np.testing.assert_allclose(dark**2, ndimage.black_tophat(BAND, side, mode="nearest"), atol=1e-5)


@pytest.mark.parametrize("change", [np.rot90, np.fliplr])
def test_filters_turn_with_the_image(change):
    turned = list(shape_filters(np.ascontiguousarray(change(BAND))))
    assert len(turned) == FILTER_COUNT
    np.testing.assert_allclose(turned, [change(plane) for plane in shape_filters(BAND)], atol=2e-3)


def test_no_filter_looks_beyond_the_margin():
    whole, part = np.array(list(shape_filters(BAND))), np.array(list(shape_filters(BAND[:, 40:].copy())))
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
