"""The files that name the classes of a VOC or CVAT folder: `labelmap.txt` and `class_names.txt`."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import starmap
from pathlib import Path

from pixlabel.config.values import clean_name, parse_value
from pixlabel.core.colours import spell
from pixlabel.core.errors import InputError
from pixlabel.datasets.masks.mask import MaskValue
from pixlabel.io.text import read_text

IGNORE = "__ignore__"
_COLOURED = re.compile(r"(?P<name>.+?)\s*:\s*(?P<colour>\d+\s*,\s*\d+\s*,\s*\d+)\s*(:[^:]*){0,2}")
_NUMBERED = re.compile(r"(?P<number>\d{1,9}) *[\t:,;=]\s*(?P<name>\S.*)")
_COMMENT = re.compile(r"#+(\s|$)")  # `#1 grade` is a name
MOST_BYTES, LONGEST_LINE = 1_000_000, 500


def read_class_lists(paths: Sequence[str]) -> list[MaskValue]:
    """Each class's name, index and colour, if it has one."""
    lists = [_read(path) for path in paths]
    for path, other in zip(paths, lists, strict=True):
        if other != lists[0]:
            raise InputError(f"{paths[0]} and {path} list different classes. Make them agree.")
    return lists[0] if lists else []


def voc_colour(index: int) -> str:
    """PASCAL VOC deals an index's bits out to red, green and blue in turn, from the top bit down."""
    red, green, blue = (sum((index >> (3 * k + band) & 1) << (7 - k) for k in range(3)) for band in range(3))
    return spell((red, green, blue))


def _read(path: str) -> list[MaskValue]:
    lines = [line.strip() for line in read_text(path, "a list of classes", MOST_BYTES).splitlines()]
    lines = [line for line in lines if line and not _COMMENT.match(line)]
    if lines[:1] == [IGNORE]:  # LabelMe gives it the index -1
        del lines[0]
    if not lines or max(map(len, lines)) > LONGEST_LINE:
        raise InputError(f"{path} does not list classes. Give each class one line.")
    try:
        mask_values = _label_map(lines) if Path(path).stem == "labelmap" else _names(lines)
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from None
    for values in zip(*((each.number, each.colour, each.name) for each in mask_values), strict=True):
        if repeated := [value for value, uses in Counter(values).items() if value is not None and uses > 1]:
            raise InputError(
                f"{path} lists {repeated[0]} twice. Give each class one line and its own colour."
            )
    return mask_values


def _names(lines: list[str]) -> list[MaskValue]:
    return [MaskValue(index, name=clean_name(line)) for index, line in enumerate(lines)]


def _label_map(lines: list[str]) -> list[MaskValue]:
    lines = [line.removesuffix(":::") for line in lines]  # a label map without colours
    if any(re.search(r":\W*+\d++\W++\d++\W++\d|::", line) for line in lines):
        # CVAT takes any line that starts with # for a comment.
        return list(starmap(_coloured, enumerate(line for line in lines if not line.startswith("#"))))
    numbered = list(filter(None, map(_NUMBERED.fullmatch, lines)))
    if len(numbered) == len(lines):
        return [MaskValue(int(match["number"]), name=clean_name(match["name"])) for match in numbered]
    return _names(lines)


def _coloured(index: int, line: str) -> MaskValue:
    match = _COLOURED.fullmatch(line)
    if not match:
        raise ValueError(f"it has the line {line!r}. Write each class as name:red,green,blue::")
    return MaskValue(index, str(parse_value(match["colour"])), clean_name(match["name"]))
