"""`pixlabel label`."""

import os
from argparse import Namespace
from pathlib import Path

from pixlabel.api.batch import Outputs, label_batch
from pixlabel.api.model import load
from pixlabel.core.errors import InputError
from pixlabel.core.threads import using_threads
from pixlabel.datasets.band_files import for_model
from pixlabel.datasets.inventory import find_images
from pixlabel.io.label_files import read_label_values
from pixlabel.io.own_folders import AREAS, is_areas_table
from pixlabel.io.sources import Source, files_of


def main(arguments: Namespace) -> int:
    outputs = Outputs(Path(arguments.output), arguments.overlays, arguments.probabilities, arguments.format)
    files, model = find_images(arguments.paths), load(arguments.model)
    if arguments.channels or arguments.axes:
        model = model.reading_with(*_channels_and_axes(arguments))
    images = for_model(files, model.reading)
    _refuse_to_overwrite(images, arguments.model, outputs)
    with using_threads(arguments.cores):
        label_batch(model, images, outputs)
    print(f"Labelled {len(images)} image{'s' * (len(images) != 1)} into {outputs.folder}")
    return 0


def _refuse_to_overwrite(images: dict[str, Source], model: str, outputs: Outputs) -> None:
    def refuse(path: Path, why: str) -> InputError:
        return InputError(f"{path} {why}, and would be lost. Give -o another folder.")

    if (areas := outputs.folder / AREAS).exists() and not is_areas_table(areas):
        raise refuse(areas, "was not written by pixlabel")
    inputs = {os.path.realpath(path) for source in (model, *images.values()) for path in files_of(source)}
    for name in images:
        existing = list(filter(Path.exists, outputs.possible(name)))
        labels = [path for path in existing if path.is_relative_to(outputs.folder / "labels")]
        for path in existing:
            if os.path.realpath(path) in inputs:
                raise refuse(path, "is one of the inputs")
            # Datasets often keep their masks in a folder named labels. Ours carry a legend, and come first.
            if not (labels and all(map(read_label_values, labels))):
                raise refuse(path, "was not written by pixlabel")


def _channels_and_axes(arguments: Namespace) -> tuple[tuple[int, ...] | None, str | None]:
    from pixlabel.config.dataset import Dataset  # labelling starts sooner without pydantic
    from pixlabel.config.validation import validated

    given = {"channels": arguments.channels and " ".join(arguments.channels), "axes": arguments.axes}
    keys = validated(Dataset, {"images": ".", "masks": "."} | given, "")
    return keys.channels, keys.axes
