"""`pixlabel label`."""

import os
from argparse import Namespace
from pathlib import Path

from pixlabel.api.batch import Outputs, label_batch
from pixlabel.api.model import load
from pixlabel.core.errors import InputError
from pixlabel.core.threads import using_threads
from pixlabel.datasets.inventory import find_images
from pixlabel.io.label_files import read_legend
from pixlabel.io.own_folders import AREAS, is_areas_table


def main(arguments: Namespace) -> int:
    outputs = Outputs(Path(arguments.output), arguments.overlays, arguments.probabilities)
    images = find_images(arguments.paths)
    _refuse_to_overwrite(images, arguments.model, outputs)
    with using_threads(arguments.cores):
        label_batch(load(arguments.model), images, outputs)
    print(f"Labelled {len(images)} image{'s' * (len(images) != 1)} into {outputs.folder}")
    return 0


def _refuse_to_overwrite(images: dict[str, str], model: str, outputs: Outputs) -> None:
    def refuse(path: Path, why: str) -> InputError:
        return InputError(f"{path} {why}, and would be lost. Give -o another folder.")

    if (areas := outputs.folder / AREAS).exists() and not is_areas_table(areas):
        raise refuse(areas, "was not written by pixlabel")
    inputs = {os.path.realpath(path) for path in (model, *images.values())}
    for name in images:
        files = outputs.of(name)
        for path in filter(Path.exists, files.values()):
            if os.path.realpath(path) in inputs:
                raise refuse(path, "is one of the inputs")
            # Datasets often keep their masks in a folder named labels. Ours carry a legend, and come first.
            if not (files["labels"].exists() and read_legend(files["labels"])):
                raise refuse(path, "was not written by pixlabel")
