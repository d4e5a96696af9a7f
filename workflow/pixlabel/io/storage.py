"""Dataclasses of arrays in HDF5: a JSON outline, and a dataset for each array. Loading runs no code."""

import json
import types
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


@contextmanager
def creating(path: Path) -> Iterator[h5py.File]:
    # Files appear by rename and never change, so they need none of HDF5's locks, which fail on NFS.
    with atomically(path) as partial:
        file = h5py.File(partial, "w", locking=False)
        try:
            yield file
        finally:
            try:
                file.close()
            except RuntimeError as error:  # how h5py reports a full disk at this point
                raise OSError(f"{path} could not be written: {error}") from None


def opened(path: Path) -> h5py.File:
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
        expected = get_args(expected)[0]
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


@cache
def _hints(cls: type) -> Any:
    return get_type_hints(cls)
