"""Deletes from the cache what no given task uses."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from pixlabel.io.digests import LENGTH
from pixlabel.io.files import PARTIAL
from pixlabel.pipeline import index as receipts
from pixlabel.pipeline.planning.tasks import Task, with_upstream

KEY = f"[0-9a-f]{{{LENGTH}}}"


def prune(cache: Path, tasks: Iterable[Task]) -> int:
    """The bytes freed. Only names of the cache's own making are touched, since users choose its folder."""
    kept_tasks = {task.folder for task in with_upstream(tasks)}
    kept_files = {
        file
        for folder in kept_tasks
        if (folder / receipts.RECEIPT).exists()
        for file in receipts.files(folder)
    }
    freed = 0
    for folder in cache.glob("*/*/"):
        if re.fullmatch(KEY, folder.name) and (folder / "job.json").exists() and folder not in kept_tasks:
            freed += sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            shutil.rmtree(folder)
    pools = [folder for folder in cache.glob("*/images-*/") if re.fullmatch(f"images-{KEY}", folder.name)]
    for pool in [*pools, *cache.glob("truth/")]:
        for file in pool.iterdir():
            if (
                re.match(rf"[0-9a-f]{{16,}}\.|{re.escape(PARTIAL)}", file.name)
                and os.path.normpath(file) not in kept_files
            ):
                freed += file.stat().st_size
                file.unlink()
        if not any(pool.iterdir()):
            pool.rmdir()
    return freed
