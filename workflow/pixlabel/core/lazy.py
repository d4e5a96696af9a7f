"""A sequence whose items are made when they are asked for."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class Lazy(Sequence[Item]):
    def __init__(self, length: int, item: Callable[[int], Item]) -> None:
        self._indices, self._item = range(length), item

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        found = self._indices[index]
        return list(map(self._item, found)) if isinstance(found, range) else self._item(found)
