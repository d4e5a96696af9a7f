"""Each pixel's bin in the joint histogram of colour and texture (Omiya and Hotta, section 2.1)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from pixlabel.core.grid import Array

if TYPE_CHECKING:
    from pixlabel.config.methods.local_global import HsvLbpSettings

HUES = 180  # in OpenCV's 8-bit HSV
PATTERNS = 256
NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))  # clockwise from the top left


@dataclass(frozen=True)
class HsvLbp:
    """The three counts multiply to 256 at most, so that a code fits 16 bits."""

    hue_bins: int
    saturation_bins: int
    value_bins: int

    stride = 1
    margin = 1

    @classmethod
    def of(cls, settings: "HsvLbpSettings") -> Self:
        return cls(settings.hue_bins, settings.saturation_bins, settings.value_bins)

    def __call__(self, image: Array) -> Array:
        """(H, W) uint16: 256 × the colour's bin + the local binary pattern."""
        patterns = local_binary_patterns(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
        return self.colour_bins(image).astype(np.uint16) * PATTERNS + patterns

    def colour_bins(self, image: Array) -> Array:
        """Hue bins are centred on red. Saturation is cut by its square root, as most pixels are pale."""
        hue, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2HSV))
        levels = np.arange(256)
        hues = (levels * self.hue_bins + HUES // 2) // HUES % self.hue_bins
        saturations = np.floor(np.sqrt(levels / 256) * self.saturation_bins)
        values = levels * self.value_bins // 256
        return (
            _look_up(hues * self.saturation_bins * self.value_bins, hue)
            + _look_up(saturations * self.value_bins, saturation)
            + _look_up(values, value)
        )


def _look_up(table: Array, channel: Array) -> Array:
    return cv2.LUT(channel, table.astype(np.uint8))


def local_binary_patterns(grey: Array) -> Array:
    """Equation 1: bit n is set where neighbour n is at least as bright as the pixel. Borders are mirrored."""
    height, width = grey.shape
    padded = cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    patterns = np.zeros_like(grey)
    for bit, (y, x) in enumerate(NEIGHBOURS):
        patterns |= (padded[y : y + height, x : x + width] >= grey) * np.uint8(1 << bit)
    return patterns


def mirrored(codes: Array) -> Array:
    """The codes that the same pixels would have in the image flipped left to right."""
    return _MIRRORED[codes]


_CODES = np.arange(PATTERNS * PATTERNS, dtype=np.uint16)
_MIRRORED = _CODES // PATTERNS * PATTERNS + sum(
    (_CODES >> bit & 1) << NEIGHBOURS.index((y, 2 - x)) for bit, (y, x) in enumerate(NEIGHBOURS)
)
