"""Gathers the fitted parts into `model.h5`."""

import json
from pathlib import Path
from typing import Any

from pixlabel.api.model import Model
from pixlabel.pipeline import manifest
from pixlabel.pipeline.steps.parts import build


def export(
    folder: Path,
    survey: str,
    scale: float,
    configuration: dict[str, Any],
    encoders: dict[str, Any],
    classifier: str,
    prior: str | None,
    consistency: str | None,
) -> None:
    found, _ = manifest.read_summary(Path(survey))
    Model(
        classes=list(found.classes),
        colours=found.colours,
        legend=found.legend,
        reading=found.reading,
        scale=scale,
        configuration=json.dumps(configuration),
        encoders={name: build(encoder) for name, encoder in encoders.items()},
        classifier=build(classifier),
        prior=build(prior),
        consistency=build(consistency),
    ).save(folder / "model.h5")
