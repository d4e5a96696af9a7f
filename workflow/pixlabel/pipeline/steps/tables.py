"""The tables and figures of a built-in study."""

from typing import Any

from pixlabel.pipeline.steps.job import Job
from pixlabel.pipeline.steps.results import read_results
from pixlabel.report.studies.outputs import write_study


def tables(job: Job, study: str, experiments: list[dict[str, Any]]) -> None:
    write_study(study, read_results(experiments), job.folder / "files")
