"""A fully connected CRF with Potts potentials, by mean field (Krähenbühl and Koltun 2011)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import isqrt
from typing import Self

import cv2
import numpy as np

from pixlabel.consistency.lattice import Lattice
from pixlabel.grid import VOID, Array, Scores, Window
from pixlabel.learn.quality import quality, tally
from pixlabel.parallel import thread_map
from pixlabel.parts.protocols import ScoredExample

APPEARANCE_WEIGHTS = (0.0, 1.5, 3.0, 6.0, 12.0)
SMOOTHNESS_WEIGHTS = (0.0, 1.5, 3.0, 6.0)
LEAST_GAIN = 0.0005  # in quality, for which a larger weight is worth its risk and its time
FITTING_PIXELS, FITTING_CROPS = 1_000_000, 40


@dataclass(frozen=True)
class DenseCrf:
    appearance_weight: float  # of the kernel over position and colour
    smoothness_weight: float  # of the kernel over position alone
    position_sigma: float
    colour_sigma: float
    smoothness_sigma: float
    iterations: int

    @classmethod
    def fit(
        cls,
        examples: Sequence[ScoredExample],
        *,
        position_sigma: float,
        colour_sigma: float,
        smoothness_sigma: float,
        iterations: int,
        seed: int,
    ) -> Self:
        """Raise one weight and then the other, for as long as crops of the examples are labelled better."""
        best = cls(0.0, 0.0, position_sigma, colour_sigma, smoothness_sigma, iterations)
        crops = fitting_crops(examples, best, seed)
        if not crops:
            return best

        @cache
        def score(crf: DenseCrf) -> float:
            return quality(np.sum(list(thread_map(lambda crop: crop.tally(crf), crops)), axis=0))

        for name, weights in (
            ("appearance_weight", APPEARANCE_WEIGHTS),
            ("smoothness_weight", SMOOTHNESS_WEIGHTS),
        ):
            for weight in weights[1:]:
                candidate = replace(best, **{name: weight})
                if score(candidate) < score(best):
                    break
                if score(candidate) > score(best) + LEAST_GAIN:
                    best = candidate
        return best

    def __call__(self, scores: Scores, image: Array) -> Scores:
        idle = not (self.appearance_weight or self.smoothness_weight) or len(scores.classes) == 1
        if idle and scores.stride == 1:
            return scores
        planes = pixel_planes(scores)
        if not idle:
            lattice = self.lattice(image, scores.window) if self.appearance_weight else None
            planes = self.mean_field(planes, lattice)
        return Scores(np.ascontiguousarray(planes.transpose(1, 2, 0)), 1, scores.classes, scores.window)

    def lattice(self, image: Array, window: Window) -> Lattice:
        return Lattice.of(image, window.top, window.left, self.position_sigma, self.colour_sigma)

    def mean_field(self, unary: Array, lattice: Lattice | None) -> Array:
        """(classes, H, W) log-probabilities. A message is a kernel's weighted mean of the beliefs."""
        if lattice and self.appearance_weight:
            gain = self.appearance_weight / lattice.filter(np.ones_like(unary[0]))
        side = 2 * int(2.5 * self.smoothness_sigma) + 1
        planes = unary.copy()
        for _ in range(self.iterations):
            soften(planes)
            for plane, own in zip(planes, unary, strict=True):
                total = own
                if lattice and self.appearance_weight:
                    total = total + gain * lattice.filter(plane)
                if self.smoothness_weight:
                    total = total + self.smoothness_weight * cv2.GaussianBlur(
                        plane, (side, side), self.smoothness_sigma
                    )
                plane[...] = total
        return planes


def soften(planes: Array) -> None:
    """Softmax over the first axis, in place. The floor keeps out denormal numbers, which are very slow."""
    planes -= planes.max(axis=0)
    np.exp(np.maximum(planes, -30, out=planes), out=planes)
    planes /= planes.sum(axis=0)


def pixel_planes(scores: Scores) -> Array:
    """(classes, H, W): the scores at every pixel, interpolated bilinearly."""
    planes = np.ascontiguousarray(scores.values.transpose(2, 0, 1))
    if scores.stride == 1:
        return planes
    height, width = scores.window.shape
    finite = np.maximum(planes - planes.max(axis=0), -100)
    return np.stack(
        [cv2.resize(plane, None, fx=scores.stride, fy=scores.stride)[:height, :width] for plane in finite]
    )


@dataclass(frozen=True)
class Crop:
    """A part of an example, with all that the candidate weights share."""

    unary: Array
    lattice: Lattice
    classes: Array
    labels: Array

    @classmethod
    def of(cls, example: ScoredExample, window: Window, crf: DenseCrf) -> Self:
        scores = example.scores
        values = scores.values[window.within(scores.window).slices(scores.stride)]
        unary = pixel_planes(replace(scores, values=values, window=window))
        labels = example.labels[window.within(example.window).slices()].copy()
        return cls(unary, crf.lattice(example.codes["image"].over(window), window), scores.classes, labels)

    def tally(self, crf: DenseCrf) -> Array:
        return tally(self.labels, self.classes[crf.mean_field(self.unary, self.lattice).argmax(axis=0)])


def fitting_crops(examples: Sequence[ScoredExample], crf: DenseCrf, seed: int) -> list[Crop]:
    """Squares around random labelled pixels, from random examples: `FITTING_PIXELS` at most in all."""
    chosen = np.random.default_rng(seed).permutation(len(examples))[:FITTING_CROPS].tolist()

    def crop(index: int) -> Crop | None:
        example = examples[index]
        labelled = np.flatnonzero(example.labels != VOID)
        if not len(labelled):
            return None
        centre = divmod(int(np.random.default_rng([seed, index]).choice(labelled)), example.labels.shape[1])
        side = isqrt(FITTING_PIXELS // len(chosen))
        return Crop.of(example, square_around(centre, side, example.window, example.scores.stride), crf)

    return [found for found in thread_map(crop, chosen) if found]


def square_around(centre: tuple[int, int], side: int, outer: Window, stride: int) -> Window:
    """Moved and cut to lie in `outer`, from whose corner `centre` counts. It starts on a whole cell."""
    top, left = (
        max(0, min(middle - side // 2, length - side))
        for middle, length in zip(centre, outer.shape, strict=True)
    )
    square = Window(top, left, top + side, left + side).grown(0, outer.shape, stride)
    return Window(*(edge + start for edge, start in zip(square, outer[:2] * 2, strict=True)))
