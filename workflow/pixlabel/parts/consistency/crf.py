"""A fully connected CRF with Potts potentials, by mean field (Krähenbühl and Koltun 2011)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import isqrt, log
from typing import TYPE_CHECKING, NamedTuple, Self

import cv2
import numpy as np

from pixlabel.core.grid import MOST_BANDS, VOID, Array, Scores, Window, in_groups_of_bands
from pixlabel.core.lazy import once
from pixlabel.core.protocols import Codes, ScoredExample
from pixlabel.core.threads import thread_map
from pixlabel.learn.quality import quality, tally
from pixlabel.parts.consistency.lattice import Lattice
from pixlabel.parts.consistency.mean_field import mean_field
from pixlabel.parts.contenders import contenders

if TYPE_CHECKING:
    from pixlabel.config.methods.crf import CrfSettings

OUT_OF_REACH = log(30)  # a class this far behind the best at every pixel has no region to spread from
WEIGHTS = {"appearance_weight": (1.5, 3.0, 6.0, 12.0), "smoothness_weight": (1.5, 3.0, 6.0)}
LEAST_GAIN = 0.0005  # in quality, for which a larger weight is worth its risk and its time
FITTING_PIXELS, FITTING_CROPS = 1_500_000, 60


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
        def nearby(beliefs: Array) -> Array:
            sigma = self.kernels.smoothness_sigma
            blur = partial(cv2.GaussianBlur, ksize=(2 * int(3 * sigma) + 1,) * 2, sigmaX=sigma)
            return np.float32(self.smoothness_weight) * in_groups_of_bands(blur, beliefs, MOST_BANDS)

        unary = field.unary
        if len(unary.classes) == 1 or not (self.appearance_weight or self.smoothness_weight):
            return unary
        lattice = field.lattice() if self.appearance_weight else Lattice.without_points()
        smoothing = nearby if self.smoothness_weight else None
        weight = float(self.appearance_weight)
        return replace(unary, values=mean_field(unary.values, lattice, weight, smoothing, self.iterations))


class Field(NamedTuple):
    """One window's unary term and lattice, which any weights can share."""

    unary: Scores  # of each pixel
    lattice: Callable[[], Lattice]

    @classmethod
    def of(cls, scores: Scores, image: Array, kernels: Kernels) -> Self:
        scores, (height, width) = contenders(scores, OUT_OF_REACH), scores.window.shape
        if scores.stride > 1:
            finite = np.maximum(scores.values - scores.values.max(axis=2, keepdims=True), -100)
            enlarge = partial(cv2.resize, dsize=None, fx=scores.stride, fy=scores.stride)
            values = in_groups_of_bands(enlarge, finite, MOST_BANDS)[:height, :width]
            scores = replace(scores, values=np.ascontiguousarray(values), stride=1)
        sigmas = kernels.position_sigma, kernels.colour_sigma
        return cls(scores, once(partial(Lattice.of, image, *scores.window[:2], *sigmas)))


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
        side = isqrt(FITTING_PIXELS // len(chosen))
        window = Window.square(centre, side, example.window.shape, scores.stride).moved(example.window)
        values = scores.values[window.within(scores.window).slices(scores.stride)]
        image = example.codes["image"].over(window).copy()  # copies, so that the example can be freed
        labels = example.labels[window.within(example.window).slices()].copy()
        return Field.of(replace(scores, values=values, window=window), image, kernels), labels

    return [found for found in thread_map(crop, chosen) if found]
