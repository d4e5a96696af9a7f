"""Where a file is not an image: DICOM has a file for each slice, and a microscope's file has many images."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from pixlabel.core.errors import InputError
from pixlabel.datasets.inventory import find_images, name_files
from pixlabel.io.decoding import decoding
from pixlabel.io.formats import MICROSCOPES, is_dicom, is_zarr, split_member
from pixlabel.io.sources import BandFiles, Source


class Found(NamedTuple):
    files: dict[str, str]  # as `find_files` gives them, with a made-up path for each series
    series: dict[str, BandFiles]  # by those paths


def as_images(files: Mapping[str, str]) -> Found:
    """A series takes its folder's name. An image in a microscope's file goes by its own, below the file's."""
    images, series = dict(files), {}
    for path in files:
        if (
            path.lower().endswith(MICROSCOPES)
            and not split_member(path)[1]
            and len(names := _members(path)) > 1
        ):
            below, ending = images.pop(path)[:-4], path[-4:]
            images |= {f"{path}/{name}{ending}": f"{below}/{name}{ending}" for name in names}
    found = _series(list(filter(is_dicom, files)))
    sharing = Counter(folder for folder, _, _ in found)
    numbers = Counter((folder, number) for folder, number, _ in found)
    for (folder, number, identity), slices in found.items():
        own = "" if sharing[folder] == 1 else f"_{number if numbers[folder, number] == 1 else identity}"
        whole = os.path.abspath(folder) if os.path.basename(folder) in ("", ".", "..") else folder
        path = f"{whole}{own}.dcm"
        images[path] = f"{os.path.dirname(files[slices[0]]) or os.path.basename(whole)}{own}.dcm"
        series[path] = BandFiles(slices)
        for file in slices:
            del images[file]
    return Found(images, series)


def named_images(files: Mapping[str, str]) -> dict[str, str | BandFiles]:
    images, series = as_images(files)
    return {name: series.get(path, path) for name, path in name_files(images).items()}


def one_image(source: Source) -> Source:
    """A folder stands for the DICOM series in it."""
    if not isinstance(source, str) or not os.path.isdir(source) or is_zarr(source):
        return source
    first, *others = named_images(find_images([source])).values()
    if others or not isinstance(first, BandFiles):
        raise InputError(f"{source} is a folder, and not one DICOM series. Label its images one by one.")
    return first


def _members(path: str) -> list[str]:
    from pixlabel.io.rasters.microscopes import image_names

    with suppress(InputError), decoding(path, "an image"):  # its reader says what is wrong
        return image_names(path)
    return []


def _series(paths: list[str]) -> dict[tuple[str, str, str], list[str]]:
    """By folder, number and identity. A file without a place in the body is a picture of its own."""
    if len(paths) < 2:
        return {}
    from pixlabel.io.rasters.dicom import header_of

    def key(path: str) -> tuple[str, str, str] | None:
        with suppress(InputError), decoding(path, "an image"):
            header = header_of(path)
            if "ImagePositionPatient" in header and "Rows" in header:
                return (
                    os.path.dirname(path),
                    str(header.get("SeriesNumber")),
                    str(header.get("SeriesInstanceUID")),
                )
        return None

    found = defaultdict(list)
    for path, own in zip(paths, map(key, paths), strict=True):
        found[own].append(path)
    return {own: slices for own, slices in found.items() if own and len(slices) > 1}
