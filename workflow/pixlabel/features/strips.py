"""Per-pixel descriptors a few rows at a time, so that their many values stay in the processor's cache."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from pixlabel.core.grid import Array

Filler = Callable[[int, Array], None]
"""`fill(top, strip)` describes the rows from `top` into `strip`: contiguous (length, rows, W) float32."""


class StripCue(ABC):
    """A descriptor that can describe any rows of an image without describing them all."""

    @property
    def stride(self) -> int:
        return 1

    @property
    @abstractmethod
    def length(self) -> int: ...

    @abstractmethod
    def filler(self, image: Array) -> Filler:
        """Do the work that strips share."""

    def __call__(self, image: Array) -> Array:
        """(H, W, length) float32."""
        planes = np.empty((self.length, *image.shape[:2]), np.float32)
        self.filler(image)(0, planes)
        return planes.transpose(1, 2, 0)


def filler_of(cue: Callable[[Array], Array], image: Array) -> Filler:
    """Strips of any per-pixel descriptor. One that is no `StripCue` describes the whole image first."""
    if isinstance(cue, StripCue):
        return cue.filler(image)
    planes = cue(image).transpose(2, 0, 1)
    return lambda top, strip: np.copyto(strip, planes[:, top : top + strip.shape[1]])
