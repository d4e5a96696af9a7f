"""TIFF, as tifffile's series and axes describe it. In a scientific file the stored values are the data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import tifffile
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box, Window, cells
from pixlabel.io.decoding import check_size, turned
from pixlabel.io.rasters.planes import ReadPlane, from_planes, plane_shape, uncompressed
from pixlabel.io.rasters.raster import (
    Patch,
    Raster,
    Read,
    as_slice,
    checked_axes,
    from_array,
    is_ramp,
)
from pixlabel.io.rasters.tiff_spacing import steps_of

_MAP_TAGS = ("GeoKeyDirectoryTag", "ModelTiepointTag", "ModelTransformationTag", "GDAL_NODATA")
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def is_for_gdal(tiff: tifffile.TiffFile) -> bool:
    """Whether it has a place, a nodata value or a validity mask."""
    if any(name in tiff.pages.first.tags for name in _MAP_TAGS):
        return True
    return len(tiff.series) > 1 and any(series.keyframe.is_mask for series in tiff.series)


def tiff_raster(tiff: tifffile.TiffFile, axes: str | None, *, as_shown: bool) -> Raster:
    """`as_shown` turns a picture's palette or inks into colours. A mask is read as it is stored."""
    number, series = _main_series(tiff)
    page, path = series.keyframe, tiff.filehandle.path
    if (tiff.imagej_metadata or {}).get("images", 0) * page.size > series.size:
        raise OSError("the file is cut short")  # tifffile would give the planes that are left
    # A model keeps the `axes` of its training files. One with more or fewer axes may know its own.
    if (tiff.is_imagej or tiff.is_ome) and len(axes or "") != len(series.shape):
        axes = None
    own = checked_axes(axes, series.shape) if axes else series.axes

    def whole() -> Array:
        check_size(*raster.geometry.tall)
        return tifffile.imread(path, series=number, maxworkers=1)

    raster = Raster.of(own, series.shape, series.dtype, _windows(tiff, number, own) or from_array(whole, own))
    raster, bands = replace(raster.measured(*steps_of(tiff, page)), palette=_palette(page)), raster.bands
    if bands == page.samplesperpixel:
        marked = len(page.extrasamples) == 1 and page.extrasamples[0] in _ALPHAS
        # OpenCV writes alpha without marking it.
        unmarked = page.photometric == PHOTOMETRIC.RGB and bands == 4 and not page.extrasamples
        raster = replace(raster, alpha="yes" if marked else "unmarked" if unmarked else "no")
    if (orientation := int(page.tags.valueof("Orientation", 1))) != 1:
        raster = _turned(raster, orientation)
    return _shown(raster, tiff, page) if as_shown else raster


def _main_series(tiff: tifffile.TiffFile) -> tuple[int, tifffile.TiffPageSeries]:
    """The largest. The others are thumbnails or labels, unless they are as large."""
    areas = [series.keyframe.imagelength * series.keyframe.imagewidth for series in tiff.series]
    if (count := areas.count(max(areas))) > 1:
        raise InputError(f"holds {count} separate images. Save each as a file of its own.")
    number = areas.index(max(areas))
    return number, tiff.series[number]


def _windows(tiff: tifffile.TiffFile, number: int, axes: str) -> Read | None:
    """None if the pixels cannot be found without decoding them all."""
    series, path = tiff.series[number], tiff.filehandle.path
    page, shape = series.keyframe, plane_shape(axes, series.shape)
    if shape is None or series.is_multifile or page.imagedepth > 1:
        return None
    if series.dataoffset is not None and page.is_final:
        dtype = series.dtype.newbyteorder(tiff.byteorder)
        planes = math.prod(series.shape) // math.prod(shape)
        return from_planes(
            uncompressed(path, series.dataoffset, shape, planes, dtype), axes, series.shape, dtype
        )
    if shape != page.shaped[2:] or any(each is None for each in series):
        return None
    places = [(each.dataoffsets, each.databytecounts) for each in series if each]
    return from_planes(_segments(path, page, places), axes, series.shape, series.dtype)


