"""Content hashes, which are the identity of every input and every step."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pixlabel.core.errors import InputError
from pixlabel.io.files import write_text
from pixlabel.io.sources import Source, files_of

LENGTH = 24  # hexadecimal digits


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:LENGTH]


def file_digest(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]


def digest_of_files(source: Source) -> str:
    """Of its file or its band files. An array has none."""
    digests = list(map(file_digest, files_of(source)))
    return digest(digests) if len(digests) > 1 else "".join(digests)


def file_digests(paths: Iterable[str], memo: Path, *, update: bool) -> dict[str, str]:
    """Each file's digest. `memo` spares reading those that have not changed.

    The change time is part of what is compared: unlike the modification time, no copy can keep it.
    """
    known: dict[str, list[str]] = {}
    with suppress(FileNotFoundError, ValueError):
        known = json.loads(memo.read_bytes())
    current = {}
    for path in paths:
        try:
            status = os.stat(path)
            state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
            entry = known.get(path)
            current[path] = entry if entry and entry[0] == state else [state, file_digest(path)]
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    if update and current != known:
        write_text(memo, json.dumps(current))
    return {path: entry[1] for path, entry in current.items()}
