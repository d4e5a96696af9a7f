"""From the JSON of a job file to the library's objects."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from pixlabel.core.registry import descriptor
from pixlabel.io import storage

Json = dict[str, Any]


def as_settings(argument: Json | None) -> Any:
    """Planning has checked the keys already."""
    if argument is None:
        return None
    module, _, name = argument["group"].partition(":")
    keys = {
        key: tuple(value) if isinstance(value, list) else value for key, value in argument["keys"].items()
    }
    return getattr(import_module(module), name).model_construct(**keys)


def as_part(argument: str | Json | None) -> Any:
    """The file of a fitted part, or the kind and settings of a descriptor."""
    if isinstance(argument, Mapping):
        return descriptor(argument["kind"], as_settings(argument["settings"]))
    return storage.load(Path(argument)) if argument else None
