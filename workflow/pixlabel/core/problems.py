"""Problems are gathered, so that one run names them all."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pixlabel.core.errors import InputError

SHOWN = 10


def some(items: Iterable[object], limit: int = SHOWN) -> str:
    """The first few items, and how many more there are."""
    texts = list(map(str, items))
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit:,} more" if len(texts) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


class Problems:
    def __init__(self) -> None:
        self._shown: dict[str, list[str]] = defaultdict(list)
        self._counts: Counter[str] = Counter()

    def add(self, kind: str, message: str) -> None:
        """`kind` is a plural, such as "unreadable images". Only the first few of a kind are shown."""
        self._counts[kind] += 1
        if self._counts[kind] <= SHOWN:
            self._shown[kind].append(message)

    @contextmanager
    def gathering(self, kind: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(kind, str(error))

    def __bool__(self) -> bool:
        return bool(self._counts)

    def raise_if_any(self) -> None:
        lines = []
        for kind, count in self._counts.items():
            lines += self._shown[kind]
            if count > SHOWN:
                lines.append(f"... and {count - SHOWN:,} more {kind}.")
        if len(lines) == 1:
            raise InputError(lines[0])
        if lines:
            raise InputError("\n  - ".join([f"{self._counts.total():,} problems:", *lines]))
