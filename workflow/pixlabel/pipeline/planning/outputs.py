"""The tasks that end in `results/`: new images' labels, tables, the report, and their publication."""

import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pixlabel.config.parts import Needs, with_inputs
from pixlabel.core.errors import InputError
from pixlabel.datasets.band_names import split_band
from pixlabel.datasets.inventory import with_companions
from pixlabel.io import own_folders
from pixlabel.pipeline.planning.dataset import PIXELS_PER_BYTE
from pixlabel.pipeline.planning.flow import Flow
from pixlabel.pipeline.planning.resources import Load
from pixlabel.pipeline.planning.tasks import Input, Task, with_upstream

RESULTS = Path("results")
STATE = RESULTS / own_folders.STATE  # what belongs to this folder, and not to a cache that others may share
STARTED = time.time()
NEW_IMAGES_IN_SHARD = 500
MOST_NEW_SHARDS = 16


def publication(name: str, function: str, **arguments: Any) -> Task:
    return Task(STATE, "publish", f"publish:{function}", arguments, name, name=name)


def publish_experiment(flow: Flow, new: dict[str, str]) -> Task:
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
        new=[task.output("new") for task in label_new(flow, new)],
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
    """Publishing replaces the files in an experiment's `labels` and `new`."""
    replaced = tuple(
        os.path.realpath(folder / name) + os.sep for folder in folders for name in ("labels", "new")
    )
    for parent in {os.path.dirname(file) for file in inputs}:
        if (os.path.realpath(parent) + os.sep).startswith(replaced):
            raise InputError(
                f"{parent}: these inputs lie where results go, and would be lost. Copy them elsewhere."
            )


def label_new(flow: Flow, images: dict[str, str]) -> list[Task]:
    if not images:
        return []
    keys = flow.experiment.keys
    digests = flow.cache.digests(with_companions(list(images.values())), keys.label)
    companions = {os.path.basename(file): digests[file] for file in digests.keys() - set(images.values())}
    needs = Needs.of_all(with_inputs(choice.part() for choice in flow.experiment.choices))
    tasks = []
    for names in _shards(images, joining_bands=bool(flow.dataset.summary.reading.band_names)):
        shard = {name: images[name] for name in names}
        pixels = [PIXELS_PER_BYTE * os.path.getsize(path) for path in shard.values()]
        arguments = {
            "model": flow.model.output("model.h5"),
            "images": Input(shard, [{name: digests[path] for name, path in shard.items()}, companions]),
            "overlays": keys.overlays,
            "probabilities": keys.probabilities,
        }
        # A well-compressed photo holds several times the guess.
        load = Load(sum(pixels), 4 * max(pixels), flow.class_count)
        tasks.append(
            Task(flow.cache.folder, "label", "label:label", arguments, flow.experiment.name, load, (), needs)
        )
    return tasks


def _shards(images: dict[str, str], *, joining_bands: bool) -> list[list[str]]:
    """The band files of one image stay together."""
    together: dict[str, list[str]] = {}
    for name in sorted(images):
        together.setdefault(split_band(images[name])[0] if joining_bands else name, []).append(name)
    groups = list(together.values())
    size = max(NEW_IMAGES_IN_SHARD, -(-len(groups) // MOST_NEW_SHARDS))
    return [
        [name for group in groups[start : start + size] for name in group]
        for start in range(0, len(groups), size)
    ]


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
