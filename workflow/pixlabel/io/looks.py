"""Whether an image is like those that a model learnt from."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pixlabel.core.grid import Array, Window
from pixlabel.core.units import length_text
from pixlabel.io.one_scale import widening
from pixlabel.io.rasters.raster import Patch
from pixlabel.io.reading import Familiar, Look, Reading

SAMPLED = 4096  # pixels
TALL, FEWEST_COLUMNS = 4, 32
EXTREMES = 0.02  # of them, at each end
LEEWAY = 0.2  # of the training images' widest range
SIZE_LEEWAY = 1.1
GREY = 3  # levels between an 8-bit pixel's bands, which compression can put there


def spread_sample(window: Window, patch: Patch, shape: tuple[int, ...]) -> Array:
    """(n, bands): a strip's share of evenly spread valid pixels."""
    every = math.ceil(math.sqrt(shape[0] * shape[1] / SAMPLED))
    # A stack is very tall, and would otherwise be seen at its left edge, in the same rows of each plane.
    across = min(every, math.ceil(shape[1] / FEWEST_COLUMNS)) if shape[0] > TALL * shape[1] else every
    down = every if across == every else every**2 // across | 1
    chosen = np.s_[-window.top % down :: down, ::across]
    values = patch.values[chosen]
    return values.reshape(-1, values.shape[2]) if patch.valid is None else values[patch.valid[chosen]]


def look_of(samples: Array, pixel_size: float | None, *, as_picture: bool) -> Look:
    """From (n, bands) stored values. A picture has three bands, and 8 bits unless it is truly deeper."""
    by_band = np.ascontiguousarray(samples.T)
    ends = np.sort(by_band, axis=1, kind="stable")[
        :, [int(EXTREMES * len(samples)), -1 - int(EXTREMES * len(samples))]
    ].astype(float)
    coloured = False
    if as_picture:
        unit = (widening(samples) or 255) / 255
        ends = np.resize(ends, (3, 2)) / unit
        coloured = bool((by_band.max(axis=0) - by_band.min(axis=0)).max() > GREY * unit)
    return Look(tuple(ends[:, 0].tolist()), tuple(ends[:, 1].tolist()), coloured, pixel_size)


def familiar_with(looks: Sequence[Look]) -> Familiar:
    sizes = [look.pixel_size for look in looks if look.pixel_size]

    def bound(extreme: Callable[..., Any]) -> Look:
        low, high = (
            tuple(extreme(ends, axis=0).tolist())
            for ends in zip(*((look.low, look.high) for look in looks), strict=True)
        )
        return Look(
            low,
            high,
            bool(extreme([look.coloured for look in looks])),
            float(extreme(sizes)) if sizes else None,
        )

    return Familiar(bound(np.min), bound(np.max))


def strangeness(look: Look, familiar: Familiar, reading: Reading) -> Iterator[str]:
    """Each is the rest of a sentence that starts with the image's name."""
    least, most = familiar.least, familiar.most
    if reading.bands is None and look.coloured not in (least.coloured, most.coloured):
        own, others = ("in colour", "grey") if look.coloured else ("grey", "in colour")
        yield f"is {own}, but the training images were {others}."
    elif not (reading.normalisation and reading.normalisation.per_image):
        yield from _other_range(look, least, most, pictures=reading.bands is None)
    if (
        (size := look.pixel_size)
        and least.pixel_size
        and most.pixel_size
        and not least.pixel_size / SIZE_LEEWAY <= size <= most.pixel_size * SIZE_LEEWAY
    ):
        done = (
            "It was resampled."
            if reading.scale_for(size) != 1
            else "That is too far to resample: check its unit."
        )
        usual = length_text(reading.pixel_size or 0)
        yield f"has pixels of {length_text(size)}, but the training images had {usual}. {done}"


def _other_range(look: Look, least: Look, most: Look, *, pictures: bool) -> Iterator[str]:
    ends, lowest, highest = (np.array([each.low, each.high]) for each in (look, least, most))
    leeway = LEEWAY * (highest[1] - lowest[0])
    beyond = np.flatnonzero(((ends < lowest - leeway) | (ends > highest + leeway)).any(axis=0))
    if len(beyond) > ends.shape[1] // 8:  # of many bands, a few are mere noise
        band = beyond[0]
        where = "" if pictures or ends.shape[1] == 1 else f" in band {band}"
        yield (
            f"runs from {ends[0, band]:g} to {ends[1, band]:g}{where}, but the training images ran from "
            f"{_span(lowest[0, band], highest[0, band])} to {_span(lowest[1, band], highest[1, band])}."
        )


def _span(least: float, most: float) -> str:
    return f"{least:g}" if least == most else f"{least:g}–{most:g}"
