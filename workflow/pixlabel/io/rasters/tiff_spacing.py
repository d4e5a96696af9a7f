"""The physical size of a TIFF's pixels, and the steps between its slices and frames."""

import html
import re
from contextlib import suppress

import tifffile

from pixlabel.core.units import in_metres, in_seconds

_RESOLUTION_UNITS: dict[int, float] = {tifffile.RESUNIT.INCH: 0.0254, tifffile.RESUNIT.CENTIMETER: 0.01}
_COARSEST_MEASURED = 20e-6  # beyond it, a plain resolution is more likely meant for a printer

Steps = tuple[float | None, float | None, float | None, float | None]


def steps_of(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> Steps:
    """Metres between slices, rows and columns, and seconds between frames, as far as the file says."""
    if tiff.is_ome:
        return _from_ome(tiff.ome_metadata or "")
    if page.is_svs and (stated := re.search(r"\|MPP = ([\d.]+)", page.description)):
        return None, in_metres(stated[1], "um"), in_metres(stated[1], "um"), None
    imagej = tiff.imagej_metadata or {}
    unit = imagej.get("unit")
    apart = in_metres(imagej.get("spacing", 1), imagej.get("zunit", unit))  # ImageJ leaves out a spacing of 1
    interval = in_seconds(imagej.get("finterval"), imagej.get("tunit", "sec"))
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        down, across = (per / count for count, per in (page.tags[f"{axis}Resolution"].value for axis in "YX"))
        if unit:
            return apart, in_metres(down, imagej.get("yunit", unit)), in_metres(across, unit), interval
        down, across = (step * _RESOLUTION_UNITS[page.resolutionunit] for step in (down, across))
        if max(down, across) <= _COARSEST_MEASURED:
            return None, down, across, interval
    return None, None, None, interval


def _from_ome(xml: str) -> Steps:
    # Reversed, so that the first image's sizes win.
    stated = dict(reversed(re.findall(r'(?:PhysicalSize|Time)(\w+)="([^"]*)"', html.unescape(xml))))
    apart, down, across = (in_metres(stated.get(axis), stated.get(f"{axis}Unit", "um")) for axis in "ZYX")
    return apart, down, across, in_seconds(stated.get("Increment"), stated.get("IncrementUnit", "s"))
