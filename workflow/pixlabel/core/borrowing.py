"""Working in the caller's process. The libraries' own thread pools rest meanwhile, and come back as found."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from pixlabel.core.threads import available_cores, using_threads


class Borrowed:
    """A setting of the whole process, which several of the caller's threads may change at once."""

    def __init__(self, change: Callable[[], Callable[[], object]], *, in_each_thread: bool = False) -> None:
        """`change` returns the function that undoes it."""
        self._change, self._in_each_thread = change, in_each_thread
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            undo = self._change()
            if not self._users:  # later users would only find our own value
                self._undo = undo
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._in_each_thread or not self._users:
                self._undo()


@contextmanager
def borrowing_threads(count: int | None) -> Iterator[None]:
    """`count` threads or every core, with BLAS and OpenCV held to one each."""
    # Some builds of BLAS keep a count for each thread, and others one for the process.
    with _ONE_THREAD_EACH, _one_blas_thread(), using_threads(count or available_cores()):
        yield


def _hold_to_one_thread() -> Callable[[], object]:
    import cv2

    undo = ExitStack()
    undo.callback(cv2.setNumThreads, cv2.getNumThreads())
    cv2.setNumThreads(1)
    undo.callback(_aside, _aside(_one_blas_thread).restore_original_limits)
    return undo.close


def _one_blas_thread() -> Any:
    return _blas_libraries(len(sys.modules)).limit(limits=1)


def _aside(function: Callable[[], Any]) -> Any:
    """In a thread that then ends. While the thread that set a limit lives, threadpoolctl heeds no other."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@lru_cache(1)
def _blas_libraries(modules_loaded: int) -> Any:
    """The search takes milliseconds, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


_ONE_THREAD_EACH = Borrowed(_hold_to_one_thread)
