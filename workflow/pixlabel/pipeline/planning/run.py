"""One run of Snakemake: all that the rules ask, answered from the plan and the job files."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from pixlabel.config.project import parse
from pixlabel.core.errors import InputError
from pixlabel.pipeline.index import INDEX, JOB
from pixlabel.pipeline.planning.job_files import JobFile
from pixlabel.pipeline.planning.lock import lock_folder
from pixlabel.pipeline.planning.outputs import pruning
from pixlabel.pipeline.planning.plan import Plan
from pixlabel.pipeline.planning.source import PACKAGE
from pixlabel.pipeline.planning.targets import asked_for
from pixlabel.pipeline.planning.tasks import Task

Wildcards = Any


@contextmanager
def plain_errors() -> Iterator[None]:
    """Snakemake would bury the message in a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(1)


def _dated(job: JobFile, file: Path) -> Any:
    """A key names its inputs' content, so their dates mean nothing to a job that is finished."""
    return str(file) if job.is_due else ancient(str(file))


class Run:
    @plain_errors()
    def __init__(
        self, workflow: Any, config: Mapping[str, Any], root: Path, await_survey: Callable[[str], object]
    ) -> None:
        self.project = parse(config)
        self._workflow, self._root, self._await_survey = workflow, root, await_survey
        self._read: dict[str, JobFile] = {}

    # What targets need. Intermediates count too, so that one that has gone is made again.

    @plain_errors()
    def surveys(self, wildcards: Wildcards) -> list[str]:
        """Asked for first, so that all datasets are checked side by side."""
        return self._indices(self._plan.surveys(self._targets))

    @plain_errors()
    def results(self, wildcards: Wildcards) -> list[str]:
        return self._indices(self._plan.publications(self._targets).values())

    @plain_errors()
    def downloads(self, wildcards: Wildcards) -> list[str]:
        return self._indices(self._plan.downloads(self._targets))

    # What a job reads

    def job_file(self, wildcards: Wildcards) -> Any:
        """Newer than the job's outputs if they are out of date."""
        job = self._job(wildcards)
        return _dated(job, job.path)

    def made_by(self, *rules: str) -> Callable[[Wildcards], list[Any]]:
        """The indices of the jobs of these rules that a job reads."""

        def indices(wildcards: Wildcards) -> list[Any]:
            job = self._job(wildcards)
            return [
                _dated(job, Path(folder, INDEX))
                for rule in rules
                for folder in job.content["inputs"].get(rule, ())
            ]

        return indices

    # The same for the jobs that write into `results/`, which are known by a name and not by their key.

    def publication(self, name: str) -> Callable[[Wildcards], dict[str, Any]]:
        return plain_errors()(
            lambda wildcards: self._inputs(self._plan.publication(name.format(**wildcards), self._targets))
        )

    @plain_errors()
    def pruning(self, wildcards: Wildcards) -> dict[str, Any]:
        """It waits for what other targets build meanwhile."""
        kept = self._plan.publications(self._targets)
        asked = {str(target) for target in self._workflow.dag_settings.targets}
        whole, named = asked & set(self._targets), {Path(target).parent.name for target in asked}
        after = [task for name, task in kept.items() if whole or name in named]
        return self._inputs(pruning(self.project.cache, kept.values(), after))

    def _inputs(self, task: Task) -> dict[str, Any]:
        """All that is due upstream counts, or Snakemake would mend that and overlook this job."""
        due = [source for source in self._plan.jobs.due([task]) if source is not task]
        job = self._job({"key": task.key})
        sources = {source.folder / INDEX: None for source in (*task.inputs, *due)}
        return {"job": _dated(job, job.path), "sources": [_dated(job, index) for index in sources]}

    # What a job asks for

    def command(self, wildcards: Wildcards, output: Sequence[str]) -> list[str]:
        """A job's last output is its index, beside which its job file lies."""
        in_conda = any(way.name == "CONDA" for way in self._workflow.deployment_settings.deployment_method)
        python = "python" if in_conda else sys.executable
        return [python, "-P", str(PACKAGE / "pipeline/launch.py"), str(Path(output[-1]).with_name(JOB))]

    def about(self, wildcards: Wildcards) -> str:
        return str(self._job(wildcards).content["about"])

    def environment(self, wildcards: Wildcards) -> str:
        return str(self._root / "envs" / f"{self._job(wildcards).content['environment']}.yaml")

    def threads(self, wildcards: Wildcards) -> int:
        return int(self._job(wildcards).content["threads"])

    def runtime(self, wildcards: Wildcards, attempt: int) -> int:
        return int(self._job(wildcards).content["runtime"]) * attempt

    def gpus(self, wildcards: Wildcards) -> int | None:
        return 1 if self._job(wildcards).content["device"] == "cuda" else None

    @plain_errors()
    def memory(self, wildcards: Wildcards, threads: int, attempt: int) -> int:
        job, limit = self._job(wildcards), self._workflow.global_resources.get("mem_mb").value
        needed = int(job.content["mem_mb"])
        # Snakemake would lower the request to the limit, and the cluster would then end the job.
        if job.is_due and self._workflow.non_local_exec and limit and needed > limit:
            raise InputError(
                f"A job ({job.content['about']}) needs {needed:,} MB, but a submission may have {limit:,}. "
                "Raise `mem_mb` in the profile's `resources`, or lower `memory_mb` or `scale`."
            )
        return (needed + int(job.content["thread_mb"]) * (threads - 1)) * attempt

    # Snakemake says what was asked for, and whether jobs will run, only once the rules are read.

    @cached_property
    def _targets(self) -> list[str]:
        return asked_for(self._workflow.dag_settings.targets, self.project)

    @cached_property
    def _plan(self) -> Plan:
        """A run that starts jobs takes the lock before it writes anything. Any other run writes nothing."""
        workflow = self._workflow
        starts_jobs = workflow.executor_plugin is not None and not (workflow.dryrun or workflow.touch)
        self._lock = lock_folder() if starts_jobs else None
        workflow.iocache.deactivate()  # or Snakemake would remember files as they were before we planned
        plan = Plan(
            self.project,
            self._await_survey,
            read_only=not starts_jobs,
            submits=workflow.non_local_exec,
            is_forced=self._is_forced,
        )
        plan.check(self._targets)
        return plan

    def _is_forced(self, task: Task) -> bool:
        """In another workflow, our rules' names have a prefix."""
        asked = self._workflow.dag_settings
        named = map(str, (*asked.forcerun, *(asked.targets if asked.forcetargets else ())))
        return bool(asked.forceall) or any(
            name.rpartition("_")[2] == task.step or Path(name).is_relative_to(task.folder) for name in named
        )

    def _indices(self, tasks: Iterable[Task]) -> list[str]:
        return [str(task.folder / INDEX) for task in self._plan.jobs.prepare(tasks)]

    @plain_errors()
    def _job(self, wildcards: Wildcards) -> JobFile:
        key = wildcards["key"]
        if self._workflow.is_main_process and key in self._plan.jobs.by_key:
            return self._plan.jobs.by_key[key]
        if key not in self._read:  # on a cluster's node
            path = next(self.project.cache.glob(f"*/{key}/{JOB}"), None)
            if path is None:
                raise InputError(f"{self.project.cache} has no job {key}. Do all nodes see that folder?")
            self._read[key] = JobFile(path, json.loads(path.read_bytes()), is_due=False)
        return self._read[key]
