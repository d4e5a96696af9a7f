"""Problems are gathered, so that one run names them all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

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
        self._found: dict[str, dict[str, None]] = {}  # by kind: each message once, in order

    def add(self, kind: str, message: str) -> None:
        """`kind` is a plural, such as "unreadable images". Only the first few of a kind are shown."""
        self._found.setdefault(kind, {})[message] = None

    @contextmanager
    def gathering(self, kind: str) -> Iterator[None]:
        try:
            yield
        except _Gathered as error:
            for own_kind, messages in error.found.items():
                self._found.setdefault(own_kind, {}).update(messages)
        except InputError as error:
            self.add(kind, str(error))

    def __bool__(self) -> bool:
        return bool(self._found)

    def raise_if_any(self) -> None:
        if not self._found:
            return
        lines: list[str] = []
        for kind, messages in self._found.items():
            lines += islice(messages, SHOWN)
            if len(messages) > SHOWN:
                lines.append(f"... and {len(messages) - SHOWN:,} more {kind}.")
        total = sum(map(len, self._found.values()))
        error = _Gathered("\n  - ".join([f"{total:,} problems:", *lines]) if total > 1 else lines[0])
        error.found = self._found
        raise error


class _Gathered(InputError):
    """Keeps its problems apart, so that an outer gathering can list them among its own."""

    found: dict[str, dict[str, None]]
