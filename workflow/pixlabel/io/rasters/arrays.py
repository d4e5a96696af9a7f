"""Arrays: in memory, and in `.npy` and `.mat` files."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array
from pixlabel.io.rasters.planes import from_planes, plane_shape, uncompressed
from pixlabel.io.rasters.raster import Raster, checked_axes, from_array


def array_raster(array: Array, axes: str | None, usual_bands: int | None = None) -> Raster:
    """Without `axes`, it is (height, width) or (height, width, bands)."""
    if array.size == 0 or array.dtype.kind not in "buif":
        raise InputError(f"has shape {array.shape} and type {array.dtype}. Give (height, width, bands).")
    own = named_axes(array.shape, axes, usual_bands)
    raster = Raster.of(own, array.shape, array.dtype, from_array(lambda: array, own))
    return replace(raster, alpha="unmarked") if own == "YXC" and raster.bands in (2, 4) else raster


def npy_raster(path: str, axes: str | None, usual_bands: int | None = None) -> Raster:
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    raster, own = array_raster(mapped, axes, usual_bands), axes or "YXC"[: mapped.ndim]
    if mapped.flags.c_contiguous and (shape := plane_shape(own, mapped.shape)):
        planes = uncompressed(path, mapped.offset, shape, mapped.size // math.prod(shape), mapped.dtype)
        return replace(raster, read=from_planes(planes, own, mapped.shape, mapped.dtype))
    return raster


def matlab_array(path: str) -> Array:
    """The one picture among a file's variables. Scalars and lists, such as wavelengths, are passed over."""
    import h5py
    from scipy.io import loadmat

    if h5py.is_hdf5(path):  # version 7.3, which stores the axes in reverse
        with h5py.File(path, "r", locking=False) as file:
            variables = {name: item[...].T for name, item in file.items() if isinstance(item, h5py.Dataset)}
    else:
        variables = loadmat(path)
    pictures = {
        name: value
        for name, value in variables.items()
        if isinstance(value, np.ndarray)
        and value.dtype.kind in "buif"
        and sum(side > 1 for side in value.shape) > 1
    }
    if len(pictures) != 1:
        raise InputError(
            f"holds {len(pictures)} matrices ({', '.join(pictures) or 'none'}). Save exactly one in it."
        )
    return next(iter(pictures.values()))


def named_axes(shape: Sequence[int], axes: str | None, usual_bands: int | None) -> str:
    if axes:
        return checked_axes(axes, shape)
    if len(shape) not in (2, 3):
        raise InputError(f"has shape {tuple(shape)}. Give (height, width, bands), or name its `axes`.")
    if len(shape) == 3 and usual_bands != shape[2] > 4 and shape[0] < min(shape[1:]):
        raise InputError(
            f"has shape {tuple(shape)}, and may have its bands or slices first. Give `axes`: CYX, ZYX or YXC."
        )
    return "YXC"[: len(shape)]
