"""A plain list of pairs, given in place of the masks, for files whose names do not pair them."""

import csv
import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from pixlabel.core.errors import InputError
from pixlabel.io.text import read_text

_HEADER = re.compile(r'\W*image"?\s*([,;\t])\s*"?mask\W*$', re.IGNORECASE)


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
    lines = read_text(path, "a list of pairs").lstrip().splitlines()
    if not (header := _HEADER.match(lines[0])):
        raise InputError(f"{path} must start with the line `image,mask`.")
    pairs, rows = [], csv.reader(lines[1:], delimiter=header[1], skipinitialspace=True)
    try:
        for row in rows:
            cells = [cell.strip().replace("\\", "/") for cell in row if cell.strip()]
            if len(cells) == 2:
                image, mask = (
                    os.path.join(os.path.dirname(path), os.path.expanduser(cell)) for cell in cells
                )
                pairs.append((image, mask))
            elif cells and not cells[0].startswith("#"):
                raise csv.Error("give an image and its mask, and quote a name that holds a comma")
    except csv.Error as error:
        raise InputError(f"{path}, line {rows.line_num + 1}: {error}.") from None
    if not pairs:
        raise InputError(f"{path} lists no pairs. Add a line such as `images/a.png,masks/b.png`.")
    return list(dict.fromkeys(pairs))


def as_pair_list(pairs: Iterable[tuple[str, str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("image", "mask"), *pairs])
    return text.getvalue()
