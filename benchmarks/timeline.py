"""From the measured jobs of a finished run, an estimate of its wall time on more cores."""

import csv
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    about: str
    inputs: list[Path]
    threads: int  # that it asks for
    serial: float  # seconds
    parallel: float  # CPU seconds that threads share

    def duration(self, cores: int) -> float:
        return self.serial + self.parallel / min(self.threads, cores)


def jobs(project: Path) -> dict[Path, Job]:
    """Amdahl's law splits each job's time, from its CPU and wall time on two or more threads."""
    found = {}
    for index in project.glob("results/cache/*/*/index.json"):
        folder = index.parent
        job, measured = json.loads((folder / "job.json").read_text()), json.loads(index.read_text())
        with (folder / "benchmark.tsv").open() as file:
            wall = float(next(csv.DictReader(file, delimiter="\t"))["s"])
        threads = measured["threads"]
        saved = max(0, measured["cpu_seconds"] - measured["wall_seconds"])
        parallel = min(measured["cpu_seconds"], saved * threads / (threads - 1)) if threads > 1 else 0
        inputs = [project / path for paths in job["inputs"].values() for path in paths]
        serial = wall - parallel / threads
        found[folder] = Job(f"{folder.parent.name} {job['about']}", inputs, job["threads"], serial, parallel)
    return found


def estimates(project: Path) -> dict[str, str]:
    """The longer of the critical path and an even share of all work. Queues and file systems come on top."""
    measured = jobs(project)

    @cache
    def path_to(folder: Path, cores: int) -> float:
        job = measured[folder]
        return job.duration(cores) + max((path_to(needed, cores) for needed in job.inputs), default=0)

    def wall(cores: int) -> float:
        work = sum(job.serial + job.parallel for job in measured.values())
        return max(work / cores, *(path_to(folder, cores) for folder in measured))

    worst = max(measured.values(), key=lambda job: job.serial)
    walls = {f"Estimate for {cores:,} cores, s": f"{wall(cores):.0f}" for cores in (16, 1000)}
    return walls | {"Longest serial part": f"{worst.about}, {worst.serial:.0f} s"}
