"""A plain list of pairs, given in place of the masks, for files whose names do not pair them."""

import csv
import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from pixlabel.core.errors import InputError
from pixlabel.io.text import read_text


def is_pair_list(path: str) -> bool:
    """Its header tells it from a mask that is a matrix of numbers."""
    with suppress(OSError), open(path, "rb") as file:
        if path.lower().endswith((".csv", ".tsv", ".txt")):
            return {b"image", b"mask"} <= set(
                re.findall(rb"[a-z]+", file.read(200).replace(b"\0", b"").lower())
            )
    return False


def read_pairs(path: str) -> list[tuple[str, str]]:
    """Each image and its mask. Relative paths start at the list's folder."""
    folder = os.path.dirname(path)
    lines = read_text(path, "a list of pairs").lstrip().splitlines()
    delimiter = max(",;\t", key=lines[0].count)
    pairs, rows = [], csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        header = [cell.strip().lower() for cell in next(rows)]
        if not {"image", "mask"} <= set(header):
            raise csv.Error("name the columns `image` and `mask`")
        for row in rows:
            cells = dict(zip(header, (cell.strip().replace("\\", "/") for cell in row), strict=False))
            if "".join(row[len(header) :]).strip():
                raise csv.Error("there are more cells than columns. Quote a name that holds a comma")
            if cells.get("image") and cells.get("mask"):
                image, mask = (os.path.expanduser(cells[column]) for column in ("image", "mask"))
                pairs.append((os.path.join(folder, image), os.path.join(folder, mask)))
            elif any(cells.values()) and not row[0].startswith("#"):
                raise csv.Error("give an image and its mask")
    except csv.Error as error:
        raise InputError(f"{path}, line {rows.line_num}: {error}.") from None
    if not pairs:
        raise InputError(f"{path} lists no pairs. Add a line such as `images/a.png,masks/b.png`.")
    return list(dict.fromkeys(pairs))


def as_pair_list(pairs: Iterable[tuple[str, str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("image", "mask"), *pairs])
    return text.getvalue()
