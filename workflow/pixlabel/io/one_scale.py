"""To 8 bits by one scale for all bands: for pictures that were stored deeper, and for models of format 1."""

import logging
import math
from collections.abc import Iterable

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.core.workload import WIDENED_PIXELS
from pixlabel.io.reading import Reading

log = logging.getLogger(__name__)

Range = tuple[float, float]
_SAMPLED_VALUES = 1 << 20


def on_one_scale(bands: Array, reading: Reading, source: str) -> Array:
    if bands.dtype == np.uint8:
        return bands
    if reading.white is None:  # trained on 8-bit files, so there is no stored scale to follow
        black, white = common_scale([value_range(bands)])
    else:
        black, white = reading.black, reading.white
    if bands.dtype.kind == "f":
        check_units(value_range(bands), white, source)
    levels, beyond = eight_bits(bands, black, white)
    if beyond > 0.01:
        message = (
            "%s: %.0f%% of the values lie beyond the training images' range, %g to %g, and were compressed."
        )
        log.warning(message, source, 100 * beyond, black, white)
    return levels


def widening(values: Array) -> float | None:
    """The white of an 8-bit picture from which these values were widened, or None if they were not."""
    if values.dtype == np.uint8:
        return 255
    for white in (65535,) if values.dtype == np.uint16 else (1, 255):
        levels = values * (255 / white)
        if ((levels >= 0) & (levels < 255.5) & (np.abs(levels - np.rint(levels)) < 0.001)).all():
            return white
    return None


def value_range(pixels: Array) -> Range:
    """The lowest and highest value, leaving out dead and hot pixels."""
    step = math.ceil(math.sqrt(pixels.size / _SAMPLED_VALUES))
    values = pixels[::step, ::step].ravel()
    values = values[np.isfinite(values)]
    if not values.any():
        return 0.0, 0.0
    if values.dtype == np.uint16 and not (values % 257).any():  # an 8-bit picture, widened
        return 0.0, 65535.0
    outliers = 3 + values.size // 10_000 if values.size > 100 else 0
    ranks = [outliers, values.size - 1 - outliers]
    low, high = np.partition(values, ranks)[ranks]
    return (float(low), float(high)) if low < high else (float(values.min()), float(values.max()))


def common_scale(ranges: Iterable[Range]) -> Range:
    """Black and white for these images. Both are round, so that one more image seldom changes them."""
    lows, highs = zip(*ranges, strict=True)
    low, high = min(lows), max(highs)
    if 0 < 8 * (high - low) < high and high > 255:  # a narrow band on a large offset, as in thermal images
        step = _power_of_two(high - low) / 2
        return math.floor(low / step) * step, math.ceil(high / step) * step
    black = -_power_of_two(-low) if low < -high / 64 else 0.0
    if high <= 0 or 1 / 16 < high <= 1:
        return black, 1.0 if high > 0 or black == 0 else 0.0
    if high < 16:
        return black, _power_of_two(high)
    return black, max(_power_of_two(high + 1) - 1, 255.0)


def check_units(values: Range, white: float, source: str) -> None:
    """An image of fractions would turn black on the scale of integer images."""
    if white >= 255 and 0 < values[1] <= 1:
        raise InputError(
            f"{source} holds values up to 1, but the training images go to {white:g}. Rescale it."
        )


def eight_bits(pixels: Array, black: float, white: float) -> tuple[Array, float]:
    """The pixels as uint8, and the share of them beyond black and white.

    The scale is linear. Only an image that goes beyond it has its ends bent, so that order is kept and
    nothing is clipped. The bend takes as many levels as the share of such pixels earns: one for a hot pixel.
    """
    gain = 255 / (white - black)
    strips = np.array_split(pixels, min(math.ceil(pixels.size / WIDENED_PIXELS), len(pixels)))
    excess = np.array([_excess(_levels(strip, black, gain)) for strip in strips])
    below, above = excess[:, :2].sum(axis=0) / pixels.size
    bottom, top = excess[:, 2].min(), excess[:, 3].max()
    result = []
    for strip in strips:
        levels = np.clip(_levels(strip, black, gain), bottom, top)  # only infinities lie outside
        if above:
            levels = _shoulder(levels, top, above)
        if below:
            levels = 255 - _shoulder(255 - levels, 255 - bottom, below)
        result.append(np.rint(levels).astype(np.uint8))
    return np.concatenate(result), float(below + above)


def _power_of_two(value: float) -> float:
    return 2.0 ** math.ceil(math.log2(value))


def _levels(pixels: Array, black: float, gain: float) -> Array:
    levels = (pixels.astype(np.float64) - black) * gain
    levels[np.isnan(levels)] = 0
    return levels


def _excess(levels: Array) -> tuple[int, int, float, float]:
    """How many levels lie below 0 and above 255, and how far they reach."""
    below, above = levels[levels < -0.49], levels[levels > 255.49]
    bottom, top = below[np.isfinite(below)].min(initial=0), above[np.isfinite(above)].max(initial=255)
    return below.size, above.size, bottom, top


def _shoulder(levels: Array, top: float, share: float) -> Array:
    """A monotone curve that leaves the identity at a knee, with slope 1, and takes `top` to 255."""
    room = min(math.ceil(255 * share), 96)
    knee = 255 - room
    past = np.maximum(levels - knee, 0)
    return np.minimum(levels, knee) + past / (1 + past * (1 / room - 1 / (top - knee)))
