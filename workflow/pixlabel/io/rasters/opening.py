"""Which reader a source gets. Each library loads only when a file of its family is met."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce

import numpy as np
from PIL import Image

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Box
from pixlabel.io.decoding import MOST_IN_PIECES, decoding, is_tiff
from pixlabel.io.formats import (
    ARRAYS,
    MICROSCOPES,
    NIFTI,
    THROUGH_GDAL,
    envi_data,
    is_dicom,
    is_zarr,
    placing_files,
    split_member,
    why_unread,
)
from pixlabel.io.geometry import Geometry
from pixlabel.io.rasters.arrays import array_raster, matlab_array, npy_raster
from pixlabel.io.rasters.pictures import picture_raster, pillow_raster
from pixlabel.io.rasters.raster import Patch, Raster, both_valid
from pixlabel.io.sources import BandFiles, InMemory, Piece, Source


def open_raster(source: Source, axes: str | None = None, usual_bands: int | None = None) -> Raster:
    """`usual_bands` settles whether an array's last axis holds its bands."""
    assert not isinstance(source, Piece), "its bands are chosen from the whole image"
    if isinstance(source, BandFiles) and not is_dicom(source[0]):
        return _joined(source, axes)
    with decoding(source, "an image"):
        if isinstance(source, BandFiles):
            from pixlabel.io.rasters.dicom import dicom_raster

            raster = dicom_raster(source)
        else:
            raster = (
                _in_memory(source, axes, usual_bands)
                if isinstance(source, InMemory)
                else file_raster(source, axes, usual_bands)
            )
        if raster.geometry.box.size > MOST_IN_PIECES:
            raise InputError(
                f"is {raster.geometry.size_text}, past the limit of {MOST_IN_PIECES // 10**9:,} gigapixels."
            )
    return _naming_its_faults(raster, source)


def stated_axes(source: Source) -> str:
    """What a file says that its axes are. Empty if it leaves some unexplained, as any array does."""
    source = source.whole if isinstance(source, Piece) else source
    if isinstance(source, str) and not source.lower().endswith(ARRAYS):
        with suppress(InputError):
            if not (raster := open_raster(source)).pages:
                return raster.geometry.stack.axes + "C" * (raster.bands > 1)
    return ""


def box_of(piece: Piece) -> Box:
    return Box.of(slice(*span) for span in piece.spans)


def file_raster(
    path: str, axes: str | None = None, usual_bands: int | None = None, *, as_shown: bool = True
) -> Raster:
    name = path.lower()
    if reason := why_unread(path):
        raise InputError(reason)
    if name.endswith(".npy"):
        return npy_raster(path, axes, usual_bands)
    if name.endswith(".mat"):
        return array_raster(matlab_array(path), axes, usual_bands)
    if name.endswith(NIFTI):
        from pixlabel.io.rasters.nifti import nifti_raster

        return nifti_raster(path, axes)
    if is_zarr(path):
        from pixlabel.io.rasters.zarrs import zarr_raster

        return zarr_raster(path, axes, usual_bands)
    if (member := split_member(path))[0].lower().endswith(MICROSCOPES):
        from pixlabel.io.rasters.microscopes import microscope_raster

        return microscope_raster(*member)
    if is_dicom(path):
        from pixlabel.io.rasters.dicom import dicom_raster

        return dicom_raster([path], axes)
    if is_tiff(path):
        import tifffile

        from pixlabel.io.rasters.tiffs import is_for_gdal, tiff_raster

        with tifffile.TiffFile(path) as tiff:
            if not is_for_gdal(tiff):
                return placed(tiff_raster(tiff, axes, as_shown=as_shown), path)
    elif not name.endswith((*THROUGH_GDAL, ".dat", ".raw")):
        return placed(picture_raster(path), path)
    from pixlabel.io.rasters.maps import map_raster

    return map_raster((envi_data(path) or path) if name.endswith(".hdr") else path)


def placed(raster: Raster, path: str) -> Raster:
    """With the place that a world file beside it gives."""
    if not placing_files(path):
        return raster
    from pixlabel.io.rasters.maps import geometry_on_the_map

    geometry = geometry_on_the_map(path)
    return (
        replace(raster, geometry=geometry)
        if geometry.place and geometry.shape == raster.geometry.shape
        else raster
    )


def on_one_ground(grid: Geometry, other: Geometry) -> bool:
    """Whether two bands cover the same ground, at any resolution, or are plain pictures of one size."""
    if not (grid.place and other.place):
        return (grid.tall, grid.shape, grid.place) == (other.tall, other.shape, other.place)
    from pixlabel.io.places import largest_shift

    return largest_shift(grid, other) < 0.5


def _in_memory(source: InMemory, axes: str | None, usual_bands: int | None) -> Raster:
    if isinstance(source.content, Image.Image):
        return pillow_raster(source.content)
    raster = array_raster(np.asarray(source.content), axes, usual_bands)
    if not np.ma.is_masked(source.content):
        return raster
    hidden = array_raster(source.content.mask, axes, usual_bands)

    def read(box: Box, bands: Sequence[int]) -> Patch:
        return Patch(raster.read(box, bands).values, hidden.read(box, bands).values.sum(axis=2) == 0)

    return replace(raster, read=read)


def _naming_its_faults(raster: Raster, source: Source) -> Raster:
    def read(box: Box, bands: Sequence[int]) -> Patch:
        with decoding(source, "an image"):
            return raster.read(box, bands)

    return replace(raster, read=read)


def _joined(files: BandFiles, axes: str | None) -> Raster:
    """On the grid of the finest band."""
    rasters = [open_raster(file, axes and axes.replace("C", "")) for file in files]
    geometry = max((raster.geometry for raster in rasters), key=lambda geometry: geometry.shape)
    for index, (file, raster) in enumerate(zip(files, rasters, strict=True)):
        if raster.bands != 1 or not on_one_ground(raster.geometry, geometry):
            raise InputError(
                f"{file} is not one band on the grid of the other files of {files}. Leave it out."
            )
        if raster.geometry.shape != geometry.shape:
            from pixlabel.io.rasters.maps import map_raster

            rasters[index] = _naming_its_faults(map_raster(file, onto=geometry), file)
    dtype = np.result_type(*(raster.dtype for raster in rasters))

    def read(box: Box, bands: Sequence[int]) -> Patch:
        values, valid = zip(*(rasters[band].read(box, [0]) for band in bands), strict=True)
        return Patch(np.concatenate(values, axis=2, dtype=dtype), reduce(both_valid, valid))

    return Raster(geometry, len(rasters), dtype, read)
