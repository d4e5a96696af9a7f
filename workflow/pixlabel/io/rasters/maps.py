"""GeoTIFF, JPEG 2000, VRT and ENVI, through rasterio."""

import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning
from rasterio.vrt import WarpedVRT

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Box
from pixlabel.io.geometry import Geometry, Place
from pixlabel.io.places import spacing_on_the_ground
from pixlabel.io.rasters.raster import Patch, Raster

_WARNINGS = threading.Lock()  # their filters belong to the whole process


@contextmanager
def gdal_opened(path: str, mode: str = "r", **profile: Any) -> Iterator[Any]:
    # GDAL's cache would otherwise keep a twentieth of the machine's memory.
    with rasterio.Env(GDAL_CACHEMAX=128 << 20):
        with _WARNINGS, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            dataset = rasterio.open(Path(path), mode, **profile)
        with dataset:
            yield dataset


def map_raster(path: str, onto: Geometry | None = None) -> Raster:
    """`onto` is another grid over the same ground, such as that of a finer band."""

    def read(box: Box, bands: Sequence[int]) -> Patch:
        with gdal_opened(path) as dataset, ExitStack() as stack:  # an open dataset serves one thread only
            if onto and onto.place:
                grid = {
                    "transform": rasterio.Affine(*onto.place.transform),
                    "height": onto.shape[0],
                    "width": onto.shape[1],
                }
                dataset = stack.enter_context(WarpedVRT(dataset, resampling=Resampling.bilinear, **grid))
            span, numbers = (
                rasterio.windows.Window.from_slices(*box.window.slices()),
                [band + 1 for band in bands],
            )
            values = dataset.read(numbers, window=span, out_dtype=dtype)
            return Patch(np.moveaxis(values, 0, 2), _valid(dataset, numbers, span, values))

    with gdal_opened(path) as dataset:
        dtype, roles = np.result_type(*dataset.dtypes), dataset.colorinterp
        if dtype.kind == "c":
            raise InputError("holds complex numbers. Save their magnitude.")
        palette = (
            np.array(list(dataset.colormap(1).values()), np.uint8)[:, :3]
            if roles[0] == ColorInterp.palette
            else None
        )
        raster = Raster(
            onto or _geometry(dataset), dataset.count, dtype, read, palette=palette, nodata=dataset.nodata
        )
    # GDAL calls the fourth of four bytes alpha unless told otherwise, also where it is infrared.
    return replace(raster, alpha="unmarked") if len(roles) > 1 and roles[-1] == ColorInterp.alpha else raster


def geometry_on_the_map(path: str) -> Geometry:
    with gdal_opened(path) as dataset:
        return _geometry(dataset)


def _geometry(dataset: Any) -> Geometry:
    if dataset.transform.is_identity:
        return Geometry(dataset.shape)
    geometry = Geometry(
        dataset.shape, Place(dataset.crs.to_wkt() if dataset.crs else None, dataset.transform[:6])
    )
    return replace(geometry, spacing=spacing_on_the_ground(geometry))


def _valid(dataset: Any, numbers: list[int], span: Any, values: Array) -> Array | None:
    flags = dataset.mask_flag_enums[numbers[0] - 1]
    if MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags:
        return dataset.read_masks(numbers[0], window=span) > 0
    nodata = [dataset.nodatavals[number - 1] for number in numbers]
    if all(value is None for value in nodata):
        return None
    with np.errstate(over="ignore"):
        missing = (
            values
            == np.array(
                [math.nan if value is None else value for value in nodata],
                values.dtype if values.dtype.kind == "f" else float,
            )[:, None, None]
        )
    # In 8-bit colour, one band is often 0 or 255 in its own right.
    return ~(missing.all(axis=0) if values.dtype == np.uint8 and len(numbers) <= 4 else missing.any(axis=0))
