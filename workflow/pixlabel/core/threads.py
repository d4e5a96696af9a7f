"""Threads over pieces of work that do not depend on their number.

BLAS, OpenCV and torch stay on one thread each, so no sum changes its order with the core count.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, NamedTuple, TypeVar

from pixlabel.core.memory import memory_budget

Item = TypeVar("Item")
Result = TypeVar("Result")


class Share(NamedTuple):
    """What the running code may use of the machine. Workers divide it among themselves."""

    cores: int = 1
    memory: int = 0  # bytes

    def workers(self, items: int, bytes_each: int) -> int:
        return max(1, min(self.cores, items, self.memory // bytes_each if bytes_each else items))

    def divided(self, workers: int) -> "Share":
        return Share(self.cores // workers, self.memory // workers)


_share: ContextVar[Share] = ContextVar("share", default=Share())  # noqa: B039 (a tuple)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def current_share() -> Share:
    return _share.get()


@contextmanager
def using_share(share: Share) -> Iterator[None]:
    token = _share.set(share)
    try:
        yield
    finally:
        _share.reset(token)


def using_threads(count: int) -> AbstractContextManager[None]:
    """Let `thread_map` and `process_map` use `count` cores."""
    return using_share(Share(count, memory_budget()))


def cores_that_fit(bytes_each: int) -> AbstractContextManager[None]:
    """No more cores than the memory holds, for code whose every thread takes this much."""
    share = current_share()
    return using_share(share._replace(cores=share.workers(share.cores, bytes_each)))


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], *, bytes_each: int = 0
) -> Iterator[Result]:
    """Like `map`: lazy and in order. With `bytes_each`, no more run or wait than the memory holds."""
    items, share = list(items), current_share()
    if (workers := share.workers(len(items), bytes_each)) == 1:
        yield from map(function, items)
        return

    def work(item: Item) -> Result:
        with using_share(share.divided(workers)):
            return function(item)

    pool = ThreadPoolExecutor(workers)
    try:
        futures = (pool.submit(copy_context().run, work, item) for item in items)
        yield from in_order(futures, ahead=workers if bytes_each else 4 * workers)
    finally:
        pool.shutdown(cancel_futures=True)


Submit = Callable[[Callable[[], Any]], Future[Any]]


@contextmanager
def helpers(most: int, prepare: Callable[[], object]) -> Iterator[Submit]:
    """Threads that work beside the calling one. Where no core is spare, it does their work at once."""
    if spare := min(most, current_share().cores - 1):
        with ThreadPoolExecutor(spare, initializer=prepare) as pool:
            yield pool.submit
    else:
        yield _at_once


def _at_once(work: Callable[[], Result]) -> Future[Result]:
    done: Future[Result] = Future()
    done.set_result(work())
    return done


def in_order(futures: Iterable[Future[Result]], ahead: int) -> Iterator[Result]:
    """Their results, while only so many later ones have been submitted."""
    waiting: deque[Future[Result]] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
