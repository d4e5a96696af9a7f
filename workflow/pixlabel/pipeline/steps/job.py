"""Running one job from its job file."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from pixlabel.core.devices import using_device
from pixlabel.core.errors import InputError
from pixlabel.core.process import cpu_seconds
from pixlabel.core.threads import using_threads
from pixlabel.io.digests import file_digest
from pixlabel.pipeline.index import PART, Index, sizes_of


@dataclass
class Job:
    folder: Path
    parts: dict[str, str]  # as in `Index`
    resume: bool  # whether per-image files that are there already stand

    # What the step reports back
    elsewhere: list[Path] = field(default_factory=list)  # its files outside its folder
    pool: str | None = None
    saved_seconds: float = 0.0


def run_job(job_file: Path, threads: int) -> None:
    planned = json.loads(job_file.read_bytes())
    inputs = (folder for step, folders in planned["inputs"].items() if step != "survey" for folder in folders)
    job = Job(job_file.parent, _parts_behind(inputs), planned["resume"])
    module, _, name = planned["function"].partition(":")
    step = getattr(import_module(f"pixlabel.pipeline.steps.{module}"), name)
    cpu, wall = cpu_seconds(), time.perf_counter()
    with using_threads(threads), using_device(planned["device"]):
        step(job, **planned["arguments"])
    cpu, wall = cpu_seconds() - cpu, time.perf_counter() - wall
    own = {planned["key"]: file_digest(job.folder / PART)} if (job.folder / PART).exists() else {}
    sizes = sizes_of(job.folder, job.elsewhere)
    Index(
        planned["key"], job.parts | own, job.pool, cpu + job.saved_seconds, cpu, wall, threads, sizes
    ).write(job.folder)


def _parts_behind(inputs: Iterable[str]) -> dict[str, str]:
    parts: dict[str, str] = {}
    for folder in inputs:
        for key, content in Index.read(folder).parts.items():
            if parts.setdefault(key, content) != content:
                raise InputError(
                    "Results of an old part meet one that was fitted anew. Run the same command again."
                )
    return parts
