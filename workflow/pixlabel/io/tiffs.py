"""TIFF files, whose samples and pages can mean nearly anything."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.io.decoding import check_size, turned


@dataclass(frozen=True)
class Layout:
    pages: tuple[int, ...]  # those of full size: no thumbnails or pyramid levels
    samples: int  # on each page
    alpha: bool  # the file marks its last sample as transparency
    plain: bool  # the samples are grey or RGB levels, and not palette indices, inks or single bits

    @property
    def bands(self) -> int:
        return len(self.pages) * self.samples


def layout(path: str | Path) -> Layout:
    with tifffile.TiffFile(path) as tiff:
        first = tiff.pages.first
        check_size(first.imagelength, first.imagewidth)
        if first.imagedepth > 1:
            raise InputError(f"is a volume of {first.imagedepth} slices. Save each as a file of its own.")
        pages = tuple(number for number, page in enumerate(tiff.pages) if page.shape == first.shape)
        levels = first.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and first.bitspersample > 1
        return Layout(
            pages,
            first.samplesperpixel,
            alpha=tuple(first.extrasamples) in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)),
            plain=levels or first.bitspersample > 8 or len(pages) > 1,
        )


def read_bands(path: str | Path, found: Layout, bands: tuple[int, ...]) -> Array:
    """(H, W, len(bands)), upright. Bands count through the samples of one page after another."""
    places = [divmod(band, found.samples) for band in bands]
    with tifffile.TiffFile(path) as tiff:
        pages = {page: _samples(tiff.pages[found.pages[page]].aspage()) for page in dict(places)}
        orientation = int(tiff.pages.first.tags.valueof("Orientation", 1))
    return turned(np.stack([pages[page][..., sample] for page, sample in places], axis=-1), orientation)


def _samples(page: tifffile.TiffPage) -> Array:
    pixels = page.asarray(maxworkers=1)
    return np.moveaxis(pixels, page.axes.index("S"), -1) if "S" in page.axes else pixels[..., None]
