"""The report, with a table and a curve for each sweep."""

from pathlib import Path
from typing import Any

from pixlabel.pipeline.steps.job import Job
from pixlabel.pipeline.steps.results import read_results
from pixlabel.report.page import write_report
from pixlabel.report.sweeps import sweeps_among, write_sweep


def report(job: Job, experiments: list[dict[str, Any]], studies: list[str]) -> None:
    results = read_results(experiments)
    for parent, swept in sweeps_among(results).items():
        write_sweep(parent, swept, job.folder / "files")
    write_report(results, job.folder / "files" / "report.html", [Path(study) for study in studies])
