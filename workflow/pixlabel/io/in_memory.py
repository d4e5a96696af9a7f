"""Arrays that stand in for files."""

import os
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class InMemory:
    content: Any  # an array, or a Pillow image
    title: str = "The array"  # what messages call it

    def __str__(self) -> str:
        return self.title


def as_source(given: object, title: str = InMemory.title) -> str | InMemory:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else InMemory(given, title)
