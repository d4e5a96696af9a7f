"""Splits that the user spells out with list files, folders or globs."""

import glob
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems, some
from pixlabel.core.splits import Split
from pixlabel.datasets.inventory import MASK_TYPES, split_glob, stem
from pixlabel.io.text import read_text

LONGEST_LINE = 2000


def named_splits(
    selectors: Mapping[Split, tuple[str, ...]], images: Mapping[str, str], problems: Problems
) -> dict[str, Split]:
    """The split of each image that a selector names. `images` maps names to paths."""
    places = {name: os.path.abspath(path) for name, path in images.items()} if selectors else {}
    splits: dict[str, Split] = {}
    for split, sources in selectors.items():
        for source in sources:
            with problems.gathering("unreadable split lists"):
                names = (
                    _listed(source, places, problems) if os.path.isfile(source) else _matching(source, places)
                )
                if not names and (split == "train" or not os.path.isfile(source)):
                    problems.add("empty splits", f"{source}, given for {split}, names none of the images.")
                for name in names:
                    if splits.setdefault(name, split) != split:
                        problems.add("images in two splits", f"{name} is in both {splits[name]} and {split}.")
    return splits


def _matching(pattern: str, places: Mapping[str, str]) -> list[str]:
    """The images below a folder, or those whose path, or failing that whose name, fits a glob."""
    pattern = os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        folder = os.path.join(os.path.abspath(pattern), "")
        return [name for name, path in places.items() if path.startswith(folder)]
    folder, rest = split_glob(pattern)
    whole = os.path.join(glob.escape(os.path.abspath(folder)), rest.replace("**/", "*"))
    by_path = [name for name, path in places.items() if fnmatchcase(path, whole)]
    return by_path or [
        name
        for name, path in places.items()
        if fnmatchcase(name, pattern) or fnmatchcase(os.path.basename(path), pattern)
    ]


def _listed(file: str, places: Mapping[str, str], problems: Problems) -> list[str]:
    lines = read_text(file, "a list of names").splitlines()
    index = _Index(places)
    listed = []
    for number, line in enumerate(map(_normal, map(str.strip, lines)), start=1):
        if len(line) > LONGEST_LINE:
            raise InputError(f"{file}, line {number}: this is too long for a name. Put each on its own line.")
        found = index.find(line)
        if len(found) == 1:
            listed += found
        elif found:
            problems.add(
                "unclear lines", f"{file}, line {number}: {line} may be {some(found)}. Add its folder."
            )
        elif line.strip(",;") and not line.startswith("#"):
            problems.add("unknown names", f"{file}, line {number}: no image is called {line}. Mend the line.")
    return listed


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\\", "/")


def _endings(path: str) -> Iterator[str]:
    """`a/b/c`, `b/c` and `c`."""
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


class _Index:
    """Finds images by their name, or by the end of their path, with or without an extension."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self.names = {_normal(name): name for name in places}
        self.endings: dict[str, list[str]] = defaultdict(list)
        for name, path in places.items():
            for ending in {*_endings(_normal(path)), *_endings(stem(_normal(path)))}:
                self.endings[ending].append(name)

    def find(self, line: str) -> list[str]:
        # An image's path, then its mask's.
        columns = re.fullmatch(r"(.+?\.[a-zA-Z]{3,4})[\s,;]++\S[^/]*+/.*", line)
        for text in (line, line.strip('",;'), columns[1] if columns else line):
            for ending in _endings(text):
                # A path from another machine may start elsewhere, but must hold the image's whole name.
                found = [
                    name
                    for name in self._exactly(ending)
                    if ending == text or name.count("/") <= ending.count("/")
                ]
                if found:
                    return found
        return []

    def _exactly(self, text: str) -> list[str]:
        for key in (text, stem(text) if text.lower().endswith(MASK_TYPES) else text):
            if found := [self.names[key]] if key in self.names else self.endings.get(key):
                return found
        return []
