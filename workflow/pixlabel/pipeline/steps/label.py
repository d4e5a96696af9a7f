"""New images, labelled as `pixlabel label` labels them."""

from pathlib import Path

from pixlabel.api.batch import Outputs, label_batch
from pixlabel.api.model import load


def label(folder: Path, model: str, images: dict[str, str], overlays: bool, probabilities: bool) -> None:
    label_batch(load(model), images, Outputs(folder / "new", overlays, probabilities))
