"""DICOM, through pydicom: one picture, a file of several frames, or a series with a file for each slice."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import nibabel
import numpy as np
import pydicom
from pydicom.pixels import apply_modality_lut, pixel_array

from pixlabel.core.errors import InputError
from pixlabel.core.grid import Array, Window
from pixlabel.core.units import in_metres, in_seconds
from pixlabel.io.decoding import check_size
from pixlabel.io.rasters.nifti import placed_scan
from pixlabel.io.rasters.planes import from_planes
from pixlabel.io.rasters.raster import Raster, as_slice

SAME_PLACE, UNEVEN = 0.01, 0.1  # in millimetres; and as a share of the step between slices


def header_of(path: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # of faults in fields that we do not read
        return pydicom.dcmread(path, stop_before_pixels=True)


def dicom_raster(paths: Sequence[str], axes: str | None = None) -> Raster:
    headers = list(map(header_of, paths))
    first = headers[0]
    if "Rows" not in first:
        raise InputError("holds no picture. Leave it out.")
    if len({(each.Rows, each.Columns) for each in headers}) > 1:
        raise InputError("holds slices of several sizes. Put each series in a folder of its own.")
    check_size(first.Rows, first.Columns)
    planes = [
        _Plane(path, header, index)
        for path, header in zip(paths, headers, strict=True)
        for index in range(int(header.get("NumberOfFrames") or 1))
    ]
    affine, leading = None, {"Q": len(planes)}
    if len(planes) > 1 and _have_places(planes, len(paths)):
        planes, leading, affine = _in_order(planes)
    elif named := [axis for axis in axes or "T" * ("FrameTime" in first) if axis in "TZC"]:
        leading = {named[0]: len(planes)}
    samples = int(first.get("SamplesPerPixel", 1))
    own, shape = "".join(leading) + "YXS", (*leading.values(), first.Rows, first.Columns, samples)
    dtype = np.dtype(
        np.uint8 if first.BitsAllocated == 8 and not planes[0].get("RescaleSlope") else np.float32
    )

    def read(plane: int, window: Window, wanted: list[int], into: Array) -> None:
        into[...] = np.atleast_3d(planes[plane].values())[window.slices()][..., as_slice(wanted)]

    raster = Raster.of(own, shape, dtype, from_planes(read, own, shape, dtype))
    if affine is not None:
        header = nibabel.Nifti1Header()
        header.set_data_shape((first.Columns, first.Rows, leading["Z"]))
        header.set_qform(affine, "scanner")
        header.set_sform(affine, "scanner")
        header.set_xyzt_units("mm")
        return placed_scan(raster, header)
    down, across = (in_metres(step, "mm") for step in planes[0].get("PixelSpacing") or (None, None))
    apart = in_metres(planes[0].get("SpacingBetweenSlices"), "mm")
    raster = raster.measured(apart, down, across, in_seconds(first.get("FrameTime"), "ms"))
    return replace(raster, geometry=replace(raster.geometry, is_scan=True))


class _Plane:
    def __init__(self, path: str, header: Any, index: int) -> None:
        self.path, self._header, self._index = path, header, index

    def get(self, keyword: str) -> Any:
        """An enhanced file keeps in groups, for one frame or for all, what others state at the top."""
        own = self._header.get("PerFrameFunctionalGroupsSequence", [])[self._index : self._index + 1]
        groups = [*own, *self._header.get("SharedFunctionalGroupsSequence", [])]
        stated = (
            element.value for group in groups for element in group.iterall() if element.keyword == keyword
        )
        return next(stated, self._header.get(keyword))

    def values(self) -> Array:
        """In real units, such as Hounsfield's, and with white as the highest."""
        values = pixel_array(self.path, index=self._index)
        if self._header.PhotometricInterpretation == "MONOCHROME1":
            values = (2**self._header.BitsStored - 1) - values.astype(np.float32)
        if (slope := self.get("RescaleSlope")) is None:
            return apply_modality_lut(values, self._header)
        return values * np.float32(slope) + np.float32(self.get("RescaleIntercept") or 0)


def _have_places(planes: list[_Plane], files: int) -> bool:
    """The frames of one file may share a position that is only the first one's."""
    places = [tuple(plane.get("ImagePositionPatient") or ()) for plane in planes]
    return all(places) and (files > 1 or len(set(places)) > 1)


def _in_order(planes: list[_Plane]) -> tuple[list[_Plane], dict[str, int], Array | None]:
    """By their places, whatever their names. Planes of one place are frames. Also sizes and affine."""
    directions = np.array(
        [plane.get("ImageOrientationPatient") or (1, 0, 0, 0, 1, 0) for plane in planes], float
    )
    if np.ptp(directions, axis=0).max() > 0.01:
        raise InputError("holds slices that are not parallel, as a localiser does. Leave it out.")
    across, down = directions[0].reshape(2, 3)
    corners = np.array([plane.get("ImagePositionPatient") for plane in planes], float)
    heights = corners @ np.cross(across, down)
    upwards = np.argsort(heights, kind="stable")
    places = np.split(upwards, np.flatnonzero(np.diff(heights[upwards]) > SAME_PLACE) + 1)
    steps = np.diff([heights[place[0]] for place in places])
    if len(set(map(len, places))) > 1 or (len(steps) and np.ptp(steps) > UNEVEN * np.median(steps)):
        raise InputError(
            "holds slices at uneven steps. Check that no file of the series is missing or doubled."
        )
    numbers = [int(plane.get("InstanceNumber") or 0) for plane in planes]
    in_time = np.array([sorted(place, key=numbers.__getitem__) for place in places])
    # A mask without an affine runs as viewers count the slices: by their numbers, or as one file holds them.
    first, final = in_time[[0, -1], 0]
    if numbers[first] > numbers[final] or (planes[first].path == planes[final].path and first > final):
        in_time = in_time[::-1]
    ordered, (slices, frames) = [planes[index] for index in in_time.T.ravel()], in_time.shape
    if slices == 1:
        return ordered, {"T": frames}, None
    row_step, column_step = map(float, planes[0].get("PixelSpacing") or (1, 1))
    origin, last = corners[in_time[[0, -1], 0]]
    columns = np.column_stack([across * column_step, down * row_step, (last - origin) / (slices - 1), origin])
    # DICOM points left and back, and NIfTI does not.
    affine = np.vstack([columns * [[-1], [-1], [1]], (0, 0, 0, 1)])
    return ordered, ({"T": frames} if frames > 1 else {}) | {"Z": slices}, affine
