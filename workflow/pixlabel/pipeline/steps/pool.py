"""Per-image files, in a folder that all shards of a step share, so each outlives changes to the others."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pixlabel.core.workload import map_images
from pixlabel.datasets.records import Sample
from pixlabel.io.digests import digest
from pixlabel.io.files import size_of
from pixlabel.pipeline.steps.job import Job


def fill_pool(
    job: Job,
    recipe: str,
    samples: Iterable[Sample],
    write: Callable[[Sample, Path], None],
    file_of: Callable[[Sample, Path], Path] = Sample.image_file,
    beside: Callable[[Sample, Path], Path] | None = None,
) -> None:
    """`write(sample, folder)` makes an image's files. The folder is named by the very parts that made it."""
    job.pool = f"images-{digest([recipe, job.parts])}"
    folder = job.folder.parent / job.pool
    folder.mkdir(exist_ok=True)
    files = {file_of(sample, folder): sample for sample in samples}
    made = _made(folder) if job.resume else {}
    others = {file: (beside or file_of)(sample, folder) for file, sample in files.items()}
    done = {
        file: made[entry]
        for file, other in others.items()
        if file.exists() and (other == file or other.exists()) and (entry := _entry(file)) in made
    }

    def make(file: Path) -> str:
        # Beside other threads, the process's clock would count their images too.
        clock = (
            time.process_time if threading.current_thread() is threading.main_thread() else time.thread_time
        )
        started = clock()
        write(files[file], folder)
        return f"{_entry(file)} {clock() - started:.6f}"

    with (folder / f"made-{job.folder.name}.txt").open("a", buffering=1) as record:
        for line in map_images(
            make, (file for file in files if file not in done), lambda file: files[file].area
        ):
            print(line, file=record)
    job.elsewhere += {*files, *others.values()}
    job.saved_seconds += sum(done.values())


def _entry(file: Path) -> str:
    return f"{file.name} {size_of(file)}"


def _made(folder: Path) -> dict[str, float]:
    """The CPU seconds that each file took, by its name and size."""
    seconds = {}
    for record in folder.glob("made-*.txt"):
        for line in record.read_text(encoding="ascii", errors="replace").splitlines():
            entry, _, taken = line.rpartition(" ")
            with suppress(ValueError):  # a kill cut the line
                seconds[entry] = float(taken)
    return seconds
