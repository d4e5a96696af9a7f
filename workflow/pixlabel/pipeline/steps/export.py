"""Gathers the fitted parts into `model.h5`."""

from pathlib import Path

from pixlabel.api.model import Model
from pixlabel.io import storage
from pixlabel.learn.confidence import Confidence
from pixlabel.pipeline import manifest
from pixlabel.pipeline.steps.arguments import Json, as_part
from pixlabel.pipeline.steps.job import Job


def export(
    job: Job,
    survey: str,
    scale: float,
    configuration: Json,
    reason: str,
    encoders: Json,
    confidences: list[str],
    **parts: str | None,
) -> None:
    model = Model.of(
        manifest.read_summary(Path(survey))[0],
        scale,
        configuration,
        reason,
        encoders={name: as_part(encoder) for name, encoder in encoders.items()},
        confidence=Confidence.typical([storage.load(Path(file), Confidence) for file in confidences]),
        **{role: as_part(file) for role, file in parts.items()},
    )
    model.save(job.folder / "model.h5")
    if model.choice:
        print(model.choice)
