"""A part as a job's argument: the file of a fitted one, or the kind and settings of a descriptor."""

from pathlib import Path
from typing import Any

from pixlabel.core.registry import part_class
from pixlabel.io import storage


def build(argument: str | dict[str, Any] | None) -> Any:
    if isinstance(argument, dict):
        return part_class(argument["kind"])(**keywords(argument["settings"]))
    return storage.load(Path(argument)) if argument else None


def keywords(settings: dict[str, Any]) -> dict[str, Any]:
    """JSON turned the settings' tuples into lists."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()}
