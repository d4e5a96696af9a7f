"""A job's `index.json` lists what it wrote and built on. It appears last, and says that the job is done."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pixlabel.io.digests import LENGTH
from pixlabel.io.files import PARTIAL, size_of, write_text

JOB, INDEX, PART = "job.json", "index.json", "part.h5"
KEY = f"[0-9a-f]{{{LENGTH}}}"  # the pattern of a job's key
NO_RESULTS = {JOB, INDEX, "log.txt", "benchmark.tsv"}


@dataclass(frozen=True)
class Index:
    key: str
    # A key names a recipe, and another library or processor may make another part from it. So this has, for
    # the key of each fitted part behind the job, a digest of the file that was used.
    parts: dict[str, str]
    pool: str | None  # the name of the folder, beside the job's own, that has its per-image files
    seconds: float  # of CPU, with those of the per-image files that it found done
    cpu_seconds: float  # these three are of this run alone
    wall_seconds: float
    threads: int
    sizes: dict[str, dict[str, int]]  # by folder and name. Relative folders let the cache move.

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        return cls(**json.loads(Path(folder, INDEX).read_bytes()))

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        try:
            return cls.read(folder)
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def write(self, folder: Path) -> None:
        write_text(folder / INDEX, json.dumps(vars(self)))

    def files(self, folder: Path) -> dict[str, int]:
        """The path and size of each."""
        parents = {parent: os.path.normpath(folder / parent) for parent in self.sizes}
        return {
            f"{parents[parent]}/{name}": size
            for parent, names in self.sizes.items()
            for name, size in names.items()
        }

    def is_intact(self, folder: Path) -> bool:
        try:
            return all(size_of(path) == size for path, size in self.files(folder).items())
        except FileNotFoundError:
            return False


def sizes_of(folder: Path, elsewhere: Iterable[Path]) -> dict[str, dict[str, int]]:
    """Of the results in a job's own folder, and of the files that it wrote elsewhere."""
    own = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(PARTIAL)]
    sizes: dict[str, dict[str, int]] = {}
    for file in [*(path for path in own if path.name not in NO_RESULTS), *elsewhere]:
        sizes.setdefault(str(file.parent), {})[file.name] = size_of(file)
    return {os.path.relpath(parent, folder): names for parent, names in sizes.items()}


def pool_of(job_folder: str | None) -> Path:
    """Where a finished job, and those of the other shards, keep their per-image files."""
    if job_folder is None:  # a split without images has no jobs
        return Path()
    return Path(job_folder).parent / str(Index.read(job_folder).pool)
