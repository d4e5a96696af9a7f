"""Files that appear whole or not at all."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pixlabel.io.formats import split_ending

PARTIAL = ".partial-"


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a name beside `path` to write to, and rename it to `path` if nothing goes wrong."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex}{split_ending(path.name)[1]}")
    try:
        yield partial
        replace(partial, path)
    finally:
        remove(partial)


def replace(source: Path, destination: Path) -> None:
    """A Zarr folder counts as one file, here and below."""
    if source.is_dir():
        remove(destination)
    os.replace(source, destination)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files_in(folder: str | Path) -> list[Path]:
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())


def size_of(path: str | Path) -> int:
    status = os.stat(path)
    return sum(map(size_of, files_in(path))) if stat.S_ISDIR(status.st_mode) else status.st_size


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def copy(source: Path, destination: Path) -> None:
    with atomically(destination) as partial:
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, partial)
