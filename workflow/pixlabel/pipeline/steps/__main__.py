"""Runs one job: `python -m pixlabel.pipeline.steps results/cache/<step>/<key>/job.json [THREADS]`."""

import json
import logging
import sys
import time
from importlib import import_module
from pathlib import Path

from pixlabel.core.errors import InputError
from pixlabel.core.process import tune_process
from pixlabel.core.threads import using_threads
from pixlabel.pipeline import index as receipts


def run(job_file: Path, threads: int) -> None:
    job, folder = json.loads(job_file.read_bytes()), job_file.parent
    module, _, name = job["function"].partition(":")
    step = getattr(import_module(f"pixlabel.pipeline.steps.{module}"), name)
    cpu, wall = time.process_time(), time.perf_counter()
    with using_threads(threads):
        elsewhere = step(folder, **job["arguments"]) or ()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    receipts.issue(folder, elsewhere, seconds=cpu, wall_seconds=wall, threads=threads)


def main(job_file: str, threads: str = "1") -> None:
    tune_process()
    logging.basicConfig(format="%(message)s")
    try:
        run(Path(job_file), int(threads))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*sys.argv[1:])
