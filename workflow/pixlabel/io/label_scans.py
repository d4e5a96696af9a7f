"""Labels as NIfTI, under the scan's own header."""

from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.openers import Opener

from pixlabel.core.errors import InputError
from pixlabel.core.grid import ReadBox
from pixlabel.io.files import atomically
from pixlabel.io.geometry import Geometry

LONGEST_AXIS = 32767


def write_label_nifti(path: Path, read: ReadBox, dtype: np.dtype, geometry: Geometry, legend: str) -> None:
    stack = geometry.stack
    shape = (*geometry.shape[::-1], stack.slices, stack.frames)[
        : 4 if stack.frames > 1 else 2 + ("Z" in stack.axes)
    ]
    if max(shape) > LONGEST_AXIS:
        raise InputError(f"NIfTI cannot hold labels of {geometry.size_text}. Choose the format tif.")
    header = _header(geometry)
    header.set_data_shape(shape)
    header.set_data_dtype(dtype)
    header.set_slope_inter(1, 0)
    header.set_intent("label")
    header["cal_min"] = header["cal_max"] = header["vox_offset"] = 0
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", legend.encode()))
    with atomically(path) as partial, Opener(str(partial), "wb") as file:
        header.write_to(file)
        for box in geometry.strips():
            file.write(read(box).astype(header.get_data_dtype()).tobytes())


def _header(geometry: Geometry) -> Any:
    if geometry.header:
        return nibabel.Nifti1Header(geometry.header, check=False)
    header, (down, across) = nibabel.Nifti1Header(), geometry.spacing or (None, None)
    header["pixdim"][1:4] = [1000 * step if step else 1 for step in (across, down, geometry.stack.spacing)]
    header.set_xyzt_units("mm" if geometry.spacing else "unknown")
    return header


def comments_in(path: str | Path) -> list[str]:
    header: Any = nibabel.load(path).header
    return [each.content.decode(errors="replace") for each in header.extensions if each.get_code() == 6]
