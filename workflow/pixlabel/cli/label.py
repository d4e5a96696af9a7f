"""`pixlabel label`."""

import os
from argparse import Namespace
from itertools import product
from pathlib import Path

from pixlabel.api.batch import label_batch
from pixlabel.api.model import load
from pixlabel.api.output_folder import Outputs
from pixlabel.core.errors import InputError
from pixlabel.core.problems import counted
from pixlabel.core.threads import using_threads
from pixlabel.datasets.band_files import for_model
from pixlabel.datasets.inventory import find_images
from pixlabel.datasets.series import named_images
from pixlabel.io.digests import digest, file_digest
from pixlabel.io.sources import Source, files_of


def main(arguments: Namespace) -> int:
    outputs = Outputs(
        Path(arguments.output),
        arguments.overlays or arguments.outlines,
        arguments.probabilities,
        arguments.format,
        arguments.outlines,
        arguments.objects,
    )
    files, model = find_images(arguments.paths), load(arguments.model)
    if arguments.channels or arguments.axes:
        model = model.reading_with(*_channels_and_axes(arguments))
    images = for_model(named_images(files), model.reading)
    _refuse_to_overwrite_inputs(images, arguments.model, outputs)
    identity = digest([file_digest(arguments.model), model.reading.channels, model.reading.axes])
    with using_threads(arguments.cores), model.on(arguments.device):
        labelled = label_batch(model, identity, images, outputs)
    earlier = f". {len(images) - labelled:,} more were done already" * (labelled < len(images))
    print(f"Labelled {counted(labelled, 'image')} into {outputs.folder}{earlier}")
    return 0


def _refuse_to_overwrite_inputs(images: dict[str, Source], model: str, outputs: Outputs) -> None:
    inputs = {os.path.realpath(path) for source in (model, *images.values()) for path in files_of(source)}
    for name, kind in product(images, outputs.kinds):
        for path in outputs.existing(kind, name):
            if os.path.realpath(path) in inputs:
                raise InputError(f"{path} is one of the inputs, and would be lost. Give -o another folder.")


def _channels_and_axes(arguments: Namespace) -> tuple[tuple[int, ...] | None, str | None]:
    from pixlabel.config.dataset import Dataset  # labelling starts sooner without pydantic
    from pixlabel.config.validation import validated

    given = {"channels": arguments.channels, "axes": arguments.axes}
    keys = validated(Dataset, {"images": ".", "masks": "."} | given, "")
    return keys.channels, keys.axes
