"""Which tasks are finished, and the job files from which Snakemake learns of the others."""

import json
import time
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pixlabel.io.files import write_text
from pixlabel.pipeline.index import INDEX, JOB, Index
from pixlabel.pipeline.planning.tasks import Task, with_upstream


class JobFile(NamedTuple):
    path: Path
    content: dict[str, Any]
    is_due: bool  # its task must run


class JobFiles:
    def __init__(self, read_only: bool, is_forced: Callable[[Task], bool]) -> None:
        self._read_only, self._is_forced = read_only, is_forced
        self._index = cache(Index.find)
        self._forced: set[str] = set()
        self.by_key: dict[str, JobFile] = {}

    def prepare(self, tasks: Iterable[Task]) -> list[Task]:
        """Give these tasks, and all that they need, a job file. Returns them, each after its inputs."""
        needed = with_upstream(tasks)
        for task in needed:
            if task.key not in self.by_key:
                if self._is_forced(task) or any(source.key in self._forced for source in task.inputs):
                    self._forced.add(task.key)
                self.by_key[task.key] = self._job_file(task)
        return needed

    def due(self, tasks: Iterable[Task]) -> list[Task]:
        return [task for task in self.prepare(tasks) if self.by_key[task.key].is_due]

    def _is_finished(self, task: Task) -> bool:
        """All its files are whole, and come from the very parts that are there now."""
        index = self._index(task.folder)
        if not index or index.key != task.key or task.key in self._forced:
            return False
        for key, part in task.parts_behind.items():
            made = self._index(part.folder)
            if self.by_key[key].is_due or not made or made.parts[key] != index.parts.get(key):
                return False
        return index.is_intact(task.folder)

    def _job_file(self, task: Task) -> JobFile:
        due, path = not self._is_finished(task), task.folder / JOB
        # A finished task that Snakemake runs all the same was forced too.
        content = task.job() | {"resume": due and task.key not in self._forced}
        if due:  # Snakemake would take a file with its old content for unchanged
            content["planned"] = time.time()
        if self._read_only and (due or not path.exists()):
            path = Path(self._elsewhere.name, f"{task.key}.json")
        elif self._read_only:
            return JobFile(path, content, due)
        elif due:
            (task.folder / INDEX).unlink(missing_ok=True)
        text = json.dumps(content, indent=1)
        if not path.is_file() or path.read_bytes() != text.encode():
            write_text(path, text)
        return JobFile(path, content, due)

    @cached_property
    def _elsewhere(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(".pixlabel")
