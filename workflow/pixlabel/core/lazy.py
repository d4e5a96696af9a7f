"""What is made only when it is asked for."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")


def once(make: Callable[[], Item]) -> Callable[[], Item]:
    """However many threads ask. Before Python 3.12, `cached_property` holds one lock for all instances."""
    made, making = cache(make), threading.Lock()

    def get() -> Item:
        with making:
            return made()

    return get


class Lazy(Sequence[Item]):
    def __init__(self, length: int, item: Callable[[int], Item]) -> None:
        self._indices, self._item = range(length), item

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        found = self._indices[index]
        return list(map(self._item, found)) if isinstance(found, range) else self._item(found)
