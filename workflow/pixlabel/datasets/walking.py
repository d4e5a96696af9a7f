"""The files below a folder or a glob. Each folder is entered once, however many links lead to it."""

import glob
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator

from pixlabel.core.errors import InputError
from pixlabel.io.formats import ZARR, is_zarr
from pixlabel.io.own_folders import own_entries

_LITTER = (".", "__MACOSX", "@eaDir")


def files_below(folder: str) -> Iterator[str]:
    """`folder` ends in a slash. Hidden folders and our own outputs are passed over."""
    for _, files in _folders_below(folder):
        yield from files


def files_matching(folder: str, pattern: str) -> list[str]:
    """A folder that matches stands for its files. `**` goes where `files_below` does."""
    before, *after = re.split(r"(?:^|(?<=/))\*\*(?:/|$)", pattern, maxsplit=1)
    matches = [folder + match for match in glob.glob(before, root_dir=folder or None)] if before else [folder]
    if not (after and after[0]):
        return _once_each(path for match in matches for path in _files_of(match))
    entered = {found for root in matches for found, _ in _folders_below(root)}
    paths = (path for start in entered for path in files_matching(start, after[0]))
    if "/" not in after[0]:  # a last `*` would lead into the folders that `**` passed over
        paths = (path for path in paths if os.path.join(os.path.dirname(path), "") in entered)
    return _once_each(paths)


def _files_of(path: str) -> Iterable[str]:
    return (
        files_below(os.path.join(path, ""))
        if os.path.isdir(path or ".") and not is_zarr(path)
        else [path.rstrip("/")]
    )


def _once_each(paths: Iterator[str]) -> list[str]:
    """Of several ways into one folder, the shortest is kept."""
    ordered = sorted(set(paths), key=lambda path: (path.count("/"), path))
    ways: dict[str, str] = {}
    for folder in dict.fromkeys(map(os.path.dirname, ordered)):
        ways.setdefault(os.path.realpath(folder), folder)
    kept = set(ways.values())
    return [path for path in ordered if os.path.dirname(path) in kept]


def _folders_below(root: str) -> Iterator[tuple[str, list[str]]]:
    """Each with its files. Links wait until last, so that a folder goes by its own name where it has one."""
    waiting, seen = deque([root]), set()
    while waiting:
        folder = waiting.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            entries = {entry.name: entry for entry in os.scandir(folder or ".")}
        except OSError as error:
            raise InputError(f"{folder} cannot be listed: {error.strerror}. Check its permissions.") from None
        files = []
        for name in sorted(entries.keys() - own_entries(folder, entries)):
            is_folder = os.path.isdir(folder + name) if entries[name].is_symlink() else entries[name].is_dir()
            if not is_folder or name.lower().endswith(ZARR):
                files.append(folder + name)
            elif not name.startswith(_LITTER):
                (waiting.append if entries[name].is_symlink() else waiting.appendleft)(f"{folder}{name}/")
        yield folder, files
