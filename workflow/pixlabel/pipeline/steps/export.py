"""Gathers the fitted parts into `model.h5`."""

from pathlib import Path

from pixlabel.api.model import Model
from pixlabel.pipeline import manifest
from pixlabel.pipeline.steps.arguments import Json, as_part
from pixlabel.pipeline.steps.job import Job


def export(
    job: Job, survey: str, scale: float, configuration: Json, encoders: Json, **parts: str | None
) -> None:
    Model.of(
        manifest.read_summary(Path(survey))[0],
        scale,
        configuration,
        encoders={name: as_part(encoder) for name, encoder in encoders.items()},
        **{role: as_part(file) for role, file in parts.items()},
    ).save(job.folder / "model.h5")
