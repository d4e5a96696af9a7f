"""What the pixel networks see beyond the RGB view: every band at full depth, as it is and smoothed."""

import cv2
import numpy as np

from pixlabel.core.grid import MOST_BANDS, Array, in_groups_of_bands

SIGMA, MARGIN = 1.5, 5
FEW_BANDS = 16


def band_cue_count(bands: int) -> int:
    return bands if bands > FEW_BANDS else 2 * bands


def band_cues(bands: Array) -> Array:
    """(H, W, `band_cue_count`) float32. Narrow bands are noisy, so many are only given smoothed."""
    return smoothed(bands) if bands.shape[2] > FEW_BANDS else np.dstack([bands, smoothed(bands)])


def smoothed(bands: Array) -> Array:
    side = 2 * MARGIN - 1
    return in_groups_of_bands(lambda group: cv2.GaussianBlur(group, (side, side), SIGMA), bands, MOST_BANDS)
