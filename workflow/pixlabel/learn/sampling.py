"""Which labelled pixels training takes."""

import cv2
import numpy as np

from pixlabel.core.grid import VOID, Array

BORDER_BOOST = 2.0  # how much likelier a pixel beside another class is to be sampled


def sampling_rates(class_pixels: Array, samples: int) -> Array:
    """For each label, the share of its pixels to take. Classes get samples by the root of their size."""
    roots = np.sqrt(class_pixels)
    rates = np.zeros(VOID + 1, np.float32)
    rates[: len(roots)] = np.maximum(samples * roots / roots.sum(), 32) / np.maximum(class_pixels, 1)
    return rates


def sample_pixels(labels: Array, rates: Array, rng: np.random.Generator) -> tuple[Array, ...]:
    """Rows and columns of random labelled pixels, with more of those that lie near another class."""
    near = np.ones((5, 5), np.uint8)
    # Void is the largest label, and after adding one it is the smallest, so it makes no border.
    on_border = cv2.dilate(labels + np.uint8(1), near) - np.uint8(1) != cv2.erode(labels, near)
    chance = rates[labels]
    chance[on_border] *= BORDER_BOOST
    return np.nonzero(rng.random(labels.shape, np.float32) < chance)
