"""Our CSV files: writing them, and joining them without parsing them."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import Any

from pixlabel.io.escaping import spreadsheet_text
from pixlabel.io.files import atomically


@contextmanager
def writing_table(path: Path) -> Iterator[Any]:
    """A `csv.writer`. A file's name need not be valid UTF-8, and must not end the run."""
    with (
        atomically(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        yield csv.writer(file)


def join_tables(tables: Iterable[Path], destination: Path, names: Iterable[str] | None = None) -> Path:
    """Each starts with the same header. `names` fill a first column that each table left empty."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with destination.open("wb") as joined:
        for table, name in zip(tables, names or repeat(""), strict=False):
            with table.open("rb") as file:
                header, cell = file.readline(), _cell(name)
                joined.write(b"" if joined.tell() else header)
                joined.writelines(cell + row for row in file)
    return destination


def _cell(text: str) -> bytes:
    csv.writer(line := io.StringIO()).writerow([spreadsheet_text(text), ""])
    return line.getvalue().removesuffix(",\r\n").encode(errors="replace")
