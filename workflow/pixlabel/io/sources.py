"""Where an image comes from: a file, several files, an array, or a piece of one of these."""

import os
from dataclasses import dataclass
from typing import Any

from pixlabel.io.formats import split_member


@dataclass(frozen=True, eq=False)
class InMemory:
    content: Any  # an array, or a Pillow image
    title: str = "The array"  # what messages call it

    def __str__(self) -> str:
        return self.title


class BandFiles(tuple[str, ...]):
    """The files of one image: its bands in their order, or the slices of a DICOM series."""

    def __str__(self) -> str:
        return f"{os.path.commonprefix(self)}*"  # noqa: RUF071 (part of a name is meant)


@dataclass(frozen=True)
class Piece:
    """A part of an image that is too large to train on at once."""

    whole: str | BandFiles | InMemory
    spans: tuple[tuple[int, int], ...]  # the start and stop of its planes, rows and columns

    def __str__(self) -> str:
        return str(self.whole)


Source = str | BandFiles | InMemory | Piece


def as_source(given: object, title: str = InMemory.title) -> Source:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    if (
        isinstance(given, list | tuple)
        and given
        and all(isinstance(item, str | os.PathLike) for item in given)
    ):
        return BandFiles(map(os.fspath, given))
    return given if isinstance(given, InMemory | Piece) else InMemory(given, title)


def stored_source(entry: Any) -> Source:
    """From JSON."""
    if isinstance(entry, dict):
        return Piece(as_source(entry["whole"]), tuple(map(tuple, entry["spans"])))  # type: ignore[arg-type]
    return as_source(entry)


def files_of(source: Source) -> tuple[str, ...]:
    if isinstance(source, Piece):
        return files_of(source.whole)
    return (
        ()
        if isinstance(source, InMemory)
        else (split_member(source)[0],)
        if isinstance(source, str)
        else source
    )
