"""What tables, figures and the report know about a finished experiment."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pixlabel.core.grid import Array
from pixlabel.core.splits import Split
from pixlabel.datasets.records import Sample, Survey
from pixlabel.evaluate.metrics import Tally

STEPS = ("features", "vocabulary", "encode", "train", "calibrate", "infer", "consistency", "metrics")


@dataclass(frozen=True)
class Result:
    name: str
    dataset: str
    method: str
    settings: Mapping[str, Any]  # every key of the experiment, flat and JSON-able
    entries: tuple[Mapping[str, Any], ...]  # of `datasets` and of `experiments`, which repeat it
    survey: Survey
    trained_on: int  # images
    test: Tally  # either split may be empty
    validation: Tally
    labels: Mapping[str, Path]  # by image name: the predicted palette PNG, for both splits
    truth: Path  # the folder of `<labels_digest>.png`
    seconds: Mapping[str, float]  # CPU time, by the names in STEPS
    training_seconds: float
    labelling_seconds: float  # for one image
    # Accuracy (0 to 1) by round, by split.
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    sweep: tuple[str, Mapping[str, Any]] | None = None  # the parent experiment, and this one's swept values
    texton_map: Callable[[str], Array] | None = None  # by image name

    @property
    def scored_split(self) -> Split:
        """The split to show: the test images or, where there are none, the validation images."""
        return "test" if self.test.names else "validation"

    @property
    def scored(self) -> Tally:
        return self.test if self.test.names else self.validation

    @property
    def swept(self) -> Mapping[str, Any]:
        return self.sweep[1] if self.sweep else {}

    @cached_property
    def samples(self) -> dict[str, Sample]:
        return {sample.name: sample for sample in self.survey.samples}

    @cached_property
    def leaked(self) -> list[str]:
        """The scored images that repeat a training image, or share its `group`."""
        trained = {sample.group for sample in self.survey.samples if sample.split == "train"} - {""}
        return sorted(name for name in self.scored.names if self.samples[name].group in trained)


def grouped(results: Iterable[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    """In the order in which each key first occurs."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return groups


def setting_text(value: Any) -> str:
    """A key's value, much as a configuration file spells it."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(setting_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}: {setting_text(value)}" for key, value in settings.items())
