"""A fully connected CRF with Potts potentials, by mean field (Krähenbühl and Koltun 2011)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import isqrt, log
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from pixlabel.core.grid import VOID, Array, Scores, Window
from pixlabel.core.protocols import Codes, ScoredExample
from pixlabel.core.threads import thread_map
from pixlabel.learn.quality import quality, tally
from pixlabel.parts.consistency.lattice import Lattice

if TYPE_CHECKING:
    from pixlabel.config.methods.crf import CrfSettings

OUT_OF_REACH = log(30)  # a class this far behind the best at every pixel has no region to spread from
WEIGHTS = {"appearance_weight": (1.5, 3.0, 6.0, 12.0), "smoothness_weight": (1.5, 3.0, 6.0)}
LEAST_GAIN = 0.0005  # in quality, for which a larger weight is worth its risk and its time
FITTING_PIXELS, FITTING_CROPS = 1_500_000, 60

Filter = Callable[[Array], Array]


@dataclass(frozen=True)
class Kernels:
    position_sigma: float  # these two belong to the appearance kernel
    colour_sigma: float
    smoothness_sigma: float


@dataclass(frozen=True)
class DenseCrf:
    kernels: Kernels
    iterations: int
    appearance_weight: float = 0.0
    smoothness_weight: float = 0.0

    @classmethod
    def fit(cls, examples: Sequence[ScoredExample], settings: "CrfSettings") -> Self:
        """Raise one weight and then the other, for as long as crops of the examples are labelled better."""
        kernels = Kernels(
            settings.crf_position_sigma, settings.crf_colour_sigma, settings.crf_smoothness_sigma
        )
        best = cls(kernels, settings.crf_iterations)
        crops = fitting_crops(examples, kernels, settings.seed)
        if not crops:
            return best

        @cache
        def score(crf: DenseCrf) -> float:
            tallies = thread_map(lambda crop: tally(crop[1], crf.solve(crop[0]).labels()), crops)
            return quality(np.sum(list(tallies), axis=0))

        for name, weights in WEIGHTS.items():
            for weight in weights:
                candidate = replace(best, **{name: weight})  # type: ignore[arg-type]
                if score(candidate) < score(best):
                    break
                if score(candidate) > score(best) + LEAST_GAIN:
                    best = candidate
        return best

    def __call__(self, scores: Scores, codes: Codes) -> Scores:
        if scores.stride == 1 and not (self.appearance_weight or self.smoothness_weight):
            return scores
        return self.solve(Field.of(scores, codes["image"].over(scores.window), self.kernels))

    def solve(self, field: "Field") -> Scores:
        weighted = [
            (self.appearance_weight, field.mean_by_appearance),
            (self.smoothness_weight, field.mean_nearby),
        ]
        messages = [(weight, mean) for weight, mean in weighted if weight and len(field.classes) > 1]
        planes = mean_field(field.unary, messages, self.iterations) if messages else field.unary
        values = cv2.transpose(planes.reshape(len(planes), -1)).reshape(*planes.shape[1:], -1)
        return Scores(values, 1, field.classes, field.window)


@dataclass
class Field:
    """One window's unary term and filters, which any weights can share."""

    unary: Array  # (classes, H, W)
    classes: Array
    image: Array
    window: Window
    kernels: Kernels
    lattice: Lattice | None = None  # built when it is first needed

    @classmethod
    def of(cls, scores: Scores, image: Array, kernels: Kernels) -> Self:
        rows, columns, channels = scores.values.shape
        planes = cv2.transpose(scores.values.reshape(-1, channels)).reshape(channels, rows, columns)
        planes -= planes.max(axis=0)
        contenders = planes.max(axis=(1, 2)) > -OUT_OF_REACH
        unary = planes[contenders]
        if scores.stride > 1:
            height, width = scores.window.shape
            finite = np.maximum(unary, -100)
            enlarged = partial(cv2.resize, dsize=None, fx=scores.stride, fy=scores.stride)
            unary = np.stack([enlarged(plane)[:height, :width] for plane in finite])
        return cls(unary, scores.classes[contenders], image, scores.window, kernels)

    def mean_by_appearance(self, plane: Array) -> Array:
        # Not a cached_property: before Python 3.12, that holds one lock for all instances and threads.
        if self.lattice is None:
            sigmas = self.kernels.position_sigma, self.kernels.colour_sigma
            self.lattice = Lattice.of(self.image, self.window.top, self.window.left, *sigmas)
        return self.lattice.mean(plane)

    def mean_nearby(self, plane: Array) -> Array:
        sigma = self.kernels.smoothness_sigma
        side = 2 * int(3 * sigma) + 1
        return cv2.GaussianBlur(plane, (side, side), sigma)


def mean_field(unary: Array, messages: Sequence[tuple[float, Filter]], iterations: int) -> Array:
    """Log-beliefs. Each update adds to the unary term each kernel's mean of the beliefs, times its weight."""
    planes = unary.copy()
    for _ in range(iterations):
        soften(planes)
        for plane, own in zip(planes, unary, strict=True):
            plane[...] = sum((weight * mean(plane) for weight, mean in messages), own)
    return planes


def soften(planes: Array) -> None:
    """Softmax over the first axis, in place. The floor keeps out denormal numbers, which are very slow."""
    planes -= planes.max(axis=0)
    np.exp(np.maximum(planes, -30, out=planes), out=planes)
    planes /= planes.sum(axis=0)


def fitting_crops(
    examples: Sequence[ScoredExample], kernels: Kernels, seed: int
) -> list[tuple[Field, Array]]:
    """Fields and labels around random labelled pixels of random examples: about `FITTING_PIXELS` at most."""
    chosen = np.random.default_rng(seed).permutation(len(examples))[:FITTING_CROPS].tolist()

    def crop(index: int) -> tuple[Field, Array] | None:
        example = examples[index]
        scores, labelled = example.scores, np.flatnonzero(example.labels != VOID)
        if not len(labelled):
            return None
        centre = divmod(int(np.random.default_rng([seed, index]).choice(labelled)), example.labels.shape[1])
        window = square_around(centre, isqrt(FITTING_PIXELS // len(chosen)), example.window, scores.stride)
        values = scores.values[window.within(scores.window).slices(scores.stride)]
        image = example.codes["image"].over(window).copy()  # copies, so that the example can be freed
        labels = example.labels[window.within(example.window).slices()].copy()
        return Field.of(replace(scores, values=values, window=window), image, kernels), labels

    return [found for found in thread_map(crop, chosen) if found]


def square_around(centre: tuple[int, int], side: int, outer: Window, stride: int) -> Window:
    """Moved and cut to lie in `outer`, from whose corner `centre` counts. It starts on a whole cell."""
    top, left = (
        max(0, min(middle - side // 2, length - side))
        for middle, length in zip(centre, outer.shape, strict=True)
    )
    square = Window(top, left, top + side, left + side).grown(0, outer.shape, stride)
    return Window(
        outer.top + square.top, outer.left + square.left, outer.top + square.bottom, outer.left + square.right
    )
