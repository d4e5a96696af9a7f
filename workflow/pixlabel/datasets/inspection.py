"""One image and its mask, read once, and boiled down to what the survey needs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.datasets.masks.census import checked_mask
from pixlabel.datasets.masks.mask import Mask, MaskSource, MaskValue
from pixlabel.datasets.masks.noise import Findings, examine, showing_through
from pixlabel.datasets.volumes import Painted, seeming_aspect
from pixlabel.io.bands import Bands
from pixlabel.io.digests import digest_of_files
from pixlabel.io.geometry import Geometry
from pixlabel.io.images import three_bands
from pixlabel.io.looks import look_of, spread_sample
from pixlabel.io.normalising import Levels
from pixlabel.io.one_scale import widening
from pixlabel.io.rasters.raster import Patch
from pixlabel.io.reading import Look, Reading
from pixlabel.io.sources import Source

FEWEST_SAMPLES, MOST_VALUES = 5, 20  # of a mask value, for its brightness to count; and how many values do


@dataclass(frozen=True, slots=True)
class ImageFacts:
    geometry: Geometry
    pixels_digest: str  # equal across file formats
    file_digest: str
    bands: int  # in use
    bands_in_file: int
    white: float | None  # if it is an 8-bit picture, however it is stored
    has_gaps: bool
    look: Look | None  # None if no pixel is valid
    look_as_picture: Look | None
    levels: Levels | None  # None for 8-bit colour, which seldom needs them
    brightness: dict[MaskValue, Array]  # (2, bands): the middle and the spread under each value of the mask
    aspect: float | None  # of a volume: how many pixels apart its slices lie, or seem to


@dataclass(frozen=True, slots=True)
class Inspection:
    image: ImageFacts | None
    mask: Findings | None
    faults: dict[str, str]  # by their kind
    painted: Painted | None = None  # of a volume's mask


def inspect(image: Source, source: MaskSource, reading: Reading) -> Inspection:
    bands, mask, showing, facts = None, None, None, None
    faults: dict[str, str] = {}
    with _noting(faults, "unusable images"):
        bands = Bands.of(image, reading, any_count=True)
    with _noting(faults, "unusable masks"):
        mask = checked_mask(source, str(image), bands.raster.geometry if bands else None)
    with _noting(faults, "unusable images"):
        facts, showing = image_facts(bands, mask) if bands else (None, None)
    return Inspection(
        facts, examine(mask, showing) if mask else None, faults, Painted.of(mask) if mask else None
    )


@contextmanager
def _noting(faults: dict[str, str], kind: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        faults[kind] = str(error)


def image_facts(bands: Bands, mask: Mask | None) -> tuple[ImageFacts, Array | None]:
    """Also which of the mask's values show the image."""
    count, geometry = len(bands.chosen), bands.raster.geometry
    digest, samples, codes, has_gaps = hashlib.sha256(repr(bands.shape).encode()), [], [], False
    for window, patch in bands.strips():
        values = patch.values
        if patch.valid is not None:  # what stands for nodata is no part of the picture
            values, has_gaps = np.where(patch.valid[..., None], values, values.dtype.type(0)), True
            digest.update(np.packbits(patch.valid).data)
        digest.update(np.ascontiguousarray(three_bands(values) if count == 1 else values).data)
        samples.append(spread_sample(window, patch, bands.shape))
        if mask:
            codes.append(
                spread_sample(window, Patch(mask.codes[window.slices()][..., None], patch.valid), bands.shape)
            )
    sample = np.concatenate(samples)
    white = widening(sample) if count in (1, 3) else None
    look = look_of(sample, geometry.pixel_size, as_picture=False) if len(sample) else None
    as_picture = look_of(sample, geometry.pixel_size, as_picture=True) if look and count in (1, 3) else None
    plain_colour = white == 255 and as_picture is not None and as_picture.coloured
    under = np.concatenate(codes)[:, 0] if mask else sample[:0]
    facts = ImageFacts(
        geometry,
        digest.hexdigest()[:32],
        digest_of_files(bands.source),
        count,
        bands.in_file,
        white,
        has_gaps,
        look,
        as_picture,
        None if plain_colour else Levels.of(bands),
        _brightness(sample, under, mask) if mask and not plain_colour else {},
        (geometry.aspect or seeming_aspect(bands)) if geometry.stack.slices > 1 else None,
    )
    return facts, showing_through(mask, under, sample) if mask and as_picture else None


def _brightness(sample: Array, codes: Array, mask: Mask) -> dict[MaskValue, Array]:
    counts, found = np.bincount(codes, minlength=1), {}
    for code in np.argsort(-counts, kind="stable")[:MOST_VALUES]:
        if counts[code] >= FEWEST_SAMPLES:
            lower, middle, upper = np.quantile(sample[codes == code].astype(float), (0.16, 0.5, 0.84), axis=0)
            found[mask.mask_values[code]] = np.array([middle, (upper - lower) / 2])
    return found
