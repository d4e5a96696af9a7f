"""Dense RootSIFT (Arandjelović and Zisserman 2012), by filtering one plane for each gradient orientation."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, cells

if TYPE_CHECKING:
    from pixlabel.config.methods.chi2 import SiftSettings

ORIENTATIONS = 8
BINS = 4  # along each side of a patch
LENGTH = BINS * BINS * ORIENTATIONS
CLIP = 0.2  # Lowe's limit on one value of the unit descriptor


@dataclass(frozen=True)
class RootSift:
    """An upright descriptor for every `step` pixels and each scale, which is the width of one spatial bin."""

    step: int
    scales: tuple[int, ...]

    @classmethod
    def of(cls, settings: "SiftSettings") -> Self:
        return cls(settings.sift_step, tuple(width // BINS for width in settings.sift_scales))

    @property
    def stride(self) -> int:
        return self.step

    @property
    def margin(self) -> int:
        return 3 * max(self.scales) + 1

    def __call__(self, image: Array) -> Array:
        """(rows, columns, scales, 128) float32, of unit length, or zero where the patch is flat.

        Bins are centred on a lattice whose pitch divides the step and every scale. A bin's tent is then a
        sum of the lattice's tents, so the pixels are visited once. A patch may lie half a pitch off centre.
        """
        rows, columns = cells(image.shape[0], self.step), cells(image.shape[1], self.step)
        pitch = math.gcd(self.step, *self.scales)
        step, border = self.step // pitch, 2 * max(self.scales) // pitch
        planes = np.zeros((rows * step + 2 * border, columns * step + 2 * border, ORIENTATIONS), np.float32)
        _vote(*_gradients(image), pitch, border, planes)

        descriptors = np.empty((rows, columns, len(self.scales), LENGTH), np.float32)
        for index, scale in enumerate(self.scales):
            width = scale // pitch
            tent = (1 - np.abs(np.arange(1 - width, width)) / width).astype(np.float32)
            pooled = cv2.sepFilter2D(planes, -1, tent, tent, borderType=cv2.BORDER_CONSTANT)
            first = border + (step - (BINS - 1) * width) // 2
            _describe(pooled, first, step, width, index, descriptors)
        return descriptors


def _gradients(image: Array) -> tuple[Array, Array]:
    """Magnitude, and angle in radians."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.cartToPolar(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))


@kernel
def _vote(magnitude: Array, angle: Array, pitch: int, border: int, planes: Array) -> None:
    """Share each gradient among the two nearest orientations and the four nearest lattice points."""
    height, width = magnitude.shape
    line = np.empty((planes.shape[1], ORIENTATIONS), np.float32)
    for y in range(height):
        line.fill(0)
        for start in range(0, width, pitch):
            column = border + start // pitch
            for x in range(start, min(start + pitch, width)):
                turn = angle[y, x] * np.float32(ORIENTATIONS / (2 * np.pi))
                low, high = int(turn) & (ORIENTATIONS - 1), (int(turn) + 1) & (ORIENTATIONS - 1)
                to_high = magnitude[y, x] * (turn - np.floor(turn))
                to_low = magnitude[y, x] - to_high
                right = np.float32((x - start + 0.5) / pitch)
                left = np.float32(1) - right
                line[column, low] += left * to_low
                line[column, high] += left * to_high
                line[column + 1, low] += right * to_low
                line[column + 1, high] += right * to_high
        row, down = border + y // pitch, np.float32((y % pitch + 0.5) / pitch)
        votes, above, below = line.ravel(), planes[row].ravel(), planes[row + 1].ravel()
        for i in range(len(votes)):
            above[i] += (np.float32(1) - down) * votes[i]
            below[i] += down * votes[i]


@kernel
def _describe(pooled: Array, first: int, step: int, width: int, scale: int, descriptors: Array) -> None:
    """Gather each patch's 4 × 4 histograms, clip them as SIFT does, and take the roots of their shares."""
    for row in range(descriptors.shape[0]):
        for column in range(descriptors.shape[1]):
            patch = descriptors[row, column, scale]
            for i in range(BINS):
                for j in range(BINS):
                    histogram = pooled[first + row * step + i * width, first + column * step + j * width]
                    for k in range(ORIENTATIONS):
                        patch[(i * BINS + j) * ORIENTATIONS + k] = histogram[k]
            energy = np.float32(0)
            for k in range(len(patch)):
                energy += patch[k] * patch[k]
            limit, total = np.float32(CLIP) * np.sqrt(energy), np.float32(0)
            for k in range(len(patch)):
                patch[k] = min(patch[k], limit)
                total += patch[k]
            if total > 0:
                for k in range(len(patch)):
                    patch[k] = np.sqrt(abs(patch[k]) / total)
