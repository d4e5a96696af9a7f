"""Tell a mask's own values from what blending and JPEG compression left between them."""

from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np

from pixlabel.core.grid import Array
from pixlabel.datasets.masks.mask import Mask, MaskValue, strips

CLOSE = 32  # distances between values are the largest difference in red, green or blue
JPEG_SLACK = 24  # how far compression moves the colour of a solid area
_RESAVED_SLACK = 8  # the same, where ringing is the only sign of a JPEG past
_SHORTEST_BLEND = 8  # a number between nearer neighbours is taken for a class index
_FAR_COMMONER = 3
_MANY = 8  # this many stray values of one kind mark a whole file as noisy
_SPECK = 2.5  # pixels in a run along a row, on average
_PICTURE_VALUES, _PICTURE_SHARE = 12, 0.1  # the fewest speckled values in a picture, and their least share
_PICTURE_KEPT = 256  # of its values, the commonest are counted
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
    skipped: int = 0  # shapes
    lossy: bool = False
    speckled: frozenset[MaskValue] = frozenset()  # of a picture that shows between the paint


def examine(mask: Mask, showing: Array | None = None) -> Findings:
    """`showing` says which of its values are known to be the image's own."""
    nodata = frozenset({mask.nodata} if mask.nodata is not None else ())
    return replace(
        _examine(mask) if showing is None else _painted_over(mask, showing),
        nodata=nodata,
        skipped=mask.skipped,
        lossy=mask.lossy,
    )


def _examine(mask: Mask) -> Findings:
    counted = partial(_counted, mask)
    if (
        mask.drawn
        or mask.mask_values[0].name is not None
        or np.ptp(mask.points, axis=0).max() < _SHORTEST_BLEND
    ):
        return Findings(counted(mask.counts))
    solid = _fills_a_square(mask, 5 if mask.lossy else 3)
    if len(solid) > _PICTURE_VALUES and (speckled := _of_a_picture(mask, solid)).any():
        return _painted_over(mask, speckled)
    if len(solid) > 2 * _MANY and _is_frayed(mask):
        farthest = distances(mask.points, mask.points[[mask.counts.argmax()]]).argmax()
        return Findings(counted(solid | (np.arange(len(solid)) == farthest)), slack=JPEG_SLACK)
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


def _counted(mask: Mask, chosen: Array) -> dict[MaskValue, int]:
    return {mask.mask_values[code]: int(mask.counts[code]) for code in np.flatnonzero(chosen)}


def _painted_over(mask: Mask, picture: Array) -> Findings:
    rank = np.argsort(np.argsort(-mask.counts * picture, kind="stable"))
    kept = picture & (rank < _PICTURE_KEPT)
    return Findings(_counted(mask, kept | ~picture), speckled=frozenset(_counted(mask, kept)))


def showing_through(mask: Mask, codes: Array, image: Array) -> Array | None:
    """Which values are the image's own, if only paint hides it. From (n, 1 or 3) levels and their codes."""
    same = (mask.points[codes] == image).all(axis=1)
    found = np.bincount(codes[same], minlength=len(mask.counts)) > np.bincount(
        codes[~same], minlength=len(mask.counts)
    )
    return found if _PICTURE_SHARE < same.mean() < 1 and found.sum() >= _PICTURE_VALUES else None


def _is_frayed(mask: Mask) -> bool:
    """Thin grey lines after compression or blurring, of whose own value no solid area is left."""
    if np.ptp(mask.points, axis=1).any() or not 4 * CLOSE <= np.ptp(mask.points) <= 255:
        return False
    ground, pairs, unlike = mask.counts.argmax(), 0, 0
    for rows in strips(*mask.codes.shape):
        left, right = mask.codes[rows, :-1], mask.codes[rows, 1:]
        marked = (left != ground) & (right != ground)
        pairs, unlike = pairs + marked.sum(), unlike + (marked & (left != right)).sum()
    return bool(unlike > pairs / 2)


def _of_a_picture(mask: Mask, solid: Array) -> Array:
    """The values that come in specks, if they are too many, and too unlike the areas, to be noise."""
    runs = np.zeros(len(solid))
    for rows in strips(*mask.codes.shape):
        codes = mask.codes[rows]
        runs += np.bincount(codes[:, 1:][codes[:, 1:] != codes[:, :-1]], minlength=len(solid))
    speckled = mask.counts < _SPECK * runs
    far, areas = speckled.copy(), np.flatnonzero(solid & ~speckled)
    for area in areas[np.argsort(-mask.counts[areas])[:_PICTURE_KEPT]]:
        far &= distances(mask.points, mask.points[[area]])[:, 0] > CLOSE
    share = mask.counts[far].sum() / mask.counts.sum()
    if _PICTURE_SHARE < share < 0.5 and len(areas):
        far &= ~_explain(mask, solid & ~speckled)[0]
        share = mask.counts[far].sum() / mask.counts.sum()
    return speckled & (share > (0.5 if mask.lossy else _PICTURE_SHARE) and far.sum() >= _PICTURE_VALUES)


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
