"""The config file of a run that names none."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from pixlabel.config.file_check import fault_of
from pixlabel.core.errors import InputError

NAME = "config.yaml"


def default_file(root: Path) -> Path:
    """That of the working folder, or else the workflow's own, which builds the demo."""
    path = Path(NAME) if Path(NAME).exists() else root / NAME
    if fault := fault_of(path):
        raise InputError(fault)
    return path


def unwanted_demo(path: Path, root: Path, overrides: Mapping[str, Any]) -> list[str]:
    """The demo's experiments, if `--config` brings others: Snakemake merges the two."""
    asked = overrides.get("experiments")
    if not (isinstance(asked, Mapping) and path.resolve() == (root / NAME).resolve()):
        return []
    shipped = yaml.safe_load(path.read_bytes()).get("experiments") or {}
    if asked.keys() <= shipped.keys():  # it only changes values
        return []
    on_demo = [
        name for name, keys in shipped.items() if isinstance(keys, dict) and keys.get("dataset") == "demo"
    ]
    return [name for name in on_demo if name not in asked]
