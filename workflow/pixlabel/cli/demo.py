"""`pixlabel demo`."""

from argparse import Namespace
from pathlib import Path

from pixlabel.core.errors import InputError
from pixlabel.datasets.builtin.demo import write_demo


def main(arguments: Namespace) -> int:
    folder = Path(arguments.folder)
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder.")
    write_demo(folder)
    print(f"Wrote synthetic scenes to {folder / 'images'} and masks to {folder / 'masks'}. Black is void.")
    return 0
