"""Where pixels land on the ground, and how much of it they cover."""

import math

import numpy as np
from rasterio import Affine, warp
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS

from pixlabel.core.grid import Array
from pixlabel.io.geometry import Geometry, Place

EQUAL_AREA = "EPSG:6933"
TRUE_TO_SCALE = 0.01  # a projection this close to the ground is taken at its word, as a GIS does


def located(points: Array, source: Place, target: Place) -> Array:
    """(n, 2) columns and rows of one grid, on another. A grid without a CRS is taken to share the other's."""
    x, y, ones = _matrix(source) @ np.vstack([points.T, np.ones(len(points))])
    if source.crs and target.crs and source.crs != target.crs:
        x, y = warp.transform(source.crs, target.crs, x, y)
    return np.linalg.solve(_matrix(target), [x, y, ones])[:2].T


def _matrix(place: Place) -> Array:
    return np.reshape([*place.transform, 0, 0, 1], (3, 3))


def largest_shift(grid: Geometry, other: Geometry) -> float:
    """How far, in pixels of `other`, the corners of the two grids lie apart."""
    assert grid.place and other.place
    corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)], float)
    try:
        landed = located(corners * grid.shape[::-1], grid.place, other.place)
    except CPLE_BaseError:  # too far away for the other's projection
        return math.inf
    return float(np.nan_to_num(np.abs(landed - corners * other.shape[::-1]), nan=math.inf).max())


def row_areas(geometry: Geometry) -> Array | None:
    """The square metres of a pixel in each row. They differ in degrees and in Mercator's projection."""
    place, (height, width) = geometry.place, geometry.shape
    if place is None or place.crs is None:
        return None
    crs = CRS.from_wkt(place.crs)
    if not (crs.is_projected or crs.is_geographic):
        return None
    rows = np.linspace(0, height - 1, min(height, 65))
    corners = np.array(
        [(width / 2 + right, row + down) for row in rows for right, down in ((0, 0), (1, 0), (0, 1))]
    )
    corner, right, below = (
        located(corners, place, Place(EQUAL_AREA, Affine.identity()[:6])).reshape(-1, 3, 2).swapaxes(0, 1)
    )
    true = np.abs(np.linalg.det(np.stack([right - corner, below - corner], axis=1)))
    if crs.is_projected:
        nominal = abs(Affine(*place.transform).determinant) * crs.linear_units_factor[1] ** 2
        if np.abs(true / nominal - 1).max() < TRUE_TO_SCALE:
            return np.full(height, nominal)
    return np.interp(np.arange(height), rows, true)


def spacing_on_the_ground(geometry: Geometry) -> tuple[float, float] | None:
    try:
        areas = row_areas(geometry)
    except CPLE_BaseError:  # another planet, or coordinates outside the projection
        return None
    if areas is None or not 0 < (area := areas[len(areas) // 2]) < math.inf:
        return None
    return math.sqrt(area), math.sqrt(area)
