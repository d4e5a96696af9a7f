"""Which files a dataset consists of. This runs at every start of the workflow, so it decodes none."""

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING

from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems, counted, some
from pixlabel.datasets.pair_lists import is_pair_list, read_pairs
from pixlabel.datasets.walking import files_below, files_matching
from pixlabel.io.annotation_files import LABELING, ROIS, holds_rois, yolo_names_file
from pixlabel.io.formats import (
    ARRAYS,
    COMPANIONS,
    DICOM,
    MICROSCOPES,
    NIFTI,
    PICTURES,
    SLIDES,
    THROUGH_GDAL,
    UNREAD,
    VECTORS,
    ZARR,
    companions,
    envi_data,
    is_dicom,
    is_zarr,
    split_ending,
    split_member,
    why_unread,
)

if TYPE_CHECKING:
    from pixlabel.config.dataset import Dataset

log = logging.getLogger(__name__)

_EITHER = (*PICTURES, *THROUGH_GDAL, *ARRAYS, *NIFTI, ZARR)
IMAGE_TYPES = (*_EITHER, *SLIDES, *DICOM, *MICROSCOPES)
MASK_TYPES = (*_EITHER, *VECTORS, ".gif", ".txt", ".csv", ".json", *ROIS, LABELING)
CLASS_LISTS = ("labelmap.txt", "class_names.txt", "labelmap.TXT", "class_names.TXT")
FILE_KEYS = ("images", "masks", "split")
_WILDCARD = re.compile(r"[*?[]")


def inventory(dataset: "Dataset", keys: Collection[str] = FILE_KEYS) -> list[str]:
    """Every file that the survey of `dataset` depends on, of those that these keys name."""
    problems = Problems()
    files: list[str] = []
    for key, types in (("images", IMAGE_TYPES), ("masks", MASK_TYPES)):
        for source in getattr(dataset, key) if key in keys else ():
            with problems.gathering("missing paths"):
                files += _below(source, types, key)
                files += [source] if is_pair_list(source) else []
    for split, selectors in dataset.split.named().items() if "split" in keys else ():
        for selector in selectors:
            if os.path.isfile(selector):
                files.append(selector)
            elif not os.path.isdir(selector) and not _WILDCARD.search(selector):
                problems.add(
                    "missing paths", f"{selector}, the list for {split}, does not exist. Check the path."
                )
    problems.raise_if_any()
    lists = *find_class_lists(dataset.masks if "masks" in keys else ()), *_yolo_names(files)
    return sorted({*with_companions(files), *lists})


def _yolo_names(files: Sequence[str]) -> list[str]:
    """One text file speaks for its folder."""
    texts = {os.path.dirname(file): file for file in files if file.lower().endswith(".txt")}
    return list(filter(None, map(yolo_names_file, texts.values())))


