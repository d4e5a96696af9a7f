"""A pretrained descriptor, fetched."""

from pathlib import Path
from typing import Any

from pixlabel.core.registry import part_class
from pixlabel.io import storage


def fetch(folder: Path, kind: str, settings: dict[str, Any]) -> None:
    storage.save(folder / "part.h5", part_class(kind).fetch(**settings))
