"""One run at a time in a folder. Unlike Snakemake's lock, the system's dies with its process."""

from filelock import BaseFileLock, FileLock, Timeout

from pixlabel.core.errors import InputError
from pixlabel.pipeline.planning.outputs import STATE


def lock_folder() -> BaseFileLock:
    """Held for as long as the result is kept."""
    lock = FileLock(STATE / "lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            "Another pixlabel run is at work in this folder. Wait for it to end, or stop it."
        ) from None
    return lock
