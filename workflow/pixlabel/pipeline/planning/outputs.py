"""The tasks that end in `results/`: tables, the report, and their publication."""

import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pixlabel.config.parts import Needs
from pixlabel.core.errors import InputError
from pixlabel.io import own_folders
from pixlabel.pipeline.planning.flow import Flow
from pixlabel.pipeline.planning.resources import Load
from pixlabel.pipeline.planning.tasks import Input, Task, with_upstream

RESULTS = Path("results")
STATE = RESULTS / own_folders.STATE  # what belongs to this folder, and not to a cache that others may share
STARTED = time.time()


def publication(name: str, function: str, **arguments: Any) -> Task:
    return Task(STATE, "publish", f"publish:{function}", arguments, name, name=name)


def publish_experiment(flow: Flow, new: Sequence[Task]) -> Task:
    test = flow.dataset.split("test")
    return publication(
        flow.experiment.name,
        "experiment",
        destination=str(RESULTS / flow.experiment.name),
        metrics=flow.metrics.output("metrics.json"),
        image_scores=flow.metrics.output("image_scores.csv"),
        model=flow.model.output("model.h5"),
        shards=flow.dataset.files(test, "everything"),
        labels=flow.labels(test),
        objects=flow.objects(test) if flow.experiment.keys.objects else None,
        new=[task.output("new") for task in new],
    )


def publish_files(name: str, task: Task) -> Task:
    return publication(f".{name}", "tree", source=task.output("files"), destination=str(RESULTS))


def pruning(cache: Path, kept: Iterable[Task], after: Iterable[Task]) -> Task:
    """Never finished, since the cache may have grown."""
    folders = Input([str(task.folder) for task in with_upstream(kept)], STARTED, tuple(after))
    return Task(
        STATE, "publish", "prune:prune", {"cache": str(cache), "kept": folders}, "prune", name=".prune"
    )


def refuse_inputs_below(folders: Iterable[Path], inputs: Iterable[str]) -> None:
    """Publishing replaces the files in an experiment's `labels`, `objects` and `new`."""
    replaced = tuple(
        os.path.realpath(folder / name) + os.sep
        for folder in folders
        for name in ("labels", "objects", "new")
    )
    for parent in {os.path.dirname(file) for file in inputs}:
        if (os.path.realpath(parent) + os.sep).startswith(replaced):
            raise InputError(
                f"{parent}: these inputs lie where results go, and would be lost. Copy them elsewhere."
            )


def tables(cache: Path, study: str, flows: Sequence[Flow]) -> Task:
    arguments = {"study": study, "experiments": list(map(_result, flows))}
    return Task(cache, "tables", "tables:tables", arguments, study, _load(flows), needs=Needs("report"))


def report(cache: Path, flows: Sequence[Flow], studies: Sequence[Task]) -> Task:
    arguments = {
        "experiments": list(map(_result, flows)),
        "studies": [task.output("files") for task in studies],
    }
    return Task(
        cache, "report", "report:report", arguments, "report.html", _load(flows), needs=Needs("report")
    )


def _load(flows: Sequence[Flow]) -> Load:
    return Load(largest=max(shard.largest for flow in flows for shard in flow.dataset.shards))


def _result(flow: Flow) -> dict[str, Any]:
    """What `steps.results` needs to read an experiment back."""
    held_out = flow.dataset.split("validation", "test")
    fitted = [given for given in (flow.classifier, flow.prior, flow.consistency) if given]
    training = _computing(task for given in fitted for task in given.tasks)
    scored = flow.dataset.split("test") or held_out
    labels = [task for task in with_upstream(flow.labels(scored).tasks) if task.step == "consistency"]
    codes = [task for given in flow.codes(flow.scorers, scored).values() for task in given.tasks]
    scores = [task for label in labels for task in label.inputs if task.step == "infer"]
    textons = [name for name, part in flow.experiment.encoders.items() if part.kind == "textons"]
    return {
        "name": flow.experiment.name,
        "settings": flow.experiment.settings(),
        "entries": [flow.dataset.source.entry, flow.experiment.as_entry()],
        "trained_on": flow.dataset.profile.images,
        "sweep": flow.experiment.sweep,
        "survey": flow.dataset.task.output(),
        "truth": flow.dataset.truth,
        "metrics": flow.metrics.output(),
        "labels": flow.labels(held_out),
        "classifier": flow.classifier,
        "textons": flow.encoded[textons[0]](held_out) if textons else None,
        "tasks": [task.output() for task in _computing([flow.metrics, *training])],
        "training": [task.output() for task in training],
        "labelling": [task.output() for task in (*codes, *scores, *labels)],
    }


def _computing(tasks: Iterable[Task]) -> list[Task]:
    return [task for task in with_upstream(tasks) if task.step not in ("download", "survey")]
