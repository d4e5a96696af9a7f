"""Worker processes, for work whose many small steps would queue for the interpreter's lock in threads.

They are forks, so they share the model and all else that is loaded, and only results are pickled.
"""

import ctypes
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from pixlabel.core import process
from pixlabel.core.devices import current_device
from pixlabel.core.errors import InputError
from pixlabel.core.threads import Item, Result, Share, current_share, in_order, thread_map, using_share

MANY = 4  # items for each worker
PR_SET_PDEATHSIG = 1  # from Linux's prctl.h

_work: tuple[Callable[[Any], Any], Sequence[Any], Share]  # in a worker


def process_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, bytes_each: int = 0
) -> Iterator[Result]:
    """As `thread_map`, which it becomes where a fork is not safe. Changes in memory are lost."""
    items, share = list(items), current_share()
    workers = share.workers(len(items), bytes_each)
    if workers > 1 and len(items) >= MANY * workers and _can_fork():
        yield function(items.pop(0))  # so that the workers inherit the libraries and kernels that it loads
    if workers == 1 or not _can_fork():
        yield from thread_map(function, items, bytes_each=bytes_each)
        return

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    given = os.getpid(), function, items, share.divided(workers)
    pool = ProcessPoolExecutor(workers, get_context("fork"), _become_a_worker, given)
    try:
        yield from in_order((pool.submit(_do, index) for index in range(len(items))), MANY * workers)
    except BrokenProcessPool:
        raise InputError(
            "A worker process was killed, probably for lack of memory. Use fewer cores."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def kill_workers() -> None:
    from multiprocessing import active_children

    for worker in active_children():
        worker.kill()


def _can_fork() -> bool:
    """Another thread might hold a lock that no one would then release. CUDA does not work in a fork."""
    return process.may_fork and threading.active_count() == 1 and current_device() == "cpu"


def _become_a_worker(parent: int, *work: Any) -> None:
    global _work
    _work, process.may_fork = work, False
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:  # it died before we asked to die with it
        os._exit(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _reopen_files()


def _reopen_files() -> None:
    """A fork shares the position in each open file, so two readers would get each other's bytes."""
    import fcntl  # Windows has none

    for number in map(int, os.listdir("/proc/self/fd")):
        path = f"/proc/self/fd/{number}"
        if os.path.isfile(path) and fcntl.fcntl(number, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            own = os.open(path, os.O_RDONLY)
            os.lseek(own, os.lseek(number, 0, os.SEEK_CUR), os.SEEK_SET)
            os.dup2(own, number)
            os.close(own)


def _do(index: int) -> Any:
    function, items, share = _work
    with using_share(share):
        return function(items[index])
