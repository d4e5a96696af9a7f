"""What the survey makes of stacks: how far apart slices seem to lie, and which planes were labelled."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from pixlabel.core.grid import Array, Box, Window
from pixlabel.datasets.masks.mask import Mask
from pixlabel.io.bands import Bands, filled

ASPECTS = (1, 2, 4, 8, 16)
SIDE, SLICES = 256, 8  # of the middle of a volume, at most
ALIKE = 0.85  # of the difference between slices, from which a distance within them counts as the same
FEWEST_PLANES, MOST = 4, 0.8


def seeming_aspect(bands: Bands) -> float:
    """The distance within a slice at which pixels differ as much as they do from one slice to the next."""
    (height, width), slices = bands.geometry.shape, bands.geometry.stack.slices
    first, top, left = (
        max(0, (slices - SLICES) // 2),
        max(0, (height - SIDE) // 2),
        max(0, (width - SIDE) // 2),
    )
    box = Box(
        range(first, min(first + SLICES, slices)),
        Window(top, left, top + SIDE, left + SIDE).grown(0, (height, width)),
    )
    values = filled(*bands.read(box)).astype(np.float32).reshape(*box.shape, -1)
    across = np.abs(np.diff(values, axis=0)).mean()
    near = [step for step in ASPECTS if step < box.shape[2]] or [1]
    alike = (
        step
        for step in near
        if np.abs(values[:, :, step:] - values[:, :, :-step]).sum()
        >= ALIKE * across * values[:, :, step:].size
    )
    return float(next(alike, near[-1]))


class Painted(NamedTuple):
    """How much of each plane of a stack's mask is other than its commonest value."""

    pixels: Array
    fills_the_field: bool

    @classmethod
    def of(cls, mask: Mask) -> Self | None:
        if mask.grid.stack.planes < FEWEST_PLANES:
            return None
        planes, ground = mask.codes.reshape(mask.grid.box.shape), int(mask.counts.argmax())
        pixels = np.array([np.count_nonzero(plane != ground) for plane in planes])
        marked = Window.around(planes[pixels.argmax()] != ground)
        return cls(pixels, bool(marked and min(np.divide(marked.shape, mask.grid.shape)) > MOST))

    @property
    def skips_planes(self) -> bool:
        """No real thing lies only in single planes, and a field full of things does not end all at once."""
        painted = self.pixels > 0
        beside_empty = painted & np.convolve(~painted, [True, False, True], "same")
        abrupt = self.pixels[beside_empty].min() > MOST * np.median(self.pixels[painted])
        return not (painted[1:] & painted[:-1]).any() or bool(abrupt and self.fills_the_field)


def only_some_planes_labelled(masks: Iterable[Painted | None]) -> bool:
    partly = [mask for mask in masks if mask and mask.pixels.any() and not mask.pixels.all()]
    return bool(partly) and all(mask.skips_planes for mask in partly)
