"""The features of `quick`: filters on the principal components of all bands."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from pixlabel.core.grid import Array, Window
from pixlabel.core.protocols import Codes
from pixlabel.features.band_cues import FEW_BANDS
from pixlabel.features.depth_filters import DEPTH_FILTER_COUNT, depth_filters, depth_weights
from pixlabel.features.gaussian import blurred
from pixlabel.features.shape_filters import FILTER_COUNT, MARGIN, SIGMAS, shape_filters

MOST_COMPONENTS = 24
MOST_SHAPED = 3  # components that get every filter
SHAPED_SHARE = 0.15  # of the variance, which earns a component that
NEGLIGIBLE = 1e-5  # of the variance: what is left of colour in a grey picture
SPECTRUM_SIGMAS = (0.7,)


@dataclass(frozen=True)
class BandFilters:
    mean: Array  # (bands,)
    components: Array  # (bands, components), each scaled to a variance of one
    shaped: int  # the leading components, which get every filter
    sigmas: tuple[float, ...]  # by which the others are smoothed
    deep: bool = False  # whether the leading components are also filtered across slices

    @classmethod
    def fit(cls, values: Array, steps: Array) -> Self:
        """From the (n, bands) values of some pixels, and the steps from each to its neighbour."""
        mean, covariance = values.mean(axis=0, dtype=np.float64), _covariance(values)
        if len(mean) > FEW_BANDS:
            # Minimum noise fractions (Green et al. 1988). A spectrum tells much by itself, and its wide
            # surroundings would mostly tell which field a pixel lies in.
            noise = _covariance(steps) + 1e-7 * np.eye(len(mean))
            whitening = np.linalg.inv(np.linalg.cholesky(noise)).T
            variances, axes = _principal(whitening.T @ covariance @ whitening)
            return cls._of(mean, whitening @ axes, variances, MOST_COMPONENTS, 0, SPECTRUM_SIGMAS)
        spread = np.sqrt(covariance.diagonal()) + 1e-6
        variances, axes = _principal(covariance / np.outer(spread, spread))
        shares = variances / variances.sum()
        kept, shaped = (max(int((shares > least).sum()), 1) for least in (NEGLIGIBLE, SHAPED_SHARE))
        return cls._of(mean, axes / spread[:, None], variances, kept, min(shaped, MOST_SHAPED), SIGMAS)

    @classmethod
    def _of(
        cls, mean: Array, axes: Array, variances: Array, kept: int, shaped: int, sigmas: tuple[float, ...]
    ) -> Self:
        components = (axes / np.sqrt(variances))[:, :kept]
        return cls(mean.astype(np.float32), components.astype(np.float32), shaped, sigmas)

    @property
    def length(self) -> int:
        return self.shaped * (FILTER_COUNT + self.deep * DEPTH_FILTER_COUNT) + (
            self.components.shape[1] - self.shaped
        ) * len(self.sigmas)

    def __call__(self, codes: Codes, window: Window) -> Array:
        """(length, height, width) float32. A pixel's values do not depend on the window."""
        region = window.grown(MARGIN if self.shaped else math.ceil(3 * max(self.sigmas) + 1), codes.shape)
        bands = codes.bands_over(region)
        flat = (
            self.components.T @ bands.reshape(-1, len(self.mean)).T - (self.mean @ self.components)[:, None]
        )
        components, features = (
            flat.reshape(-1, *region.shape),
            np.empty((self.length, *region.shape), np.float32),
        )
        for index, component in enumerate(components[: self.shaped]):
            shape_filters(component, features[index * FILTER_COUNT :][:FILTER_COUNT])
        planes = iter(features[self.shaped * FILTER_COUNT :])
        for component, sigma in product(components[self.shaped :], self.sigmas):
            blurred(component, sigma, next(planes))
        for plane, filtered in zip(planes, self._across_slices(codes, region), strict=True):
            plane[...] = filtered
        return features[:, *window.within(region).slices()]

    def _across_slices(self, codes: Codes, region: Window) -> Iterator[Array]:
        if self.deep and self.shaped and codes.volume:
            weights = depth_weights(codes.volume.aspect)
            first = codes.slice_index - weights.shape[2] // 2
            bands = codes.volume.over(range(first, first + weights.shape[2]), region)
            for axis in self.components.T[: self.shaped]:
                # BLAS is slow with a single band.
                component = bands[..., 0] * axis if len(axis) == 1 else bands @ axis
                yield from depth_filters(component - self.mean @ axis, weights)


def _covariance(samples: Array) -> Array:
    return np.atleast_2d(np.cov(samples, rowvar=False, bias=True))


def _principal(covariance: Array) -> tuple[Array, Array]:
    """The variances and axes, strongest first. An axis points the way in which most bands grow."""
    variances, axes = np.linalg.eigh(covariance)
    return np.maximum(variances[::-1], 1e-12), (axes * np.where(axes.sum(axis=0) < 0, -1, 1))[:, ::-1]
