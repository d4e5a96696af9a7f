"""Few and small images of a task that anyone could do."""

import logging

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import pixlabel


def discs(rng, shape):
    rows, columns = np.indices(shape)
    mask = np.zeros(shape, np.uint8)
    for row, column in rng.uniform(8, np.subtract(shape, 8), (rng.integers(3, 7), 2)):
        mask[np.hypot(rows - row, columns - column) < 9] = 1
    return (60 + 110 * mask + rng.normal(0, 12, shape)).clip(0, 255).astype(np.uint8), mask


def overlap(method, count, shape, seed, **keys):
    rng = np.random.default_rng(seed)
    images, masks = zip(*(discs(rng, shape) for _ in range(count + 3)), strict=True)
    model = pixlabel.train(images[3:], masks[3:], method, threads=1, **keys)
    found, true = np.array([model.label(image) for image in images[:3]]), np.array(masks[:3])
    return (found & true).sum() / (found | true).sum()


@pytest.mark.parametrize("method", ["combined", "quick", "unet"])
@settings(max_examples=2)
@given(st.integers(1, 12), st.sampled_from([(40, 50), (72, 90), (130, 100)]), st.integers(0, 99))
@example(5, (72, 90), 0)
@example(1, (40, 50), 0)
def test_bright_discs_are_found(method, count, shape, seed):
    pytest.importorskip("torch" if method == "unet" else "numpy")
    assert overlap(method, count, shape, seed) > 0.95


def test_a_model_that_fails_on_its_training_pixels_says_so(caplog):
    image, mask = discs(np.random.default_rng(0), (72, 90))
    with caplog.at_level(logging.WARNING, "pixlabel"):
        pixlabel.train([image], [mask], "quick")
        assert not caplog.text
        pixlabel.train([np.full_like(image, 60)], [mask], "quick", classes=["ground", "disc"])
    assert "fails on its own training pixels, with an IoU of 0.0" in caplog.text
    assert "for disc" in caplog.text
