"""ImageJ's ROIs: one in a `.roi` file, or the ROI Manager's set in a `.zip`."""

import re
from collections.abc import Container
from typing import Any

import numpy as np
import shapely
from roifile import ROI_SUBTYPE, ROI_TYPE, ImagejRoi, roiread
from shapely import affinity

from pixlabel.config.values import clean_name
from pixlabel.core.errors import InputError
from pixlabel.datasets.masks.mask import MaskValue
from pixlabel.datasets.masks.tools.drawing import Figure
from pixlabel.io.geometry import Stack

UNNAMED = "object"
_LINES = (ROI_TYPE.LINE, ROI_TYPE.FREELINE, ROI_TYPE.POLYLINE)
_REMARKS = (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.ARROW, ROI_SUBTYPE.IMAGE)
_PLACE = re.compile(r"(?:(\d{4,})-)?\d{4,}-\d{4,}")  # ImageJ's own name for a ROI: its slice, row and column


def imagej_figures(path: str, field: str | None, stack: Stack) -> list[Figure]:
    if field not in (None, "group", "name"):
        raise InputError(f"has no field '{field}'. A ROI has a `group` and a `name`.")
    found = roiread(path)
    rois = [roi for roi in (found if isinstance(found, list) else [found]) if roi.subtype not in _REMARKS]
    by_group = field == "group" or (field is None and any(roi.group for roi in rois))
    names = {roi.name for roi in rois}
    return [
        Figure(shape, MaskValue(roi.group) if by_group else _named(roi.name, names), *_plane(roi, stack))
        for roi in rois
        if (shape := _shape(roi)) is not None
    ]


def _named(name: str, names: Container[str]) -> MaskValue:
    """Saving a set adds -1, -2 to names that repeat."""
    while (base := re.sub(r"-\d+$", "", name)) != name and base in names:
        name = base
    name = clean_name(_PLACE.sub("", name)).strip("-_ ")
    return MaskValue(name=name if re.search(r"[^\d\W_]", name) else UNNAMED)


def _plane(roi: ImagejRoi, stack: Stack) -> tuple[int, int]:
    """ImageJ counts from 1. A plain stack's position stands for whichever axis it has."""
    if stack.planes == 1:
        return 0, 0
    in_name = _PLACE.match(roi.name)
    frame, slice_ = roi.t_position or stack.frames == 1, roi.z_position or stack.slices == 1
    if frame and slice_:
        return frame - 1, slice_ - 1
    if position := roi.position or roi.z_position or roi.t_position or int((in_name and in_name[1]) or 0):
        return divmod(position - 1, stack.slices)
    raise InputError(f"does not say on which plane the ROI {roi.name} lies. Set its position in ImageJ.")


def _shape(roi: ImagejRoi) -> Any:
    """None if it covers nothing."""
    if roi.roitype == ROI_TYPE.OVAL:
        width, height = roi.widthd or roi.right - roi.left, roi.heightd or roi.bottom - roi.top
        left, top = (roi.xd, roi.yd) if roi.widthd else (roi.left, roi.top)
        return affinity.affine_transform(
            shapely.Point(0.5, 0.5).buffer(0.5, 64), (width, 0, 0, height, left, top)
        )
    outlines = [np.asarray(each, float) for each in roi.coordinates(multi=True)]
    if roi.roitype in (*_LINES, ROI_TYPE.POINT):  # these name pixels, where an area names their corners
        points = outlines[0] + 0.5
        if roi.roitype == ROI_TYPE.POINT or len(points) < 2:
            return shapely.MultiPoint(points) if len(points) else None
        line, width = shapely.LineString(points), roi.float_stroke_width or roi.stroke_width
        return line.buffer(width / 2, cap_style="flat") if width > 1 else line
    rings = [each for each in outlines if len(each) > 2 and roi.roitype != ROI_TYPE.ANGLE]
    # Filled by the even-odd rule, as in ImageJ.
    return shapely.Polygon(rings[0], rings[1:]) if rings else None
