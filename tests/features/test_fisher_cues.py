import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from pixlabel.core.grid import Window, cells
from pixlabel.features.band_energy import BandEnergy
from pixlabel.features.cielab import cielab
from pixlabel.features.colour_patches import ColourPatches
from pixlabel.features.hsv_lbp import HsvLbp
from pixlabel.features.hsv_lbp_histograms import HsvLbpHistograms
from pixlabel.features.rootsift import RootSift
from pixlabel.features.symmetric_sift import SymmetricSift

CUES = [BandEnergy(), ColourPatches(6, (1, 2, 4)), SymmetricSift(6, (2, 4, 8)), HsvLbpHistograms(18, 3, 3)]


def noise(height, width):
    return np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)


@pytest.mark.parametrize("cue", CUES, ids=repr)
@settings(max_examples=15)
@given(height=st.integers(1, 30), width=st.integers(1, 30), flat=st.booleans())
def test_any_image_has_a_finite_descriptor_for_each_cell(cue, height, width, flat):
    values = cue(noise(height, width) * (not flat))
    assert values.shape[:2] == (cells(height, cue.stride), cells(width, cue.stride))
    assert values.dtype == np.float32
    assert np.isfinite(values).all()


@pytest.mark.parametrize("cue", CUES, ids=repr)
def test_the_margin_covers_all_that_affects_a_cell(cue):
    image, window = noise(177, 190), Window(60, 60, 120, 120)
    padded = window.grown(cue.margin, image.shape, cue.stride)
    tile = cue(image[padded.slices()].copy())[window.within(padded).slices(cue.stride)]
    np.testing.assert_allclose(tile, cue(image)[window.slices(cue.stride)], atol=1e-4)


@pytest.mark.parametrize("cue", [BandEnergy(), ColourPatches(3, (1, 3)), SymmetricSift(6, (2, 6))], ids=repr)
def test_a_mirrored_image_has_the_same_descriptors(cue):
    image = noise(36, 48)
    np.testing.assert_allclose(cue(image[:, ::-1].copy())[:, ::-1], cue(image), atol=0.01)


def test_symmetric_sift_only_reorders_rootsift():
    image = noise(30, 40)
    symmetric, plain = SymmetricSift(6, (4,))(image), RootSift(6, (4,))(image)
    np.testing.assert_array_equal(np.sort(symmetric), np.sort(plain))
    assert 0.2 < (symmetric == plain).all(axis=-1).mean() < 0.8


def test_a_colour_patch_matches_its_formula():
    image = noise(40, 40)
    samples = ndimage.uniform_filter(cielab(image) * [[[1]], [[2]], [[2]]], (1, 3, 3))
    patch = samples[:, 15:28:3, 9:22:3]  # around pixel (21, 15)
    patch -= patch.mean(axis=(1, 2), keepdims=True)
    patch /= np.sqrt(np.square(patch).sum() + 30)
    expected = patch if (patch[0] @ np.arange(5)).sum() > 0 else patch[..., ::-1]
    np.testing.assert_allclose(ColourPatches(6, (1, 3))(image)[3, 2, 1], expected.ravel(), atol=1e-5)


def test_the_finest_band_matches_its_formula():
    image = noise(24, 32)
    lab = cielab(image).astype(float)
    smooth = ndimage.gaussian_filter(lab, 0.7, radius=3, mode="mirror", axes=(1, 2))
    light, a, b = lab - smooth
    dy, dx = (ndimage.correlate1d(smooth[0], [-1, 0, 1], axis, mode="nearest") for axis in (0, 1))

    def mean(values):
        return ndimage.gaussian_filter(
            values.reshape(6, 4, 8, 4).mean(axis=(1, 3)), 0.65, radius=1, mode="mirror"
        )

    def size(values):
        return mean(np.abs(values)) + 0.1

    expected = [
        *(np.log(size(values)) for values in (light, a, b, dx, dy, (abs(dx + dy) + abs(dx - dy)) / 2)),
        *(mean(light * chroma) / np.sqrt(size(light**2) * size(chroma**2)) for chroma in (a, b)),
        mean(light * abs(light)) / size(light**2),
        mean(dy) / size(dy),
    ]
    np.testing.assert_allclose(BandEnergy()(image)[..., 3:13], np.dstack(expected), atol=1e-4)


def test_histograms_count_the_pixels_around_a_region():
    image = noise(30, 30)
    colours, patterns = np.divmod(HsvLbp(18, 3, 3)(image)[5:20, 10:25].ravel(), 256)
    counts = np.concatenate([np.bincount(colours, minlength=162), np.bincount(patterns, minlength=256)])
    np.testing.assert_allclose(HsvLbpHistograms(18, 3, 3)(image)[2, 3], np.sqrt(counts), rtol=1e-6)
