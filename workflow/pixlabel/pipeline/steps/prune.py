"""Deletes from the cache what none of the given jobs uses."""

import os
import re
import shutil
from pathlib import Path

from pixlabel.io.files import PARTIAL, remove, size_of
from pixlabel.pipeline.index import JOB, KEY, Index
from pixlabel.pipeline.steps.job import Job


def prune(job: Job, cache: str, kept: list[str]) -> None:
    print(f"Freed {_prune(Path(cache), set(map(Path, kept))) / 1e6:,.1f} MB in {cache}")


def _prune(cache: Path, kept_tasks: set[Path]) -> int:
    """The bytes freed. Only names of the cache's own making are touched, since users choose its folder."""
    indices = {folder: Index.find(folder) for folder in kept_tasks}
    kept_files = {file for folder, index in indices.items() if index for file in index.files(folder)}
    freed = 0
    for folder in cache.glob("*/*/"):
        if re.fullmatch(KEY, folder.name) and (folder / JOB).exists() and folder not in kept_tasks:
            freed += size_of(folder)
            shutil.rmtree(folder)
    pools = [folder for folder in cache.glob("*/images-*/") if re.fullmatch(f"images-{KEY}", folder.name)]
    for pool in [*pools, *cache.glob("truth/")]:
        for file in pool.iterdir():
            if (
                re.match(rf"[0-9a-f]{{16,}}\.|{re.escape(PARTIAL)}", file.name)
                and os.path.normpath(file) not in kept_files
            ):
                freed += size_of(file)
                remove(file)
        if all(file.match("made-*.txt") for file in pool.iterdir()):
            shutil.rmtree(pool)
    return freed
