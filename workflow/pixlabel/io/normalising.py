"""Each band's range and noise, without specks, and the way from there to values of about 0 to 1."""

import math
from typing import NamedTuple, Self

import numpy as np

from pixlabel.core.grid import Array, along_rows
from pixlabel.io.bands import Bands
from pixlabel.io.reading import Normalisation

SAMPLED_PIXELS, SAMPLED_VALUES = 1 << 18, 1 << 22
SPECK = 30  # pixels at each end of a band that may be dead, hot or dust, or a thousandth of them
NOISE_ALONE = 7.5  # the range of an image of white noise, in typical steps
FAINTEST = 1 / 4  # of the usual contrast, below which an image counts as an empty field too
REACH = 4.0  # ranges beyond black or white at which values are cut off


class Levels(NamedTuple):
    """Of one image, for each band."""

    low: Array
    high: Array
    noise: Array  # the typical step between neighbouring pixels

    @classmethod
    def of(cls, bands: Bands) -> Self:
        """From evenly spread valid pixels, and their neighbours to the right."""
        bands = bands.overview()
        wanted = min(SAMPLED_PIXELS, SAMPLED_VALUES // len(bands.chosen))
        every = math.ceil(math.sqrt(math.prod(bands.shape) / wanted))
        samples, steps = [], []
        for window, (values, valid) in bands.strips():
            rows = slice(-window.top % every, None, every)
            values, valid = (
                values[rows],
                np.ones(values[rows].shape[:2], bool) if valid is None else valid[rows],
            )
            samples.append(values[:, ::every][valid[:, ::every]])
            pairs = valid[:, :-1:every] & valid[:, 1::every]
            steps.append(np.abs(values[:, 1::every][pairs].astype(float) - values[:, :-1:every][pairs]))
        return cls(*_without_specks(np.concatenate(samples)), _typical(np.concatenate(steps)))

    def range(self, usual_contrast: Array) -> tuple[Array, Array]:
        """Black and white. An empty field is not stretched until its noise looks like objects."""
        empty = self.high - self.low < np.maximum(NOISE_ALONE, FAINTEST * usual_contrast) * self.noise
        return self.low, np.maximum(self.high, self.low + empty * usual_contrast * self.noise)


def black_and_white(bands: Bands, normalisation: Normalisation) -> tuple[Array, Array]:
    black, white = np.array(normalisation.black), np.array(normalisation.white)
    if not normalisation.per_image:
        return black, white
    low, high = Levels.of(bands).range(np.array(normalisation.contrast))
    return low, np.where(high > low, high, low + white - black)


def normalised(values: Array, black: Array, white: Array) -> Array:
    """float32. The subtraction comes first, since a narrow band may lie on a large offset."""
    kind = np.result_type(values.dtype, np.float32)
    units = values - along_rows(black.astype(kind), values)
    units *= along_rows((1 / (white - black)).astype(kind), values)
    return np.clip(units, -REACH, 1 + REACH, out=units).astype(np.float32, copy=False)


def _without_specks(samples: Array) -> tuple[Array, Array]:
    if not len(samples):
        return np.zeros(samples.shape[1]), np.zeros(samples.shape[1])
    ordered = np.sort(samples.T, axis=1).astype(float)
    outliers = min(max(SPECK, len(samples) // 1000), len(samples) // 20)
    low, high = ordered[:, outliers], ordered[:, -1 - outliers]
    return np.where(low < high, low, ordered[:, 0]), np.where(low < high, high, ordered[:, -1])


def _typical(steps: Array) -> Array:
    """The median, which edges and specks leave alone. It is 0 for most of a clipped or a drawn image."""
    return np.median(steps, axis=0) if len(steps) else np.zeros(steps.shape[1])
