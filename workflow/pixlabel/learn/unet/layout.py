"""What the training images say about the network that suits them, and about what may be varied in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pixlabel.core.grid import VOID, Array

LARGEST_PATCH, BATCH_PIXELS, LARGEST_BATCH = 128, 4 * 128 * 128, 8
THICK = 24  # pixels across the thinnest class, for each halving
UNEVEN = 0.25  # a difference between shares, or between orientations, that is no accident
LEAST_JITTER, MOST_JITTER = 0.05, 0.2  # in deviations of a band
EXAMINED_BANDS = 4
VOLUME_PATCHES = (32, 32), (16, 48), (8, 64)  # slices and side, for ever coarser slices
VOLUME_BATCH, VOLUME_LEVELS = 2, 4


class Scene(NamedTuple):
    bands: Array  # (H, W, bands) or (H, W, slices, bands), standardised
    labels: Array
    tokens: Array | None  # (rows, columns, width), over the same pixels


@dataclass(frozen=True)
class Layout:
    shrink: int  # the network works on pixels this many times as wide
    patch: int  # in those pixels
    batch: int
    levels: int
    turns: bool  # whether the images have no up
    mirrors: bool
    jitter: float  # of gain and offset
    slices: int = 1  # in a patch, or among a plane's bands
    flips: bool = True  # their order

    @classmethod
    def of(cls, scenes: Sequence[Scene], class_count: int) -> Self:
        side = int(np.median([min(scene.labels.shape) for scene in scenes]))
        thickness, shrink = _thinnest(scenes, class_count), 1
        while shrink < 4 and thickness >= THICK * shrink and side >= 2 * shrink * LARGEST_PATCH:
            shrink *= 2
        patch = min(LARGEST_PATCH, max(32, side // 32 * 32))
        level_or_upright, slanted = _orientations(scenes, class_count)
        return cls(
            shrink,
            patch,
            min(LARGEST_BATCH, BATCH_PIXELS // patch**2),
            levels=5 if patch >= 64 else 4,
            turns=max(level_or_upright, slanted, _top_against_bottom(scenes, class_count)) < UNEVEN,
            mirrors=slanted < UNEVEN,
            jitter=float(np.clip(3 * _drift(scenes), LEAST_JITTER, MOST_JITTER)),
        )

    @classmethod
    def of_volumes(cls, scenes: Sequence[Scene], class_count: int, coarse_levels: int) -> Self:
        """The slices are pooled only after `coarse_levels`, when the pixels have grown as coarse."""
        planes = [
            Scene(bands[:, :, index], labels[:, :, index], None)
            for bands, labels, _ in scenes
            for marked in [np.flatnonzero((labels != VOID).any(axis=(0, 1)))]
            for index in marked[len(marked) // 8 :: len(marked) // 4 + 1]
        ]
        flat = cls.of(planes, class_count)
        down, across, through = _lopsided(scenes, class_count)
        slices, patch = VOLUME_PATCHES[coarse_levels]
        return replace(
            flat,
            shrink=1,
            patch=patch,
            batch=VOLUME_BATCH,
            levels=VOLUME_LEVELS + (coarse_levels > 0),
            turns=flat.turns and not (down or across),
            mirrors=flat.mirrors and not across,
            slices=slices,
            flips=not through,
        )


def _lopsided(scenes: Sequence[Scene], class_count: int) -> Array:
    """For each axis, whether a class keeps to one half in volume after volume, as in a body."""
    leads = np.zeros((len(scenes), 3, class_count))
    for lead, (_, labels, _) in zip(leads, scenes, strict=True):
        for axis in range(3):
            first, second = (_counts(half, class_count) for half in np.array_split(labels, 2, axis))
            lead[axis] = (first - second) / np.maximum(first + second, 1)
    return np.asarray((np.abs(leads.mean(axis=0)) > UNEVEN).any(axis=1))


def _counts(labels: Array, class_count: int, weights: Array | None = None) -> Array:
    return np.bincount(labels.ravel(), None if weights is None else weights.ravel(), VOID + 1)[:class_count]


def _thinnest(scenes: Sequence[Scene], class_count: int) -> float:
    """A class's area over half its outline, which is the width of a line."""
    areas, outlines = np.zeros((2, class_count))
    for _, labels, _ in scenes:
        areas += _counts(labels, class_count)
        for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
            outlines += _counts(one[one != other], class_count) + _counts(other[one != other], class_count)
    return float((2 * areas / np.maximum(outlines, 1))[areas > 0].min())


def _top_against_bottom(scenes: Sequence[Scene], class_count: int) -> float:
    """How differently the classes share the two halves, as sky and road do."""
    halves = [[_counts(half, class_count) for half in np.array_split(scene.labels, 2)] for scene in scenes]
    top, bottom = (counts / max(counts.sum(), 1) for counts in np.sum(halves, axis=0))
    return float(np.abs(top - bottom).sum() / 2)


def _orientations(scenes: Sequence[Scene], class_count: int) -> tuple[float, float]:
    """How far the classes' textures differ in direction: along the axes, and along the diagonals."""
    sums, pixels = np.zeros((3, class_count)), np.zeros(class_count)
    for bands, labels, _ in scenes:
        values, inner = bands[..., :EXAMINED_BANDS].astype(np.float32), labels[1:-1, 1:-1]
        down, across = values[2:, 1:-1] - values[:-2, 1:-1], values[1:-1, 2:] - values[1:-1, :-2]
        terms = down**2 + across**2, down**2 - across**2, 2 * down * across
        sums += [_counts(inner, class_count, term.sum(axis=2)) for term in terms]
        pixels += _counts(inner, class_count)
    common = pixels >= pixels.sum() / class_count / 4
    axes, diagonals = np.ptp(sums[1:, common] / (sums[0, common] + 1e-9), axis=1) / 2
    return float(axes), float(diagonals)


def _drift(scenes: Sequence[Scene]) -> float:
    """How far the commonest class's brightness differs between images. One image cannot tell."""
    commonest = sum(_counts(scene.labels, VOID) for scene in scenes).argmax()  # type: ignore[union-attr]
    found = [scene.bands[scene.labels == commonest] for scene in scenes]
    means = [values.mean(axis=0, dtype=np.float32) for values in found if len(values)]
    return float(np.std(means, axis=0).mean()) if len(means) > 1 else 0.03
