"""A task is one job, named by a hash of all that decides its result: code, settings and inputs.

So experiments share every task that agrees, an old value finds its results again, and dates mean nothing.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pixlabel.io.digests import digest
from pixlabel.io.files import write_text
from pixlabel.pipeline import index as receipts
from pixlabel.pipeline.planning.resources import Load, resources
from pixlabel.pipeline.planning.source import source_digest

JOB = "job.json"


@dataclass(frozen=True)
class Input:
    """An argument whose place says nothing about its content."""

    location: Any  # what the job is given
    identity: Any = None  # what the key hashes instead
    tasks: tuple["Task", ...] = ()  # what must have run


@dataclass(frozen=True, eq=False)
class Task:
    root: Path
    step: str  # the rule
    function: str  # "module:name" in pixlabel.pipeline.steps
    arguments: Mapping[str, Any]  # JSON, with inputs_
    about: str
    load: Load = Load()  # noqa: RUF009 (frozen)
    modules: tuple[str, ...] = ()  # of parts, which the function finds through the registry
    environment: str = "learn"  # in envs/
    name: str | None = None  # of its folder, for a task that replaces its earlier result

    @cached_property
    def key(self) -> str:
        module = f"pixlabel.pipeline.steps.{self.function.partition(':')[0]}"
        identity = _resolved(self.arguments, lambda given: given.identity)
        return digest([self.function, source_digest((module, *self.modules)), identity])

    @property
    def folder(self) -> Path:
        return self.root / self.step / (self.name or self.key)

    @property
    def receipt(self) -> str:
        return str(self.folder / receipts.RECEIPT)

    @cached_property
    def inputs(self) -> list["Task"]:
        inputs_: list[Input] = []
        _resolved(self.arguments, inputs_.append)
        return list({task.key: task for given in inputs_ for task in given.tasks}.values())

    def output(self, name: str = "") -> Input:
        return Input(str(self.folder / name), self.key, (self,))

    def write_job(self) -> None:
        """The job file is all that the rule and the job read, so a cluster node plans nothing."""
        text = json.dumps(
            {
                "about": self.about,
                "function": self.function,
                "arguments": _resolved(self.arguments, lambda given: given.location),
                "inputs": [task.receipt for task in self.inputs],
                "environment": self.environment,
                **asdict(resources(self.step, self.load)),
            },
            indent=1,
        )
        path = self.folder / JOB
        if not path.is_file() or path.read_bytes() != text.encode():
            write_text(path, text)


def with_upstream(tasks: Iterable[Task]) -> Iterator[Task]:
    """These tasks and all that they need, once each."""
    seen = set()
    waiting = list(tasks)
    while waiting:
        task = waiting.pop()
        if task.folder not in seen:
            seen.add(task.folder)
            waiting += task.inputs
            yield task


def _resolved(value: Any, resolve: Callable[[Input], Any]) -> Any:
    if isinstance(value, Input):
        return resolve(value)
    if isinstance(value, Mapping):
        return {key: _resolved(item, resolve) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_resolved(item, resolve) for item in value]
    return value
