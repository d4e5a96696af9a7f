"""New images, labelled as `pixlabel label` labels them."""

import shutil

from pixlabel.api.batch import label_batch
from pixlabel.api.model import load
from pixlabel.api.output_folder import Outputs
from pixlabel.datasets.band_files import for_model
from pixlabel.io.digests import file_digest
from pixlabel.pipeline.steps.job import Job


def label(job: Job, model: str, images: dict[str, str], overlays: bool, probabilities: bool) -> None:
    loaded, outputs = load(model), Outputs(job.folder / "new", overlays, probabilities)
    if not job.resume:
        shutil.rmtree(outputs.folder, ignore_errors=True)
    label_batch(loaded, file_digest(model), for_model(images, loaded.reading), outputs)
