"""Finished experiments, read back from the cache for tables and the report."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pixlabel.api.stages.features import read_codes
from pixlabel.core.grid import Array
from pixlabel.datasets.records import Survey
from pixlabel.evaluate.metrics import Tally
from pixlabel.io import storage
from pixlabel.pipeline import manifest
from pixlabel.pipeline.index import Index, pool_of
from pixlabel.report.result import Result


def read_results(experiments: list[dict[str, Any]]) -> list[Result]:
    read_survey = cache(manifest.read_survey)
    return [_result(entry, read_survey(Path(entry["survey"]))) for entry in experiments]


def _result(entry: dict[str, Any], survey: Survey) -> Result:
    tallies = storage.load(Path(entry["metrics"], "tallies.h5"), dict[str, Tally])
    held_out = [sample for sample in survey.samples if sample.split != "train"]
    labels = pool_of(entry["labels"])
    steps = dict.fromkeys(Path(folder).parent.name for folder in entry["tasks"])
    return Result(
        name=entry["name"],
        dataset=entry["settings"]["dataset"],
        method=entry["settings"]["method"],
        settings=entry["settings"],
        entries=tuple(entry["entries"]),
        survey=survey,
        trained_on=entry["trained_on"],
        test=tallies["test"],
        validation=tallies["validation"],
        labels={sample.name: sample.label_file(labels) for sample in held_out},
        truth=Path(entry["truth"]),
        seconds={step: _seconds(f for f in entry["tasks"] if Path(f).parent.name == step) for step in steps},
        training_seconds=_seconds(entry["training"]),
        labelling_seconds=_seconds(entry["labelling"]) / max(1, len(tallies["test"].names or held_out)),
        curves=_curves(Path(entry["classifier"])),
        sweep=entry["sweep"] and tuple(entry["sweep"]),
        texton_map=entry["textons"] and _code_reader(pool_of(entry["textons"]), survey),
    )


def _seconds(folders: Iterable[str]) -> float:
    return sum(Index.read(folder).seconds for folder in folders)


def _curves(classifier: Path) -> dict[str, list[float]]:
    with storage.opened(classifier) as file:
        curves = {split: file.get(f"arrays/{split}_accuracy") for split in ("training", "validation")}
        return {split: curve[...].tolist() for split, curve in curves.items() if curve and len(curve)}


def _code_reader(pool: Path, survey: Survey) -> Callable[[str], Array]:
    samples = {sample.name: sample for sample in survey.samples}
    return lambda name: read_codes(samples[name].image_file(pool), 0).values
