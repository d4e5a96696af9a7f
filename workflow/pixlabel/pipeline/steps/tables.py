"""The tables and figures of a built-in study."""

from pathlib import Path
from typing import Any

from pixlabel.pipeline.steps.results import read_results
from pixlabel.report.studies.outputs import write_study


def tables(folder: Path, study: str, experiments: list[dict[str, Any]]) -> None:
    write_study(study, read_results(experiments), folder / "files")
