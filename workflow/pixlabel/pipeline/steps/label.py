"""New images, labelled as `pixlabel label` labels them."""

from pixlabel.api.batch import Outputs, label_batch
from pixlabel.api.model import load
from pixlabel.pipeline.steps.job import Job


def label(job: Job, model: str, images: dict[str, str], overlays: bool, probabilities: bool) -> None:
    label_batch(load(model), images, Outputs(job.folder / "new", overlays, probabilities))