def with_companions(files: Sequence[str]) -> list[str]:
    """Each folder is listed once, which is far quicker than asking after each file's possible companions."""
    names = cache(lambda folder: frozenset(os.listdir(folder or ".")))

    def exists(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in names(folder) and os.path.isfile(path)

    has_any = cache(lambda folder: any(name.lower().endswith(COMPANIONS) for name in names(folder)))
    files = list(dict.fromkeys(split_member(file)[0] for file in files))
    return [
        *files,
        *(other for file in files if has_any(file.rpartition("/")[0]) for other in companions(file, exists)),
    ]


def listed_pairs(sources: Sequence[str]) -> list[tuple[str, str]]:
    """Of those sources of masks that are lists of pairs."""
    return [pair for source in sources if is_pair_list(source) for pair in read_pairs(source)]


def find_images(sources: Sequence[str]) -> dict[str, str]:
    """The image files in files, folders and globs, as `find_files` gives them."""
    return find_files(sources, IMAGE_TYPES, "images")


def find_files(sources: Sequence[str], types: tuple[str, ...], what: str) -> dict[str, str]:
    """Path → the path below its source. A file that two sources lead to is listed once."""
    if len(sources) == 1:
        return _below(sources[0], types, what)
    found: dict[str, tuple[str, str]] = {}
    for source in sources:
        for path, below in _below(source, types, what).items():
            found.setdefault(os.path.abspath(path), (path, below))
    return dict(found.values())


def name_files(files: dict[str, str]) -> dict[str, str]:
    """Name → path. Files that would share a name keep their folders, and failing that their extensions."""
    names = {path: stem(below) for path, below in files.items()}
    if clashing := _clashing(names):
        root = os.path.commonpath([os.path.abspath(path.removesuffix(files[path])) for path in clashing])
        longer = {path: os.path.relpath(path, root) for path in clashing}
        names |= {path: stem(below) for path, below in longer.items()}
        names |= {path: longer[path] for path in _clashing(names) if path in longer}
    if clashing := _clashing(names):
        raise InputError(
            f"{' and '.join(clashing[:2])} would both be called {names[clashing[0]]}. Rename one."
        )
    return dict(sorted((name, path) for path, name in names.items()))


def find_class_lists(sources: Sequence[str]) -> list[str]:
    """The label maps that lie in each folder of masks, or else beside it."""
    found = []
    listed = dict.fromkeys(os.path.dirname(mask) or "." for _, mask in listed_pairs(sources))
    for source in (*map(os.path.expanduser, sources), *listed):
        folder = source if os.path.isdir(source) else split_glob(source)[0]
        places = [os.path.join(folder, up, name) for up in ("", os.pardir) for name in CLASS_LISTS]
        found += [path for path in map(os.path.normpath, places) if os.path.isfile(path)][:1]
    return list(dict.fromkeys(found))


def split_glob(pattern: str) -> tuple[str, str]:
    """The leading folders of a glob, and the rest. A folder that exists is meant literally."""
    folder = os.path.dirname(pattern)
    while _WILDCARD.search(folder) and not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return os.path.join(folder, ""), pattern[len(folder) :].lstrip("/")


def stem(path: str) -> str:
    if path.lower().endswith(".nii.gz"):
        return split_ending(path)[0]
    head, dot, extension = path.rpartition(".")
    return head if dot and "/" not in extension else path


def _clashing(names: dict[str, str]) -> list[str]:
    uses = Counter(names.values())
    return [path for path, name in names.items() if uses[name] > 1]


def _below(source: str, types: tuple[str, ...], what: str) -> dict[str, str]:
    source = os.path.expanduser(source)
    if types == MASK_TYPES and (pairs := listed_pairs([source])):
        if missing := [mask for _, mask in pairs if not os.path.exists(mask)]:
            raise InputError(
                f"{source} lists masks that do not exist: {some(missing)}. Paths start at its folder."
            )
        return {mask: os.path.basename(mask) for _, mask in pairs}
    if os.path.isfile(split_member(source)[0]) or (is_zarr(source) and os.path.isdir(source)):
        return {source.rstrip("/"): os.path.basename(source.rstrip("/"))}
    if os.path.isdir(source):
        folder = os.path.join(source, "")
        paths = [path for path in files_below(folder) if _is_wanted(path, (*types, *UNREAD))]
    elif _WILDCARD.search(source):
        folder, pattern = split_glob(source)
        paths = [path for path in files_matching(folder, pattern) if _is_wanted(path, (*types, *UNREAD))]
    else:
        raise InputError(
            f"{source}, given for the {what}, does not exist. Check the path from {os.getcwd()}."
        )
    unread, paths = [path for path in paths if path.lower().endswith(UNREAD)], _readable(paths, types)
    if unread and not paths:
        raise InputError(f"{unread[0]} {why_unread(unread[0])}")
    if unread:
        _mention(
            f"Passed over {counted(len(unread), 'file')} in {source}: {unread[0]} {why_unread(unread[0])}"
        )
    if not paths:
        raise InputError(
            f"{source} holds no {what}. Check the path; these types are read: {' '.join(types)}."
        )
    return {path: path[len(folder) :] for path in sorted(paths)}


def _readable(paths: list[str], types: tuple[str, ...]) -> list[str]:
    """Without ENVI's headers beside their data and, among images, without arrays that are their masks."""
    unusual = {path for path in paths if path.lower().endswith((*UNREAD, *ARRAYS, ".hdr"))}
    if not unusual:
        return paths
    pictures, listed = {stem(path) for path in paths if path not in unusual}, set(paths)

    def belongs_to_another(path: str) -> bool:
        if path.lower().endswith(".hdr"):
            return envi_data(path, listed.__contains__) is not None
        return types == IMAGE_TYPES and not pictures.isdisjoint(
            (stem(path), re.sub(r"[ _.-][^ _./-]*$", "", stem(path)))
        )

    return [
        path
        for path in paths
        if path not in unusual or not (path.lower().endswith(UNREAD) or belongs_to_another(path))
    ]


@cache
def _mention(text: str) -> None:
    """Once, though a folder is searched several times."""
    log.warning(text)


def _is_wanted(path: str, types: tuple[str, ...]) -> bool:
    name = path.rpartition("/")[2]
    known = name.lower().endswith(types) or is_zarr(path) or (DICOM[0] in types and is_dicom(path))
    known = known and (not name.lower().endswith(".zip") or holds_rois(path))
    return known and not name.startswith(".") and name not in CLASS_LISTS
