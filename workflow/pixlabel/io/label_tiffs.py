"""Labels and probabilities as TIFF: on the image's map, or with its pixel size as Fiji and napari read it."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from pixlabel.core.grid import Array
from pixlabel.io.files import atomically
from pixlabel.io.geometry import Geometry
from pixlabel.io.label_values import LabelValues

DOCUMENT_NAME = 269  # a TIFF tag that GDAL keeps, and that ImageJ leaves to us


def write_label_tiff(path: Path, stored: Array, values: LabelValues, geometry: Geometry, legend: str) -> None:
    if geometry.place:
        with creating_geotiff(path, geometry, count=1, dtype=stored.dtype, nodata=values.invalid) as dataset:
            dataset.update_tags(TIFFTAG_DOCUMENTNAME=legend)
            if stored.dtype in (np.uint8, np.uint16):
                dataset.write_colormap(1, values.palette())
            dataset.write(stored, 1)
        return
    import tifffile

    options: dict[str, Any] = {}
    if stored.dtype == np.uint8:
        options["colormap"] = np.array(list(values.palette().values()), np.uint16).T * 257
    if geometry.spacing:
        down, across = geometry.spacing
        # ImageJ has no signed 32 bits. A plain TIFF gives its pixels' size in centimetres.
        options |= (
            {"imagej": True, "metadata": {"unit": "um"}, "resolution": (1e-6 / across, 1e-6 / down)}
            if stored.dtype in (np.uint8, np.uint16)
            else {"resolutionunit": "centimeter", "resolution": (1e-2 / across, 1e-2 / down)}
        )
    with atomically(path) as partial:
        tifffile.imwrite(
            partial,
            stored,
            compression="zlib",
            maxworkers=1,
            extratags=[(DOCUMENT_NAME, "s", 0, legend, True)],
            **options,
        )


@contextmanager
def creating_geotiff(path: Path, geometry: Geometry, **profile: Any) -> Iterator[Any]:
    from rasterio import Affine

    from pixlabel.io.rasters.maps import gdal_opened

    height, width = geometry.shape
    if geometry.place:
        profile |= {"crs": geometry.place.crs, "transform": Affine(*geometry.place.transform)}
    layout = {"driver": "GTiff", "tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
    with atomically(path) as partial:
        with gdal_opened(str(partial), "w", height=height, width=width, **layout, **profile) as dataset:
            yield dataset
        _check_whole(partial, path)


def _check_whole(partial: Path, path: Path) -> None:
    """GDAL writes its last blocks as it closes, and only logs a failure to."""
    import tifffile

    with suppress(tifffile.TiffFileError, IndexError, struct.error), tifffile.TiffFile(partial) as tiff:
        page = tiff.pages.first
        if (
            min(page.databytecounts)
            and max(map(add, page.dataoffsets, page.databytecounts)) <= tiff.filehandle.size
        ):
            return
    raise OSError(f"{path} could not be written whole. Is the disk full?")
