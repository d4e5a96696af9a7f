"""New images, labelled as `pixlabel label` labels them."""

from pixlabel.api.batch import Outputs, label_batch
from pixlabel.api.model import load
from pixlabel.datasets.band_files import for_model
from pixlabel.pipeline.steps.job import Job


def label(job: Job, model: str, images: dict[str, str], overlays: bool, probabilities: bool) -> None:
    loaded = load(model)
    label_batch(
        loaded, for_model(images, loaded.reading), Outputs(job.folder / "new", overlays, probabilities)
    )
