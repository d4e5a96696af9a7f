"""The tables and figures of a built-in study."""

from pathlib import Path
from typing import Any

from pixlabel.evaluate.studies import write_study
from pixlabel.steps.results import read_results


def tables(folder: Path, study: str, experiments: list[dict[str, Any]]) -> None:
    write_study(study, read_results(experiments), folder / "files")
