"""The physical size of a TIFF's pixels."""

import html
import re
from contextlib import suppress

import tifffile

METRES = {"m": 1, "meter": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "micron": 1e-6, "nm": 1e-9, "Å": 1e-10}
_RESOLUTION_UNITS: dict[int, float] = {tifffile.RESUNIT.INCH: 0.0254, tifffile.RESUNIT.CENTIMETER: 0.01}
_COARSEST_MEASURED = 20e-6  # beyond it, a plain resolution is more likely meant for a printer


def spacing_of(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float, float] | None:
    """Metres between rows and between columns, if the file says."""
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        down, across = _from_ome(tiff.ome_metadata or "") if tiff.is_ome else _from_resolution(tiff, page)
        if 0 < min(down, across) <= max(down, across) < 1e6:
            return down, across
    return None


def _from_ome(xml: str) -> tuple[float, float]:
    # Reversed, so that the first image's sizes win.
    stated = dict(reversed(re.findall(r'PhysicalSize(\w+)="([^"]*)"', html.unescape(xml))))
    down, across = (float(stated[axis]) * _metres(stated.get(f"{axis}Unit", "um")) for axis in "YX")
    return down, across


def _from_resolution(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[float, float]:
    (across, per_column), (down, per_row) = (page.tags[f"{axis}Resolution"].value for axis in "XY")
    named = (tiff.imagej_metadata or {}).get("unit")
    unit = _metres(named) if named else _RESOLUTION_UNITS[page.resolutionunit]
    spacing = unit * per_row / down, unit * per_column / across
    if not named and max(spacing) > _COARSEST_MEASURED:
        raise ValueError("not a measurement")
    return spacing


def _metres(unit: str) -> float:
    return METRES[re.sub(r"\\u00B5|[µμ]", "u", unit).removesuffix("s")]
