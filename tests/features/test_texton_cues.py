import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage.color import rgb2lab
from skimage.feature import graycomatrix, graycoprops

from pixlabel.features.cielab import cielab
from pixlabel.features.filterbank import FilterBank
from pixlabel.features.glcm import Glcm
from pixlabel.features.hog import Hog

CUES = FilterBank(1.0), Hog(9, 6, 3, 1e-4), Glcm(8, 3, 1)
quick = settings(max_examples=12)


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)


def test_cielab_agrees_with_scikit_image():
    image = noise(60, 60)
    np.testing.assert_allclose(cielab(image).transpose(1, 2, 0), rgb2lab(image), atol=0.15)


def test_grey_has_no_colour_at_all():
    grey = np.arange(256, dtype=np.uint8).repeat(3).reshape(16, 16, 3)
    assert not cielab(grey)[1:].any()


@pytest.mark.parametrize(("shape", "scale"), [((40, 55), 1.0), ((7, 2), 1.0), ((30, 30), 2.0)])
def test_filter_bank_agrees_with_scipy(shape, scale):
    image = noise(*shape)
    lab = cielab(image).astype(float)

    def gaussian(channel, sigma, order=0):
        return ndimage.gaussian_filter(lab[channel], sigma * scale, order, mode="mirror", truncate=3)

    def laplacian(sigma):
        # SciPy's truncated filter answers to a flat image. Ours takes that share of the Gaussian away.
        flat = ndimage.gaussian_laplace(np.ones((1, 1)), sigma * scale, truncate=3)
        return gaussian(0, sigma, (0, 2)) + gaussian(0, sigma, (2, 0)) - flat * gaussian(0, sigma)

    expected = [gaussian(channel, sigma) for sigma in (1, 2, 4) for channel in range(3)]
    expected += [gaussian(0, sigma, order) for sigma in (2, 4) for order in ((0, 1), (1, 0))]
    expected += [laplacian(sigma) for sigma in (1, 2, 4, 8)]
    np.testing.assert_allclose(FilterBank(scale)(image), np.dstack(expected), atol=1e-3)


@quick
@given(bins=st.integers(2, 12), cell=st.integers(1, 6), block=st.integers(1, 3), side=st.integers(3, 12))
def test_hog_agrees_with_voting_pixel_by_pixel(bins, cell, block, side):
    image, y, x = noise(side, side + 3), side // 2, 1
    lightness = np.pad(cielab(image)[0].astype(float), 20, "reflect")
    expected = np.zeros((block, block, bins))
    for i, j in np.ndindex(block * cell, block * cell):
        row, column = 20 + y + i - block * cell // 2, 20 + x + j - block * cell // 2
        dx = lightness[row, column + 1] - lightness[row, column - 1]
        dy = lightness[row + 1, column] - lightness[row - 1, column]
        lower, share = divmod(np.arctan2(dy, dx) / np.pi * bins - 0.5, 1)
        expected[i // cell, j // cell, int(lower) % bins] += np.hypot(dx, dy) * (1 - share)
        expected[i // cell, j // cell, int(lower + 1) % bins] += np.hypot(dx, dy) * share
    expected /= np.sqrt((expected**2).sum() + 3.0**2)
    np.testing.assert_allclose(Hog(bins, cell, block, 3.0)(image)[y, x], expected.ravel(), atol=2e-3)


@quick
@given(levels=st.sampled_from([2, 8, 32]), radius=st.integers(2, 4), distance=st.integers(1, 4))
def test_glcm_agrees_with_scikit_image(levels, radius, distance):
    image = noise(5, 9)
    grey = np.pad(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) // (256 // levels), radius, "reflect")
    described = Glcm(levels, radius, distance)(image)
    for y, x in np.ndindex(5, 9):
        window = grey[y : y + 2 * radius + 1, x : x + 2 * radius + 1]
        matrix = graycomatrix(window, [distance], [0, np.pi / 2], levels, symmetric=True).sum(
            3, keepdims=True
        )
        expected = [
            graycoprops(matrix, name).item() for name in ("ASM", "contrast", "homogeneity", "entropy")
        ]
        np.testing.assert_allclose(described[y, x], expected, atol=1e-4)


@pytest.mark.parametrize(("cue", "length"), list(zip(CUES, (17, 81, 4), strict=True)))
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (20, 3)])
def test_a_flat_image_of_any_size_is_described_the_same_everywhere(cue, length, shape):
    described = cue(np.full((*shape, 3), 90, np.uint8))
    assert described.shape == (*shape, length)
    assert described.dtype == np.float32
    assert np.ptp(described, axis=(0, 1)).max() < 1e-4


@pytest.mark.parametrize("cue", CUES)
def test_pixels_beyond_the_margin_do_not_matter(cue):
    image, m = noise(70, 70), cue.margin
    tile = cue(image[30 - m : 40 + m, 30 - m : 40 + m])
    np.testing.assert_allclose(tile[m:-m, m:-m], cue(image)[30:40, 30:40], atol=1e-5)
