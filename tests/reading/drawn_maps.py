"""Small maps on disk: rasters with a place, and files of shapes."""

from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from rasterio import Affine, warp

UTM = "EPSG:32633"


def grid(column=0, size=10):
    return Affine(size, 0, 500_000 + 10 * column, 0, -size, 4_000_000)


GRID = grid()


def save_map(path, values, transform=GRID, crs=UTM, driver="GTiff", **profile):
    """`values` are (height, width) or (height, width, bands)."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    bands = np.moveaxis(np.atleast_3d(values), 2, 0)
    profile |= dict(zip(("count", "height", "width"), bands.shape, strict=True))
    with rasterio.open(path, "w", driver, dtype=bands.dtype, crs=crs, transform=transform, **profile) as file:
        file.write(bands)
    return str(path)


def save_shapes(path, shapes, crs=UTM, layer=None, **fields):
    """The shapes are given in the columns and rows of GRID."""

    def on_the_ground(points):
        return np.column_stack(warp.transform(UTM, crs, *(points * (GRID.a, GRID.e) + (GRID.c, GRID.f)).T))

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    columns = [np.array(cells, object if isinstance(cells[0], str) else None) for cells in fields.values()]
    placed = shapely.to_wkb(shapely.transform(shapes, on_the_ground))
    pyogrio.raw.write(
        path, placed, columns, list(fields), layer=layer, crs=crs, geometry_type=shapes[0].geom_type
    )
    return str(path)
