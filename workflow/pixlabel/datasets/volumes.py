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
FEWEST_PLANES = 4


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
    """Which planes of a stack's mask hold anything but its commonest value."""

    planes: Array

    @classmethod
    def of(cls, mask: Mask) -> Self | None:
        count = mask.grid.stack.planes
        if count < FEWEST_PLANES:
            return None
        ground = int(mask.counts.argmax())
        return cls(np.array([(plane != ground).any() for plane in mask.codes.reshape(count, -1)]))


def only_some_planes_labelled(masks: Iterable[Painted | None]) -> bool:
    """Whether the empty planes were skipped. No real thing lies only in planes whose neighbours are empty."""
    painted = [mask.planes for mask in masks if mask]
    return any(planes.any() for planes in painted) and not any(
        (planes[1:] & planes[:-1]).any() for planes in painted
    )
