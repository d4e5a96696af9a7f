"""Which experiments a run is about: the configuration's own, or those of built-in studies."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pixlabel.config.builtin import data_folder
from pixlabel.config.project import Project, parse
from pixlabel.config.studies import STUDIES

OWN = "all"  # the target that builds the configuration's own experiments


def asked_for(words: Iterable[str], project: Project) -> list[str]:
    """The targets that Snakemake's command line means, by their names or by one of their files."""
    meant = {_target_of(Path(word), project) for word in words}
    return [target for target in (OWN, *STUDIES) if target in meant] or [OWN]


def _target_of(asked: Path, project: Project) -> str | None:
    if str(asked) == OWN or asked.parent.name in {experiment.name for experiment in project.experiments}:
        return OWN
    for name, study in STUDIES.items():
        is_output = "/".join(asked.parts[-2:]) in study.outputs
        if str(asked) == name or is_output or asked.parent.name in study.experiments:
            return name
    return None


def study_datasets(name: str) -> Any:
    folder = json.dumps(str(data_folder()))[1:-1]
    return json.loads(json.dumps(STUDIES[name].datasets).replace("{data}", folder))


def study_project(name: str) -> Project:
    return parse({"datasets": study_datasets(name), "experiments": STUDIES[name].experiments})
