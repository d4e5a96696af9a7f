"""Tell a mask's own values from what blending and JPEG compression left between them."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.datasets.masks.mask import NOT_A_MASK, Mask, MaskValue, strips

CLOSE = 32  # distances between values are the largest difference in red, green or blue
JPEG_SLACK = 24  # how far compression moves the colour of a solid area
_RESAVED_SLACK = 8  # the same, where ringing is the only sign of a JPEG past
_SHORTEST_BLEND = 8  # a number between nearer neighbours is taken for a class index
_FAR_COMMONER = 3
_MANY = 8  # this many stray values of one kind mark a whole file as noisy
_SAMPLES = 16  # pixels examined for each thin value
_RAYS = np.array([(y * d, x * d) for d in (1, 2, 3, 5) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x])


@dataclass(frozen=True)
class Findings:
    """The values of one mask that may be classes, with their pixel counts."""

    clear: dict[MaskValue, int]
    # Thin, near a neighbour: noise or an index scribble.
    faint: dict[MaskValue, int] = field(default_factory=dict)
    slack: int = 0
    nodata: frozenset[int] = frozenset()


def examine(mask: Mask, file: str) -> Findings:
    return replace(_examine(mask, file), nodata=frozenset({mask.nodata} if mask.nodata is not None else ()))


def _examine(mask: Mask, file: str) -> Findings:
    def counted(chosen: Array) -> dict[MaskValue, int]:
        return {mask.mask_values[code]: int(mask.counts[code]) for code in np.flatnonzero(chosen)}

    if (
        mask.drawn
        or mask.mask_values[0].name is not None
        or np.ptp(mask.points, axis=0).max() < _SHORTEST_BLEND
    ):
        return Findings(counted(mask.counts))
    solid = _fills_a_square(mask, 5 if mask.lossy else 3)
    if mask.counts[~solid].sum() > mask.counts.sum() / 2 and len(solid) > 200 and solid.mean() < 0.5:
        raise InputError(f"{file} {NOT_A_MASK}")
    if solid.all() or not solid.any():
        return Findings(counted(mask.counts))
    if mask.lossy:
        return Findings(counted(solid), slack=JPEG_SLACK)
    blend, close = _explain(mask, solid)
    ringing = (close & ~blend).sum() >= _MANY and np.ptp(mask.points[solid], axis=0).max() >= 2 * CLOSE
    own = ~(solid | blend | close)
    if ringing or blend.sum() >= _MANY:  # amid so much noise, a thin class has to stand out
        own &= mask.counts > 10 * np.median(mask.counts[~solid]) + 10
        return Findings(counted(solid | own), slack=_RESAVED_SLACK if ringing else 0)
    own |= _continues_the_indices(mask, solid)
    return Findings(counted(solid | own), counted(close & ~blend & ~own))


def _continues_the_indices(mask: Mask, solid: Array) -> Array:
    """Among solid areas of 7 and 8, a thin 9 is a class, though it may lie between 2 and 255."""
    next_to = distances(mask.points, mask.points[solid]) == 1
    return next_to[:, next_to[solid].any(axis=1)].any(axis=1)


def distances(points: Array, others: Array) -> Array:
    return np.abs(points[:, None] - others[None]).max(axis=2)


def _fills_a_square(mask: Mask, side: int) -> Array:
    solid = np.zeros(len(mask.mask_values), bool)
    square, rim = np.ones((side, side), np.uint8), side // 2
    for rows in strips(*mask.codes.shape):
        codes = mask.codes[rows.start : rows.stop + 2 * rim]
        inner = np.s_[rim:-rim, rim:-rim]
        flat = codes[inner][cv2.morphologyEx(codes, cv2.MORPH_GRADIENT, square)[inner] == 0]
        solid[flat[:1]] = solid[flat[1:][flat[1:] != flat[:-1]]] = True
    return solid


def _explain(mask: Mask, solid: Array) -> tuple[Array, Array]:
    """For each thin value, whether most of its pixels are a blend of, or close to, the areas beside them."""
    height, width = mask.codes.shape
    blends, closes, seen = (np.zeros(len(solid)) for _ in range(3))
    places = _sample(mask, ~solid)
    for chunk in np.array_split(places, 1 + len(places) // 1024):
        rows, columns = np.divmod(chunk, width)
        codes = mask.codes[rows, columns]
        around = mask.codes[
            np.clip(rows[:, None] + _RAYS[:, 0], 0, height - 1),
            np.clip(columns[:, None] + _RAYS[:, 1], 0, width - 1),
        ]
        anchors = solid[around] & (mask.counts[around] >= _FAR_COMMONER * mask.counts[codes, None])
        offsets = mask.points[around] - mask.points[codes, None]
        np.add.at(seen, codes, 1)
        np.add.at(blends, codes, _between(offsets, anchors))
        np.add.at(closes, codes, (anchors & (np.abs(offsets).max(axis=2) <= CLOSE)).any(axis=1))
    return 2 * blends > seen, 2 * closes > seen


def _sample(mask: Mask, wanted: Array) -> Array:
    """Flat positions of a few evenly spread pixels of each wanted value."""
    width = mask.codes.shape[1]
    every = np.maximum(mask.counts // _SAMPLES, 1)
    chosen = []
    for rows in strips(*mask.codes.shape):
        codes = mask.codes[rows].ravel()
        places = np.flatnonzero(wanted[codes])
        places = places[np.argsort(codes[places], kind="stable")]
        rank = np.arange(len(places)) - np.searchsorted(codes[places], codes[places])
        chosen.append(places[rank % every[codes[places]] == 0] + rows.start * width)
    return np.concatenate(chosen)


def _between(offsets: Array, anchors: Array) -> Array:
    """Whether the origin lies on the line between two anchors. `offsets` is (pixels, neighbours, 3)."""
    lengths = np.where(anchors, np.square(offsets).sum(axis=2), np.inf)
    nearest = np.take_along_axis(offsets, lengths.argmin(axis=1)[:, None, None], axis=1)
    spans = offsets - nearest
    along = -(nearest * spans).sum(axis=2) / np.maximum(np.square(spans).sum(axis=2), 1)
    miss = np.abs(nearest + along[..., None] * spans).max(axis=2)
    reach = np.abs(spans).max(axis=2)
    return (anchors & (reach >= _SHORTEST_BLEND) & (along > 0) & (along < 1) & (miss <= reach / 16)).any(
        axis=1
    )
