"""The only source of parallelism: threads over pieces of work that do not depend on their number.

BLAS, OpenCV and torch stay on one thread each, so no sum changes its order with the core count.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each worker thread starts from this default, so nested maps run in line.
_threads: ContextVar[int] = ContextVar("threads", default=1)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Let `thread_map` use `count` threads."""
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


def at_most_threads(count: int) -> AbstractContextManager[None]:
    return using_threads(min(count, _threads.get()))


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, at_most: int | None = None
) -> Iterator[Result]:
    """Like `map`: lazy and in order. Few results wait in memory, and fewer still with `at_most` threads."""
    items = list(items)
    workers = min(_threads.get(), len(items), at_most or len(items))
    if workers <= 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers)
    try:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > (workers if at_most else 4 * workers):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
