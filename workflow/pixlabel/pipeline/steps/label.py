"""New images, labelled as `pixlabel label` labels them."""

import shutil
from pathlib import Path
from typing import Any

from pixlabel.api.batch import label_batch
from pixlabel.api.labelling import Labelling
from pixlabel.api.model import load
from pixlabel.api.output_folder import Outputs
from pixlabel.api.piece_files import PieceFiles
from pixlabel.io.digests import digest, file_digest
from pixlabel.io.files import write_text
from pixlabel.io.images import OpenImage
from pixlabel.pipeline.steps.images import as_new_images
from pixlabel.pipeline.steps.job import Job

PIECES = "pieces"


def label(job: Job, model: str, images: dict[str, Any], pieces: list[str], **wanted: Any) -> None:
    """`pieces` are the folders of the jobs that have shared a large image."""
    loaded = load(model)
    shared = [Path(folder, PIECES) for folder in pieces]
    outputs = Outputs(job.folder / "new", rims=bool(loaded.object_pixels), shared_pieces=shared, **wanted)
    if not job.resume:
        shutil.rmtree(outputs.folder, ignore_errors=True)
    label_batch(loaded, file_digest(model), as_new_images(images, loaded.reading), outputs)


def share(job: Job, model: str, images: dict[str, Any], share: int, shares: int, probabilities: bool) -> None:
    """One job's part of a large image. What it had finished before a kill stands, if the model does."""
    loaded, folder, made_by = load(model), job.folder / PIECES, job.folder / "model.txt"
    identity = file_digest(model)
    if not (job.resume and made_by.exists() and made_by.read_text() == identity):
        shutil.rmtree(folder, ignore_errors=True)
        write_text(made_by, identity)
    for name, source in as_new_images(images, loaded.reading).items():
        labelling = Labelling(loaded, OpenImage.of(source, loaded.reading, loaded.scale))
        pieces = PieceFiles(labelling, [folder / digest(name)], probabilities=probabilities)
        for index in pieces.missing():
            if index * shares // len(pieces.pieces) == share:
                pieces.label(index)
