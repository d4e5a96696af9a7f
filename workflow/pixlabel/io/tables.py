"""CSV files that we wrote, joined without being parsed."""

import csv
import io
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path

from pixlabel.io.escaping import spreadsheet_text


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
