"""Content hashes, which are the identity of every input and every step."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pixlabel.core.errors import InputError
from pixlabel.io.files import files_in, write_text
from pixlabel.io.sources import Piece, Source, files_of

LENGTH = 24  # hexadecimal digits


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:LENGTH]


def file_digest(path: str | Path) -> str:
    """A Zarr folder counts as one file."""
    if os.path.isdir(path):
        return digest({os.path.relpath(file, path): file_digest(file) for file in files_in(path)})
    with open(path, "rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]


def _state(path: str) -> str:
    """The change time is part of it: unlike the modification time, no copy can keep it."""
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        return digest({str(file): _state(str(file)) for file in files_in(path)})
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


@lru_cache(256)
def _digest_while(path: str, state: str) -> str:
    """Every piece of a large image asks."""
    return file_digest(path)


def digest_of_files(source: Source) -> str:
    """Of its file or its band files. An array has none."""
    digests = [
        _digest_while(file, _state(file)) if isinstance(source, Piece) else file_digest(file)
        for file in files_of(source)
    ]
    return digest(digests) if len(digests) > 1 else "".join(digests)


def file_digests(paths: Iterable[str], memo: Path, *, update: bool) -> dict[str, str]:
    """Each file's digest. `memo` spares reading those that have not changed."""
    known: dict[str, list[str]] = {}
    with suppress(FileNotFoundError, ValueError):
        known = json.loads(memo.read_bytes())
    current = {}
    for path in paths:
        try:
            state, entry = _state(path), known.get(path)
            current[path] = entry if entry and entry[0] == state else [state, file_digest(path)]
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    if update and current != known:
        write_text(memo, json.dumps(current))
    return {path: entry[1] for path, entry in current.items()}