def _segments(
    path: str, page: tifffile.TiffPage, places: list[tuple[tuple[int, ...], tuple[int, ...]]]
) -> ReadPlane:
    """Decodes the strips or tiles that a window touches."""
    separate, _, height, width, _ = page.shaped
    tall, wide = (
        (page.tilelength, page.tilewidth) if page.is_tiled else (min(page.rowsperstrip, height), width)
    )
    check_size(tall, wide)
    down, across, decode = cells(height, tall), cells(width, wide), page.decode
    tables = {"jpegtables": page.jpegtables, "jpegheader": page.jpegheader}

    def read(plane: int, window: Window, samples: list[int], into: Array) -> None:
        (offsets, counts), first = places[plane // separate], plane % separate * down * across
        with open(path, "rb") as file:
            for row, column in product(
                range(window.top // tall, cells(window.bottom, tall)),
                range(window.left // wide, cells(window.right, wide)),
            ):
                index = first + row * across + column
                if counts[index]:  # or the file leaves it out, as all zero
                    file.seek(offsets[index])
                    values = np.asarray(decode(file.read(counts[index]), index, **tables)[0])[0]
                    segment = Window(row * tall, column * wide, (row + 1) * tall, (column + 1) * wide)
                    shared = segment.overlap(window)
                    into[shared.within(window).slices()] = values[shared.within(segment).slices()][
                        ..., samples
                    ]

    return read


def _palette(page: tifffile.TiffPage) -> Array | None:
    if page.photometric != PHOTOMETRIC.PALETTE or page.colormap is None:
        return None
    return (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)


def _turned(raster: Raster, orientation: int) -> Raster:
    geometry = raster.geometry
    if orientation > 4:
        geometry = replace(
            geometry, shape=geometry.shape[::-1], spacing=geometry.spacing and geometry.spacing[::-1]
        )

    def upright() -> Array:
        planes = np.split(raster.whole().values, geometry.stack.planes)
        stack = np.stack([turned(plane, orientation) for plane in planes])
        return stack.reshape(geometry.stack.frames, -1, *stack.shape[1:])

    return replace(raster, geometry=geometry, read=from_array(upright, "TZYXC"))


def _shown(raster: Raster, tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> Raster:
    from_a_lab = tiff.is_imagej or tiff.is_ome
    inverted = page.photometric == PHOTOMETRIC.MINISWHITE and not (
        from_a_lab or page.software.startswith("tifffile")
    )
    palette, highest = raster.palette, 2**page.bitspersample - 1
    if palette is not None and page.bitspersample <= 8 and not (from_a_lab or is_ramp(palette)):
        return _converted(raster, 3, lambda values: palette[values[..., 0].astype(np.uint8)])
    if page.photometric == PHOTOMETRIC.SEPARATED and raster.bands in (4, 5):
        return _converted(
            raster,
            3,
            lambda values: np.rint((1 - values[..., :3] / highest) * (1 - values[..., 3:4] / highest) * 255),
        )
    # These compressions are JPEG's, whose decoders convert the colours themselves.
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (6, 7, 33003, 34892):
        return _converted(
            raster,
            3,
            lambda values: np.asarray(
                Image.frombytes("YCbCr", values.shape[1::-1], values.tobytes()).convert("RGB")
            ),
        )
    if page.bitspersample < 8 or (inverted and page.bitspersample == 8 and raster.bands == 1):
        levels = np.linspace(0, 255, highest + 1).round()[:: -1 if inverted else 1]
        return _converted(
            raster, raster.bands, lambda values: levels.astype(np.uint8)[values.astype(np.uint8)]
        )
    return raster


def _converted(raster: Raster, bands: int, convert: Callable[[Array], Array]) -> Raster:
    def read(box: Box, wanted: Sequence[int]) -> Patch:
        stored = raster.read(box, range(raster.bands)).values
        return Patch(convert(stored).astype(np.uint8, copy=False)[..., as_slice(wanted)])

    return replace(raster, bands=bands, dtype=np.dtype(np.uint8), read=read, alpha="no", palette=None)
