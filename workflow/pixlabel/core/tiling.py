"""The tiles in which an image is scored and labelled. Every interface cuts an image the same way."""

import math
from typing import NamedTuple

from pixlabel.core.grid import Scores, Window, tiles
from pixlabel.core.protocols import CONSISTENCY_MARGIN, Codes, Consistency
from pixlabel.core.workload import SCORES_PER_TILE

TILE_SIDE = 1024


class Tile(NamedTuple):
    core: Window  # the cores cover the image once
    padded: Window  # what is scored, so that consistency sees past the core's edge


def labelling_tiles(
    shape: tuple[int, ...], stride: int, class_count: int, band_count: int = 0, wanted: Window | None = None
) -> list[Tile]:
    """`wanted` is the only part of the image that needs labels."""
    side = min(
        TILE_SIDE,
        stride * math.isqrt(SCORES_PER_TILE // class_count),
        math.isqrt(SCORES_PER_TILE // (band_count or 1)),
    )
    align = math.lcm(stride, 20)
    region = wanted.grown(0, shape, align) if wanted else Window.whole(shape)
    cores = (core.moved(region) for core in tiles(region.shape, side, align))
    return [Tile(core, core.grown(CONSISTENCY_MARGIN, shape, align)) for core in cores]


def decide(scores: Scores, consistency: Consistency | None, codes: Codes, core: Window) -> Scores:
    """The final scores of a tile's core, from those of its padded window."""
    if consistency is not None:
        scores = consistency(scores, codes)
    values = scores.values[core.within(scores.window).slices(scores.stride)]
    return Scores(values, scores.stride, scores.classes, core)
