"""`pixlabel label`."""

import os
from argparse import Namespace
from pathlib import Path

from pixlabel.batch import Outputs, label_batch
from pixlabel.data.inventory import find_images
from pixlabel.data.label_maps import read_legend
from pixlabel.errors import InputError
from pixlabel.model import load
from pixlabel.parallel import using_threads


def main(arguments: Namespace) -> int:
    outputs = Outputs(Path(arguments.output), arguments.overlays, arguments.probabilities)
    images = _without_own_outputs(find_images(arguments.paths), arguments.paths, outputs.folder)
    _refuse_to_overwrite(images, arguments.model, outputs)
    with using_threads(arguments.cores):
        label_batch(load(arguments.model), images, outputs)
    print(f"Labelled {len(images)} image{'s' * (len(images) != 1)} into {outputs.folder}")
    return 0


def _without_own_outputs(images: dict[str, str], sources: list[str], folder: Path) -> dict[str, str]:
    """With the output folder inside an input folder, a second run must not label the first one's pictures."""
    own = tuple(os.path.realpath(folder / kind) + os.sep for kind in ("labels", "overlays"))
    if not (folder / "areas.csv").exists() or any(
        (os.path.realpath(s) + os.sep).startswith(own) for s in sources
    ):
        return images
    return {name: path for name, path in images.items() if not os.path.realpath(path).startswith(own)}


def _refuse_to_overwrite(images: dict[str, str], model: str, outputs: Outputs) -> None:
    inputs = {os.path.realpath(path) for path in (model, *images.values())}
    for name in images:
        for kind, path in outputs.of(name).items():
            if not path.exists():
                continue
            if os.path.realpath(path) in inputs:
                raise InputError(
                    f"{path} is one of the inputs, and would be overwritten. Give -o another folder."
                )
            # Datasets often keep their masks in a folder named labels.
            if kind == "labels" and not read_legend(path):
                raise InputError(
                    f"{path} was not written by pixlabel, and would be lost. Give -o another folder."
                )
