"""One run at a time in a folder. Unlike Snakemake's lock, the system's dies with its process."""

from filelock import BaseFileLock, FileLock, Timeout

from pixlabel.errors import InputError
from pixlabel.planning.outputs import BOOKS


def lock_folder() -> BaseFileLock:
    """Held for as long as the result is kept."""
    lock = FileLock(BOOKS / "lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            "Another pixlabel run is at work in this folder. Wait for it to end, or stop it."
        ) from None
    return lock
