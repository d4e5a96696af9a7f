"""RootSIFT that a patch shares with its mirror image, which does the work of training on mirrored images."""

from dataclasses import dataclass

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.features.rootsift import BINS, LENGTH, ORIENTATIONS, RootSift

_turns = np.arange(ORIENTATIONS)
MIRRORED = np.arange(LENGTH).reshape(BINS, BINS, -1)[:, ::-1, ORIENTATIONS // 2 - _turns].ravel()
RIGHTWARDS = np.tile(np.cos(2 * np.pi * _turns / ORIENTATIONS), BINS * BINS).astype(np.float32)


@dataclass(frozen=True)
class SymmetricSift(RootSift):
    def __call__(self, image: Array) -> Array:
        """A patch whose gradients point left on the whole is mirrored."""
        descriptors = super().__call__(image)
        flat = descriptors.reshape(-1, LENGTH)
        leftwards = flat @ RIGHTWARDS < 0
        flat[leftwards] = flat[leftwards].take(MIRRORED, axis=1)
        return descriptors
