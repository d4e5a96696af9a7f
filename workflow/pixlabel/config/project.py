"""A whole configuration: its datasets and experiments, and the settings of the workflow itself."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from pixlabel.config import builtin
from pixlabel.config.dataset import Dataset
from pixlabel.config.experiment import Experiment, expand
from pixlabel.config.settings import Settings
from pixlabel.config.validation import BAD_KEYS, suggestion, validated
from pixlabel.core.errors import InputError
from pixlabel.core.problems import Problems

# An experiment's name is a folder, and part of a job's name on a cluster.
EXPERIMENT_NAME = r"\w[\w.-]{0,199}"
RESERVED_NAMES = ("cache", "figures", "tables", "report.html", "readme.md")


class Configuration(Settings):
    """The top level of a config file."""

    model_config = Settings.model_config | {"coerce_numbers_to_str": True}

    datasets: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Your own datasets, by name."""
    experiments: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """What to train and score, by name."""
    cache: str = Field("results/cache", pattern=r"^[^{}]+$")
    """Where intermediates go. All nodes of a cluster must see it."""
    shards: int | None = Field(None, ge=1, le=1024)
    """How many jobs share each split's images. By default, one for each 32 megapixels, up to 16."""
    gpus: int = Field(0, ge=0, le=1)
    """1 says that the cluster has GPUs. `device: auto` then asks for one, in the jobs that run a network."""


@dataclass(frozen=True)
class BuiltIn:
    """A built-in dataset, with any keys that the configuration changes."""

    name: str
    changes: Mapping[str, Any]

    def at(self, folder: str) -> Dataset:
        original = builtin.builtin_dataset(self.name, folder)
        return Dataset.model_validate(original.model_dump(exclude_unset=True) | dict(self.changes))


@dataclass(frozen=True)
class Project:
    configuration: Configuration
    datasets: dict[str, Dataset | BuiltIn]
    experiments: list[Experiment]

    @property
    def cache(self) -> Path:
        return Path(self.configuration.cache).expanduser()


def parse(config: Mapping[str, Any]) -> Project:
    """Check everything, and raise one InputError with all problems."""
    configuration = validated(Configuration, {k: v for k, v in config.items() if v is not None}, "")
    problems = Problems()
    datasets: dict[str, Dataset | BuiltIn] = {name: BuiltIn(name, {}) for name in builtin.NAMES}
    known_datasets = [*datasets, *configuration.datasets]
    for name, entry in configuration.datasets.items():
        with problems.gathering(BAD_KEYS):
            datasets[name] = _dataset(name, entry)
    experiments: list[Experiment] = []
    for name, entry in configuration.experiments.items():
        with problems.gathering(BAD_KEYS):
            for experiment in expand(name, entry):
                _check_name(experiment.name)
                if (dataset := experiment.keys.dataset) not in known_datasets:
                    advice = suggestion(dataset, known_datasets)
                    raise InputError(f"experiments.{name}.dataset: '{dataset}' is unknown. {advice}")
                experiments.append(experiment)
    with problems.gathering(BAD_KEYS):
        for name, count in Counter(experiment.name.casefold() for experiment in experiments).items():
            if count > 1:
                raise InputError(f"experiments: {count} would share the folder results/{name}. Rename one.")
    problems.raise_if_any()
    return Project(configuration, datasets, experiments)


def _dataset(name: str, entry: Mapping[str, Any]) -> Dataset | BuiltIn:
    where = f"datasets.{name}"
    changes = dict(entry)
    base = changes.pop("base", name if name in builtin.NAMES and "images" not in entry else None)
    if base is None:
        return validated(Dataset, entry, where)
    if base not in builtin.NAMES:
        raise InputError(f"{where}.base: '{base}' is not built in. {suggestion(base, builtin.NAMES)}")
    validated(Dataset, builtin.builtin_dataset(base, ".").model_dump(exclude_unset=True) | changes, where)
    return BuiltIn(base, changes)


def _check_name(name: str) -> None:
    if not re.fullmatch(EXPERIMENT_NAME, name):
        raise InputError(f"experiments.{name}: a name may hold up to 200 letters, digits, '_', '.' and '-'.")
    if name.casefold() in RESERVED_NAMES:
        raise InputError(f"experiments.{name}: results/{name} has another use. Choose another name.")
