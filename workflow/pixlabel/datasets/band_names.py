"""Images that have a file for each band, as satellites and many microscopes write them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable

from pixlabel.io.formats import split_ending

_MARKED = re.compile(
    r"(?:^|[ _.-]|(?<=\d))(?P<band>(?:b|band|c|ch|channel|w)[ _-]?\d+a?)(?=$|[ _.-]|(?<=\d)(?=[a-z]))",
    re.IGNORECASE,
)
_LAST = re.compile(r"(?:^|[ _.-])(?P<band>[^ _.-]+)$")


def split_band(path: str) -> tuple[str, str]:
    """`scenes/a_B4_10m.tif` gives `scenes/a.tif` and `B4`. Without such a mark, the last word is the band."""
    folder, file = os.path.split(path)
    name, ending = split_ending(file)
    match = [*_MARKED.finditer(name), _LAST.search(name)][-2:][0]
    if match is None:
        return path, ""
    rest = re.sub(r"_\d+m$", "", name[: match.start()] + name[match.end() :]).strip(" _.-")
    return os.path.join(folder, rest + ending.lower()), match["band"]


def is_marked(band: str) -> bool:
    return bool(_MARKED.fullmatch(band))


def by_image(paths: Iterable[str]) -> dict[str, dict[str, str]]:
    """For each image that the names suggest: its files by their band's name, in natural order."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for path in paths:
        image, band = split_band(path)
        found[image].append((band, path))
    return {
        image: dict(sorted(files, key=lambda file: _naturally(file[0])))
        for image, files in found.items()
        if len(files) == len(dict(files)) > 1
    }


def named_like(image: str, below: str) -> tuple[str, str]:
    """The image's path, and that below its source. Files named by their band alone take the folder's name."""
    folder, file = os.path.split(image)
    if file.startswith("."):
        own = os.path.basename(os.path.abspath(folder))
        return os.path.join(os.path.dirname(os.path.abspath(folder)), own + file), (
            os.path.dirname(below) or own
        ) + file
    return image, os.path.join(os.path.dirname(below), file)


def _naturally(band: str) -> list[tuple[int, str]]:
    return [
        (int(piece), "") if piece.isdecimal() else (-1, piece.lower())
        for piece in re.findall(r"\d+|\D+", band)
    ]
