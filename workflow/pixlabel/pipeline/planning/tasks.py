"""A task is one job, named by a hash of all that decides its result: code, settings and inputs.

So experiments share every task that agrees, an old value finds its results again, and dates mean nothing.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pixlabel.config.parts import Needs
from pixlabel.config.settings import Settings
from pixlabel.io.digests import digest
from pixlabel.pipeline.index import PART
from pixlabel.pipeline.planning.resources import FITTING, Load, resources
from pixlabel.pipeline.planning.source import source_digest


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
    arguments: Mapping[str, Any]  # JSON, with `Input`s and `Settings`
    about: str
    load: Load = Load()  # noqa: RUF009 (frozen)
    modules: tuple[str, ...] = ()  # of parts, which the function finds through the registry
    needs: Needs = Needs()  # noqa: RUF009 (frozen)
    device: str = "cpu"
    name: str | None = None  # of its folder, for a task that replaces its earlier result

    @cached_property
    def key(self) -> str:
        module = f"pixlabel.pipeline.steps.{self.function.partition(':')[0]}"
        identity = _resolved(self.arguments, lambda given: given.identity)
        return digest([self.function, source_digest((module, *self.modules)), self.device, identity])

    @cached_property
    def folder(self) -> Path:
        return self.root / self.step / (self.name or self.key)

    @cached_property
    def inputs(self) -> list["Task"]:
        given: list[Input] = []
        _resolved(self.arguments, given.append)
        return list({task.key: task for each in given for task in each.tasks}.values())

    @property
    def makes_part(self) -> bool:
        return self.step in FITTING or self.function == "weights:fetch"

    @cached_property
    def parts_behind(self) -> dict[str, "Task"]:
        """By key: the tasks, however far upstream, that make a part."""
        behind = {task.key: task for task in self.inputs if task.makes_part}
        return behind | {key: part for task in self.inputs for key, part in task.parts_behind.items()}

    def output(self, name: str = "") -> Input:
        return Input(str(self.folder / name), self.key, (self,))

    def part(self) -> Input:
        return self.output(PART)

    def job(self) -> dict[str, Any]:
        """For its job file, which is all that the rule and the job read. So a cluster node plans nothing."""
        inputs: dict[str, list[str]] = {}
        for task in self.inputs:
            inputs.setdefault(task.step, []).append(str(task.folder))
        return {
            "key": self.key,
            "about": self.about,
            "function": self.function,
            "arguments": _resolved(self.arguments, lambda given: given.location),
            "inputs": inputs,
            "environment": self.needs.environment,
            "device": self.device,
            **asdict(resources(self.step, self.load, self.needs)),
        }


def with_upstream(tasks: Iterable[Task]) -> list[Task]:
    """These tasks and all that they need, once each, and each after its inputs."""
    ordered: dict[Path, Task] = {}

    def visit(task: Task) -> None:
        if task.folder not in ordered:
            for needed in task.inputs:
                visit(needed)
            ordered[task.folder] = task

    for task in tasks:
        visit(task)
    return list(ordered.values())


def _resolved(value: Any, resolve: Callable[[Input], Any]) -> Any:
    if isinstance(value, Input):
        return resolve(value)
    if isinstance(value, Settings):
        return {"group": f"{type(value).__module__}:{type(value).__name__}", "keys": dict(value)}
    if isinstance(value, Mapping):
        return {key: _resolved(item, resolve) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_resolved(item, resolve) for item in value]
    return value
