"""Dataclasses of arrays in HDF5: a JSON outline, and a dataset for each array. Loading runs no code."""

import io
import json
import types
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import h5py
import numpy as np

from pixlabel.core.registry import kind_of, part_class
from pixlabel.io.files import atomically

Stored = TypeVar("Stored")
MOST_PACKING = 20  # should a user have compressed the file


class _Forgiving(io.FileIO):
    """Keeps a failure to write from HDF5, which could then not close the file, and would crash at exit."""

    failure: OSError | None = None

    def write(self, content: Any) -> int:
        rest = memoryview(content).cast("B")
        with self._remembering():
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        return memoryview(content).nbytes

    def truncate(self, size: int | None = None) -> int:
        with self._remembering():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _remembering(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error


@contextmanager
def creating(path: Path) -> Iterator[h5py.File]:
    with atomically(path) as partial, _Forgiving(partial, "w+") as raw:
        try:
            with h5py.File(raw, "w") as file:
                yield file
        finally:
            if raw.failure:
                raise OSError(f"{path} could not be written: {raw.failure.strerror}.") from None


def scratch(path: Path) -> h5py.File:
    """For one process to write and read."""
    return h5py.File(path, "w", locking=False)


def opened(path: Path) -> h5py.File:
    # Files appear by rename and never change, so they need none of HDF5's locks, which fail on NFS.
    return h5py.File(path, "r", locking=False)


def save(path: Path, value: object) -> None:
    with creating(path) as file:
        write(file, value)


def load(path: Path, expected: Any = object) -> Any:
    """`expected` is the stored value's type, which a registered part does without."""
    with opened(path) as file:
        return read(file, expected)


def write(group: h5py.Group, value: object) -> None:
    group["outline"] = json.dumps(_outline(value, group, "arrays"))


def read(group: h5py.Group, expected: type[Stored]) -> Stored:
    return _restore(json.loads(group["outline"][()]), expected, group)


def checksum(group: h5py.Group) -> int:
    """Of the outline and all arrays. Raises ValueError for what we never write, before reading any of it."""
    links: dict[str, object] = {}
    group.visititems_links(links.__setitem__)
    if not all(isinstance(link, h5py.HardLink) for link in links.values()):
        raise ValueError("it holds a link")
    datasets = [found for name in links if isinstance(found := group[name], h5py.Dataset)]
    if any(each.external or each.is_virtual for each in datasets):
        raise ValueError("its arrays lie in other files")
    if sum(each.nbytes for each in datasets) > MOST_PACKING * group.file.id.get_filesize():
        raise ValueError("its arrays are larger than the file")
    total = 0
    for dataset in datasets:
        content = dataset[()]
        total = zlib.crc32(
            content if isinstance(content, bytes) else np.ravel(content).view(np.uint8).data, total
        )
    return total


def _outline(value: Any, group: h5py.Group, name: str) -> Any:
    if isinstance(value, np.ndarray):
        group.create_dataset(name, data=value)
        return {"array": name}
    if is_dataclass(value):
        values = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"part": kind_of(type(value)), "fields": _outline(values, group, name)["entries"]}
    if isinstance(value, Mapping):
        return {"entries": {key: _outline(item, group, f"{name}/{key}") for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_outline(item, group, f"{name}/{index}") for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _restore(outline: Any, expected: Any, group: h5py.Group) -> Any:
    if isinstance(expected, types.UnionType):
        if outline is None and types.NoneType in get_args(expected):
            return None
        expected = get_args(expected)[0]
    if not _may_be(outline, expected):
        raise TypeError(f"{outline!r:.40} stands for {getattr(expected, '__name__', expected)}")
    match outline:
        case {"array": name}:
            return group[name][...]
        case {"part": kind, "fields": values}:
            cls = part_class(kind) if kind else expected
            hints = _hints(cls)
            return cls(**{name: _restore(value, hints[name], group) for name, value in values.items()})
        case {"entries": entries}:
            return {key: _restore(item, get_args(expected)[-1], group) for key, item in entries.items()}
        case list():
            hints = [hint for hint in get_args(expected) if hint is not ...] or [object]
            items = [_restore(item, hints[index % len(hints)], group) for index, item in enumerate(outline)]
            if hasattr(expected, "_make"):
                return expected._make(items)
            return items if get_origin(expected) is list else tuple(items)
    return outline


def _may_be(outline: Any, expected: Any) -> bool:
    plain: dict[Any, tuple[type, ...]] = {str: (str,), bool: (int,), int: (int,), float: (int, float)}
    plain |= {list: (list,), tuple: (list,), dict: (dict,), np.ndarray: (dict,)}
    return isinstance(
        outline, dict if is_dataclass(expected) else plain.get(get_origin(expected) or expected, object)
    )


@cache
def _hints(cls: type) -> Any:
    return get_type_hints(cls)
