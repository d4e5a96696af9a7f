"""The workflow's jobs, one after another in this process, for `pixlabel train --work-dir`."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from pixlabel.config.project import parse
from pixlabel.pipeline.index import JOB
from pixlabel.pipeline.planning.lock import lock_folder
from pixlabel.pipeline.planning.plan import Plan
from pixlabel.pipeline.planning.targets import OWN
from pixlabel.pipeline.planning.tasks import Task
from pixlabel.pipeline.steps.job import run_job

log = logging.getLogger(__name__)


def build(config: Mapping[str, Any], threads: int) -> None:
    """As `snakemake` would, in the current folder."""
    lock = lock_folder()
    try:
        run_tasks(due_after_survey(Plan(parse(config)), threads), threads)
    finally:
        lock.release()


def due_after_survey(plan: Plan, threads: int) -> list[Task]:
    plan.check([OWN])
    surveys = plan.jobs.due(plan.surveys([OWN]))
    run_tasks(surveys, threads)
    done = {task.key for task in surveys}
    return [task for task in plan.jobs.due(plan.publications([OWN]).values()) if task.key not in done]


def run_tasks(tasks: Iterable[Task], threads: int) -> None:
    for task in tasks:
        log.info("· %s: %s", task.step, task.about)
        run_job(task.folder / JOB, min(threads, task.job()["threads"]))
