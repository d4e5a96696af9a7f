"""NIfTI, through nibabel. Its header also carries the place of any other scan."""

import math
import threading
from dataclasses import replace
from typing import Any

import nibabel
import numpy as np

from pixlabel.core.grid import Array
from pixlabel.core.units import in_metres, in_seconds
from pixlabel.io.geometry import Turn
from pixlabel.io.rasters.raster import Raster, from_array

SMALL_FILE = 1 << 27  # a smaller file is read at once, since gzip cannot seek
SQUARE = 0.9999  # of the product of its edges, which a voxel that is not sheared holds
COARSE = 1.5  # times the other steps, from which an axis counts as that of the slices


def nifti_raster(path: str, axes: str | None) -> Raster:
    """The header says where its first three axes point. `axes` only tells bands from frames."""
    image: Any = nibabel.load(path, mmap=False, keep_file_open=True)
    fourth = "T" if axes and "T" in axes else "C" if axes and "C" in axes else "Q"
    own = f"XYZ{fourth}SUV"[: len(image.shape)] if len(image.shape) < 5 else "XYZTCUV"[: len(image.shape)]
    voxels = _Voxels(image.dataobj)
    small = math.prod(image.shape) * voxels.dtype.itemsize <= SMALL_FILE
    read = from_array(lambda: voxels[...] if small else voxels, own)
    raster = Raster.of(own, image.shape, voxels.dtype, read)
    return placed_scan(raster, nibabel.Nifti1Header.from_header(image.header, check=False))


class _Voxels:
    """Values that the header rescales come as float32, and not as nibabel's float64."""

    def __init__(self, proxy: Any) -> None:
        self._proxy, self._lock, self.shape = proxy, threading.Lock(), proxy.shape
        self.dtype = proxy.dtype if (proxy.slope, proxy.inter) == (1, 0) else np.dtype(np.float32)

    def __getitem__(self, spans: Any) -> Array:
        with self._lock:
            return np.asarray(self._proxy[spans], self.dtype)


def placed_scan(raster: Raster, header: Any) -> Raster:
    """With its voxel size, and turned to lie in the body as every other scan does."""
    length, time = header.get_xyzt_units()
    steps = _steps(header.get_best_affine()[:3, 2::-1])
    apart, down, across = (in_metres(step, "mm" if length == "unknown" else length) for step in steps)
    raster = raster.measured(apart, down, across, in_seconds(header["pixdim"][4], time))
    geometry = raster.geometry
    stack = geometry.stack if len(geometry.stack.axes) > 2 else replace(geometry.stack, axes="XY")
    raster = replace(raster, geometry=replace(geometry, stack=stack, header=header.binaryblock))
    return raster.turned(_upright(header, steps)) if stack.slices > 1 else raster


def _steps(edges: Array) -> Array:
    """Of a voxel. Under a tilted gantry, slices lie closer than its slanted edge is long."""
    steps = np.linalg.norm(edges, axis=0)
    if 0 < (volume := abs(np.linalg.det(edges))) < SQUARE * steps.prod():
        steps[0] *= volume / steps.prod()
    return steps.astype(np.float32)


def _upright(header: Any, steps: Array) -> Turn:
    """Slices run up the body, rows to the front and columns to the right, unless one axis is coarse."""
    towards, signs = nibabel.io_orientation(header.get_best_affine())[::-1].T
    if not (header["sform_code"] or header["qform_code"]) or np.isnan(towards).any():
        towards, signs = np.array([2, 1, 0]), np.ones(3)
    order = sorted(range(3), key=lambda axis: (steps[axis] < COARSE * np.median(steps), -towards[axis]))
    return Turn(tuple(order), tuple(bool(signs[axis] < 0) for axis in order))


def affine_of(header: bytes) -> Array:
    return np.asarray(nibabel.Nifti1Header(header, check=False).get_best_affine())


def middle_of(header: bytes) -> Array:
    """Where the middle of a scan lies in the body."""
    sizes = nibabel.Nifti1Header(header, check=False)["dim"][1:4]
    return np.asarray(nibabel.affines.apply_affine(affine_of(header), (sizes - 1) / 2))
