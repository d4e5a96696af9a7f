"""What is fitted on validation images, one part at a time, each on top of those before it."""

from pixlabel.api.stages.calibration import (
    calibrate_classifier,
    calibrate_prior,
    fit_confidence,
    fit_consistency,
)
from pixlabel.core.registry import part_class
from pixlabel.io import storage
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import PART
from pixlabel.pipeline.steps.arguments import Json, as_part, as_settings
from pixlabel.pipeline.steps.job import Job
from pixlabel.pipeline.steps.train import as_labelled


def classifier(job: Job, classifier: str, settings: Json | None, examples: Json) -> None:
    fitted = calibrate_classifier(as_part(classifier), as_settings(settings), as_labelled(examples))
    storage.save(job.folder / PART, fitted)


def prior(job: Job, classifier: str, prior: str, settings: Json | None, examples: Json) -> None:
    fitted = calibrate_prior(
        as_part(prior), as_settings(settings), as_part(classifier), as_labelled(examples)
    )
    storage.save(job.folder / PART, fitted)


def consistency(
    job: Job, classifier: str, prior: str | None, kind: str, settings: Json, examples: Json
) -> None:
    scorers = as_part(classifier), as_part(prior)
    storage.save(
        job.folder / PART,
        fit_consistency(part_class(kind), as_settings(settings), *scorers, as_labelled(examples)),
    )


def confidence(
    job: Job, classifier: str, prior: str | None, consistency: str | None, examples: Json, training: list[str]
) -> None:
    parts = as_part(classifier), as_part(prior), as_part(consistency)
    storage.save(
        job.folder / PART, fit_confidence(*parts, manifest.read_samples(training), as_labelled(examples))
    )
