"""Runs one job: `python -m pixlabel.pipeline.steps results/cache/<step>/<key>/job.json [THREADS]`."""

import sys
from pathlib import Path

from pixlabel.core.errors import InputError
from pixlabel.core.process import show_messages, tune_process
from pixlabel.pipeline.steps.job import run_job


def main(job_file: str, threads: str = "1") -> None:
    tune_process()
    show_messages()
    try:
        run_job(Path(job_file), int(threads))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*sys.argv[1:])
