import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlabel.core.grid import Window
from pixlabel.features.rootsift import RootSift


def noise(height, width):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def naive_rootsift(image, top, left, scale):
    """One patch, whose first bin is centred on the corner of pixel (top, left)."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    dx, dy = cv2.Sobel(grey, cv2.CV_64F, 1, 0), cv2.Sobel(grey, cv2.CV_64F, 0, 1)
    turns = (np.arctan2(dy, dx)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    votes = np.hypot(dx, dy)[..., None] * np.maximum(0, 1 - np.abs(turns))
    down, across = (
        np.maximum(0, 1 - np.abs((np.arange(length)[:, None] + 0.5 - start) / scale - np.arange(4)))
        for length, start in zip(grey.shape, (top, left), strict=True)
    )
    sift = np.einsum("yxo,yi,xj->ijo", votes, down, across).ravel()
    sift = np.minimum(sift, 0.2 * np.linalg.norm(sift))
    return np.sqrt(sift / max(sift.sum(), 1e-30))


@settings(max_examples=30)
@given(
    height=st.integers(1, 30),
    width=st.integers(1, 30),
    layout=st.sampled_from([(8, (8, 12, 16, 20)), (4, (4, 6)), (5, (3,)), (16, (2,)), (8, (16,))]),
)
def test_agrees_with_a_sum_over_pixels(height, width, layout):
    step, scales = layout
    image, pitch = noise(height, width), math.gcd(step, *scales)
    descriptors = RootSift(step, scales)(image)
    assert descriptors.shape == (math.ceil(height / step), math.ceil(width / step), len(scales), 128)
    for row, column, index in np.ndindex(descriptors.shape[:3]):
        first = (step - 3 * scales[index]) / 2 // pitch * pitch
        expected = naive_rootsift(image, row * step + first, column * step + first, scales[index])
        np.testing.assert_allclose(descriptors[row, column, index] ** 2, expected**2, atol=2e-4)


def test_a_flat_image_gives_zeros():
    assert not RootSift(8, (8, 12))(np.full((20, 30, 3), 90, np.uint8)).any()


@pytest.mark.parametrize("sift", [RootSift(8, (8, 12)), RootSift(4, (4,)), RootSift(4, (1,))])
def test_a_tile_with_its_margin_agrees_with_the_whole(sift):
    image, tile = noise(130, 140), Window(48, 56, 72, 80)
    outer = tile.grown(sift.margin, image.shape, sift.stride)
    tiled = sift(image[outer.slices()])[tile.within(outer).slices(sift.stride)]
    np.testing.assert_allclose(tiled, sift(image)[tile.slices(sift.stride)], atol=1e-5)
