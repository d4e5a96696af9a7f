"""A record of the files that we wrote into a folder, by their content. No other file is ever replaced.

It is a journal of JSON lines. A line is written before its files appear, so that after any kill they are
still known as ours. Several processes can share it.
"""

import json
import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from pixlabel.io.digests import file_digest
from pixlabel.io.files import remove
from pixlabel.io.formats import split_ending
from pixlabel.io.own_folders import KEPT

log = logging.getLogger(__name__)

State = Literal["missing", "ours", "edited", "foreign"]


class Ledger:
    def __init__(self, folder: Path, journal: Path) -> None:
        self.folder, self._journal = folder, journal
        self._digests: dict[str, list[str]] = defaultdict(list)  # all that each file has had
        self._read = 0  # bytes of the journal

    @contextmanager
    def locked(self) -> Iterator[list[dict[str, Any]]]:
        """Around all other calls. It gives the notes that were added since the last time."""
        self._journal.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._journal.with_suffix(".lock")):
            with self._journal.open("a+b") as journal:
                journal.seek(self._read)
                lines, self._read = journal.readlines(), journal.tell()
            notes = []
            for line in lines:
                with suppress(ValueError):  # the end of a line that a kill or a full disk cut short
                    entry = json.loads(line)
                    for name, digest in entry["files"].items():
                        self._digests[name].append(digest)
                    notes += [entry["note"]] if entry["note"] else []
            yield notes

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in self._digests]

    def __contains__(self, path: Path) -> bool:
        return self._name(path) in self._digests

    def state(self, path: Path) -> State:
        known = self._digests.get(self._name(path))
        if not path.exists() or (known and not path.stat().st_size):  # as a power cut leaves it
            return "missing"
        if not known:
            return "foreign"
        return "ours" if file_digest(path) in known else "edited"

    def put(
        self,
        sources: Mapping[Path, Path],
        place: Callable[[Path, Path], object],
        note: Mapping[str, Any] | None = None,
    ) -> None:
        """`place(source, path)` each. An edit stays until we have something new, and is then set aside."""
        digests = {path: file_digest(source) for path, source in sources.items()}
        news = {
            self._name(path): digest
            for path, digest in digests.items()
            if self._digests.get(self._name(path), [""])[-1] != digest
        }
        placed = []
        for path, digest in digests.items():
            state = self.state(path)
            if state == "missing" or (state == "ours" and file_digest(path) != digest):
                placed.append(path)
            elif state != "ours" and self._name(path) in news and not _holds(path, digest):
                self.set_aside(path)
                placed.append(path)
        if news or note:
            with self._journal.open("a", encoding="ascii") as journal:
                journal.write("\n" + json.dumps({"files": news, "note": note}))
        for path in placed:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                remove(path)
            place(sources[path], path)

    def withdraw(self, path: Path) -> None:
        """Of a file that would now be out of date."""
        if (state := self.state(path)) == "edited":
            self.set_aside(path)
        elif state == "ours":
            remove(path)

    def set_aside(self, path: Path) -> None:
        home = self.folder / KEPT / self._name(path)
        name, ending = split_ending(home.name)
        names = (home.with_name(f"{name} ({number}){ending}") if number > 1 else home for number in count(1))
        home.parent.mkdir(parents=True, exist_ok=True)
        moved = shutil.move(path, next(name for name in names if not name.exists()))
        log.warning("%s is replaced. What it held is kept as %s.", path, moved)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _holds(path: Path, digest: str) -> bool:
    return path.exists() and file_digest(path) == digest
