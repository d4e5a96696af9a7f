"""A built-in dataset, fetched or generated."""

from pathlib import Path

from pixlabel.data.download import obtain


def dataset(folder: Path, name: str) -> None:
    obtain(name, folder / "data")
