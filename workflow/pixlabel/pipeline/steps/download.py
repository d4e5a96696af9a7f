"""A built-in dataset, fetched or generated."""

from pathlib import Path

from pixlabel.datasets.builtin.download import obtain


def dataset(folder: Path, name: str) -> None:
    obtain(name, folder / "data")
