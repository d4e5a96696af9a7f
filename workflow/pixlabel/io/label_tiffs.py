"""Results as TIFF, strip by strip: on the image's map, or with its axes and sizes for Fiji and napari."""

import struct
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from pixlabel.core.colours import Colour
from pixlabel.core.grid import Array, ReadBox, squares
from pixlabel.io.decoding import MOST_PIXELS
from pixlabel.io.files import atomically
from pixlabel.io.geometry import Geometry
from pixlabel.io.label_values import LabelValues

DOCUMENT_NAME = 269  # a TIFF tag that GDAL keeps, and that ImageJ leaves to us
TILE = 256


def write_label_tiff(path: Path, read: ReadBox, values: LabelValues, geometry: Geometry, legend: str) -> None:
    palette = values.palette() if values.dtype in (np.uint8, np.uint16) else None
    write_tiff(path, read, values.dtype, geometry, palette=palette, nodata=values.invalid, name=legend)


def write_tiff(
    path: Path,
    read: ReadBox,
    dtype: np.dtype,
    geometry: Geometry,
    *,
    rgb: bool = False,
    palette: Mapping[int, Colour] | None = None,
    nodata: int | None = None,
    name: str = "",
) -> None:
    if geometry.place:
        from rasterio.windows import Window as Span

        with creating_geotiff(path, geometry, count=3 if rgb else 1, dtype=dtype, nodata=nodata) as dataset:
            dataset.update_tags(TIFFTAG_DOCUMENTNAME=name)
            if palette:
                dataset.write_colormap(1, palette)
            for box in geometry.strips(TILE):
                bands = np.moveaxis(np.atleast_3d(read(box)[0]), 2, 0)
                dataset.write(bands, window=Span.from_slices(*box.window.slices()))
        return
    import tifffile

    leading, large = geometry.stack.leading, geometry.box.size > MOST_PIXELS
    axes = "".join(leading) + "YX" + "S" * rgb
    if dtype not in (np.uint8, np.uint16) or large:  # which ImageJ's own format cannot hold
        options = _as_ome(geometry, axes) if leading or large or geometry.spacing else {}
    else:
        options = _as_imagej(geometry, axes) if leading or geometry.spacing else {}
    if palette and dtype == np.uint8 and not large:
        options["colormap"] = np.array(list(palette.values()), np.uint16).T * 257
    else:
        options["photometric"] = "rgb" if rgb else "minisblack"
    with atomically(path) as partial:
        tifffile.imwrite(
            partial,
            _tiles(read, geometry) if large else _planes(read, geometry),
            shape=(*leading.values(), *geometry.shape, *[3] * rgb),
            dtype=dtype,
            bigtiff=large,
            tile=(TILE, TILE) if large else None,
            compression="zlib",
            compressionargs={"level": 1},
            maxworkers=1,
            extratags=[(DOCUMENT_NAME, "s", 0, name, True)] if name else [],
            **options,
        )


def _planes(read: ReadBox, geometry: Geometry) -> Iterator[Array]:
    for box in geometry.strips(geometry.shape[0]):
        yield from np.ascontiguousarray(read(box))


def _tiles(read: ReadBox, geometry: Geometry) -> Iterator[Array]:
    for box in geometry.strips(TILE):
        for plane in read(box):
            yield from (plane[tile.slices()] for tile in squares(plane.shape, TILE))


def _as_imagej(geometry: Geometry, axes: str) -> dict[str, Any]:
    stack, options = geometry.stack, {}
    stated = {"axes": axes, "spacing": stack.spacing and stack.spacing * 1e6, "finterval": stack.interval}
    if geometry.spacing:
        stated["unit"] = "um"
        options["resolution"] = tuple(1e-6 / step for step in geometry.spacing[::-1])
    return {"imagej": True, "metadata": {key: value for key, value in stated.items() if value}, **options}


def _as_ome(geometry: Geometry, axes: str) -> dict[str, Any]:
    """Sizes are in micrometres. The identifier would be random, and two runs must write the same bytes."""
    steps = zip("ZYX", (geometry.stack.spacing, *(geometry.spacing or ())), strict=False)
    stated: dict[str, Any] = {f"PhysicalSize{axis}": step * 1e6 for axis, step in steps if step}
    stated |= {"TimeIncrement": geometry.stack.interval} if geometry.stack.interval else {}
    return {"ome": True, "metadata": {"axes": axes, "UUID": str(uuid.UUID(int=0)), **stated}}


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
