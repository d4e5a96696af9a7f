"""Where an image comes from: a file, a file for each band, or an array."""

import os
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class InMemory:
    content: Any  # an array, or a Pillow image
    title: str = "The array"  # what messages call it

    def __str__(self) -> str:
        return self.title


class BandFiles(tuple[str, ...]):
    """The files of one image, in the order of its bands."""

    def __str__(self) -> str:
        return f"{os.path.commonprefix(self)}*"  # noqa: RUF071 (part of a name is meant)


Source = str | BandFiles | InMemory


def as_source(given: object, title: str = InMemory.title) -> Source:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    if (
        isinstance(given, list | tuple)
        and given
        and all(isinstance(item, str | os.PathLike) for item in given)
    ):
        return BandFiles(map(os.fspath, given))
    return given if isinstance(given, InMemory) else InMemory(given, title)


def files_of(source: Source) -> tuple[str, ...]:
    return () if isinstance(source, InMemory) else (source,) if isinstance(source, str) else source
