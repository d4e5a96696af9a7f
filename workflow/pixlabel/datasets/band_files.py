"""Joining the files of an image's bands, for training and for a model."""

import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from pixlabel.core.errors import InputError
from pixlabel.core.problems import some
from pixlabel.datasets.band_names import by_image, is_marked, named_like, split_band
from pixlabel.datasets.inventory import stem
from pixlabel.io.geometry import Geometry
from pixlabel.io.rasters.opening import on_one_ground, open_raster
from pixlabel.io.reading import Reading
from pixlabel.io.sources import BandFiles, Source

log = logging.getLogger(__name__)

MOST_BESIDE_PICTURES = 30  # files, among which the first may be a preview in colour


def single_band(path: str) -> Geometry | None:
    with suppress(InputError):
        raster = open_raster(path)
        return raster.geometry if raster.bands == 1 else None
    return None


def is_on_a_map(path: str) -> bool:
    grid = single_band(path)
    return bool(grid and grid.place)


def seem_bands(files: Mapping[str, str]) -> bool:
    """Even where no mask and no model says that these files, by their bands' names, are one image."""
    return all(map(is_marked, files)) or is_on_a_map(next(iter(files.values())))


def one_ground(files: Mapping[str, str]) -> dict[str, str]:
    """The files that hold one band each, if there are several and they all cover the same ground."""
    grids: dict[str, Geometry] = {}
    for band, path in files.items():
        if grid := single_band(path):
            if grids and not on_one_ground(grid, next(iter(grids.values()))):
                return {}
            grids[band] = grid
        elif not grids and len(files) > MOST_BESIDE_PICTURES:  # a run of photographs
            return {}
    return {band: files[band] for band in grids} if len(grids) > 1 else {}


def _plain(bands: Iterable[str]) -> list[str]:
    """`B04`, `band4` and `c4` are one band, and so are `DAPI` and `dapi`."""
    return [re.sub(r"^\D*0*(?=\d)", "", band.lower()) for band in bands]


def for_model(images: Mapping[str, str | BandFiles], reading: Reading) -> dict[str, Source]:
    """Name → source, with band files joined where the model needs more bands than one."""
    series = {name: files for name, files in images.items() if isinstance(files, BandFiles)}
    files = {name: file for name, file in images.items() if isinstance(file, str)}
    return dict(sorted({**series, **_joined(files, reading)}.items()))


def _joined(images: Mapping[str, str], reading: Reading) -> dict[str, Source]:
    wanted = len(reading.band_names) or reading.bands_in_file or reading.bands or 1
    names = {path: name for name, path in images.items()}
    joined: dict[str, Source] = {}
    for image, files in by_image(names).items() if wanted > 1 else ():
        if reading.band_names and files.keys() >= set(reading.band_names):
            bands = [files[band] for band in reading.band_names]
        elif not (files := one_ground(files)) or not (reading.band_names or len(files) == wanted):
            continue
        else:
            bands = list(files.values())
            if len(files) == len(reading.band_names) and _plain(files) != _plain(reading.band_names):
                raise InputError(
                    f"{image} has the bands {some(files)}, but the model learnt from "
                    f"{some(reading.band_names)}. If they are the same, name the files so."
                )
        name = stem(named_like(image, f"{names[bands[0]]}.x")[1])
        joined[name if name not in joined and name not in images else names[bands[0]]] = BandFiles(bands)
        for path in files.values():
            del names[path]
    strays = [
        path
        for path in names
        if joined
        and reading.band_names
        and single_band(path)
        and split_band(path)[1] not in reading.band_names
    ]
    if strays:
        log.warning("Passed over, as no band of an image: %s.", some(strays))
    return joined | {name: path for path, name in names.items() if path not in strays}
