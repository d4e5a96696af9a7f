"""Colour, texture energy, edges and ridges at five scales, from σ = 0.7 to about 12 pixels."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from pixlabel.core.bilinear import add_interpolated
from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, Window

PER_SCALE = 8
OCTAVES = 3  # scales that lie on a pyramid, above the two at full resolution
CUE_COUNT = (2 + OCTAVES) * PER_SCALE
MARGIN = 72  # the reach of the coarsest scale: its blurs, its differences and its interpolation
ENERGY, GRADIENT = 3, 4  # channels


@dataclass(frozen=True)
class PixelCues:
    """The cues of a window. They do not depend on the window, because the pyramid is aligned to the image."""

    fine: Array  # (H, W, 2 · PER_SCALE)
    wide: Array  # the octaves, at stride 2
    region: Window  # what both cover

    @classmethod
    def of(cls, image: Array, window: Window) -> Self:
        region = window.grown(MARGIN, image.shape, align=2**OCTAVES)
        lab = cv2.cvtColor(image[region.slices()], cv2.COLOR_RGB2Lab)
        smooth = cv2.GaussianBlur(cv2.cvtColor(lab, cv2.COLOR_RGB2RGBA).astype(np.float32), (5, 5), 0.7)
        fine = np.empty((*region.shape, 2 * PER_SCALE), np.float32)
        describe_scale(smooth, fine, 0)
        # The finest edges ride up the pyramid as a fourth channel, whose local mean measures texture.
        smooth[..., ENERGY] = fine[..., GRADIENT]
        fine[..., ENERGY] = lab[..., 0]
        smooth = blurred(smooth)
        describe_scale(smooth, fine, PER_SCALE)
        return cls(fine, describe_octaves(smooth, OCTAVES), region)

    def at(self, rows: Array, columns: Array) -> Array:
        """(n, CUE_COUNT) float32, at pixels in the coordinates of the whole image."""
        rows, columns = rows - self.region.top, columns - self.region.left
        cues = np.zeros((len(rows), CUE_COUNT), np.float32)
        add_interpolated(cues, 0, self.fine, 1, rows, columns)
        add_interpolated(cues, 2 * PER_SCALE, self.wide, 2, rows, columns)
        return cues


def blurred(image: Array) -> Array:
    return cv2.GaussianBlur(image, (7, 7), 1.3)


def halved(image: Array) -> Array:
    even = cv2.copyMakeBorder(image, 0, image.shape[0] % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def describe_octaves(smooth: Array, count: int) -> Array:
    """The cues of the next `count` octaves, all at half the resolution of `smooth`."""
    smooth = blurred(halved(smooth))
    height, width = smooth.shape[:2]
    cues = np.empty((height, width, count * PER_SCALE), np.float32)
    describe_scale(smooth, cues, 0)
    if count > 1:
        cues[..., PER_SCALE:] = cv2.resize(describe_octaves(smooth, count - 1), None, fx=2, fy=2)[
            :height, :width
        ]
    return cues


@kernel
def signed_root(value: np.float32) -> np.float32:
    """Derivatives have heavy tails, which a network learns from more easily when they are compressed."""
    return np.copysign(np.sqrt(abs(value)), value)


@kernel
def describe_scale(smooth: Array, cues: Array, first: int) -> None:
    """L, a, b, energy, gradient magnitude, the Hessian's two eigenvalues, and Lxx − Lyy for orientation."""
    height, width, _ = smooth.shape
    half = np.float32(0.5)
    for y in range(height):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            slope = np.float32(0)
            for c in range(3):
                dx, dy = smooth[y, right, c] - smooth[y, left, c], smooth[down, x, c] - smooth[up, x, c]
                slope += dx * dx + dy * dy
            twice = smooth[y, x, 0] + smooth[y, x, 0]
            xx = smooth[y, left, 0] + smooth[y, right, 0] - twice
            yy = smooth[up, x, 0] + smooth[down, x, 0] - twice
            skew = smooth[down, right, 0] - smooth[down, left, 0] - smooth[up, right, 0] + smooth[up, left, 0]
            spread = np.sqrt((xx - yy) * (xx - yy) + half * half * skew * skew)
            for c in range(4):
                cues[y, x, first + c] = smooth[y, x, c]
            cues[y, x, first + GRADIENT] = np.sqrt(np.sqrt(slope))
            cues[y, x, first + 5] = signed_root(half * (xx + yy + spread))
            cues[y, x, first + 6] = signed_root(half * (xx + yy - spread))
            cues[y, x, first + 7] = signed_root(xx - yy)
