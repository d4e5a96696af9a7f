"""A synthetic micrograph to paint on."""

import numpy as np
from scipy import ndimage


def cells(seed, shape=(240, 320), contrast=60):
    """A noisy field of blobs. One lies around the pixel (60, 80), and none around (180, 240)."""
    rng = np.random.default_rng(seed)
    height = ndimage.gaussian_filter(rng.normal(size=shape), 9)
    rows, columns = np.indices(shape)
    for (y, x), sign in (((60, 80), 1), ((180, 240), -1)):
        height += sign * 6 * height.std() * np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / 900)
    labels = (height > 0.6 * height.std()).astype(np.uint8)
    return (70 + contrast * labels + rng.normal(0, 18, shape)).clip(0, 255).astype(np.uint8), labels
