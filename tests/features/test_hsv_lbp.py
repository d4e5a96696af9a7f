import colorsys

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pixlabel.features.hsv_lbp import HsvLbp, local_binary_patterns, mirrored

PAPER = HsvLbp(18, 3, 3)
SIDES = st.tuples(st.integers(1, 7), st.integers(1, 7))


def test_a_pattern_worked_by_hand():
    grey = np.array([[9, 1, 5], [7, 5, 2], [0, 6, 4]], np.uint8)
    assert local_binary_patterns(grey)[1, 1] == 1 + 4 + 32 + 128


@settings(max_examples=30)
@given(arrays(np.uint8, SIDES, elements=st.integers(0, 3)))
def test_patterns_agree_with_equation_1(grey):
    padded = np.pad(grey, 1, "reflect")
    for y, x in np.ndindex(grey.shape):
        ring = padded[y : y + 3, x : x + 3].ravel()[[0, 1, 2, 5, 8, 7, 6, 3]]
        assert local_binary_patterns(grey)[y, x] == sum(2**n for n in range(8) if ring[n] >= grey[y, x])


def test_the_middle_of_each_of_the_162_colours_gets_its_own_bin():
    colours = [
        colorsys.hsv_to_rgb(hue / 18, ((saturation + 0.8) / 3) ** 2, (value + 0.9) / 3)
        for hue, saturation, value in np.ndindex(18, 3, 3)
    ]
    codes = PAPER(np.rint(255 * np.array([colours])).astype(np.uint8))
    assert codes.dtype == np.uint16
    assert (codes[0] // 256).tolist() == list(range(162))


def test_reds_on_both_sides_of_hue_zero_share_a_bin():
    first, second = PAPER.colour_bins(np.array([[[255, 20, 0], [255, 0, 20]]], np.uint8))[0]
    assert first == second


def test_mirrored_codes_are_those_of_the_mirrored_image():
    image = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    np.testing.assert_array_equal(mirrored(PAPER(image)), PAPER(image[:, ::-1].copy())[:, ::-1])
