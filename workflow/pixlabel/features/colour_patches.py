"""Small patches of CIELab without their mean and contrast, so that only the pattern of colours is left."""

from dataclasses import dataclass

import cv2
import numpy as np

from pixlabel.core.compiled import kernel
from pixlabel.core.grid import Array, cells
from pixlabel.features.cielab import cielab

SIDE = 5
CHROMA_GAIN = 2  # a and b vary less than L
NOISE = 30  # the squared length below which a patch counts as flat, and is no longer stretched


@dataclass(frozen=True)
class ColourPatches:
    """5 × 5 samples for every `step` pixels and each scale, which is the width of one sample."""

    step: int = 6
    scales: tuple[int, ...] = (1, 2, 4)

    @property
    def stride(self) -> int:
        return self.step

    @property
    def margin(self) -> int:
        return SIDE * max(self.scales) // 2 + 1

    def __call__(self, image: Array) -> Array:
        """(rows, columns, scales, 75) float32. A patch is mirrored if its left is the lighter side."""
        rows, columns = cells(image.shape[0], self.step), cells(image.shape[1], self.step)
        planes = cielab(image)
        planes[1:] *= CHROMA_GAIN
        patches = np.empty((rows, columns, len(self.scales), 3, SIDE, SIDE), np.float32)
        for index, scale in enumerate(self.scales):
            samples = np.stack([cv2.blur(plane, (scale, scale)) for plane in planes])
            _gather(samples, self.step, scale, index, patches)
        return patches.reshape(*patches.shape[:3], -1)


@kernel
def _gather(samples: Array, step: int, scale: int, index: int, patches: Array) -> None:
    _, height, width = samples.shape
    first = step // 2 - SIDE // 2 * scale
    patch = np.empty((3, SIDE, SIDE), np.float32)
    for row in range(patches.shape[0]):
        for column in range(patches.shape[1]):
            for i in range(SIDE):
                y = np.uintp(min(max(first + row * step + i * scale, 0), height - 1))
                for j in range(SIDE):
                    x = np.uintp(min(max(first + column * step + j * scale, 0), width - 1))
                    for channel in range(3):
                        patch[channel, i, j] = samples[channel, y, x]
            _normalise(patch, patches[row, column, index])


@kernel
def _normalise(patch: Array, out: Array) -> None:
    energy, slope = np.float32(NOISE), np.float32(0)
    for i in range(SIDE):
        slope += (patch[0, i, 4] - patch[0, i, 0]) * np.float32(2) + (patch[0, i, 3] - patch[0, i, 1])
    for channel in range(3):
        total = np.float32(0)
        for i in range(SIDE):
            for j in range(SIDE):
                total += patch[channel, i, j]
        for i in range(SIDE):
            for j in range(SIDE):
                patch[channel, i, j] -= total / np.float32(SIDE * SIDE)
                energy += patch[channel, i, j] * patch[channel, i, j]
    gain = np.float32(1) / np.sqrt(energy)
    for channel in range(3):
        for i in range(SIDE):
            for j in range(SIDE):
                out[channel, i, j] = gain * patch[channel, i, SIDE - 1 - j if slope < 0 else j]
