"""Threads each bring one image to the GPU. Those that arrive while it is busy form the next batch."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from pixlabel.core.grid import Array

MOST_VALUES = 1 << 24  # in a batch's inputs


class Batching:
    def __init__(self, function: Callable[..., Array]) -> None:
        """`function` takes and gives arrays that have one more axis in front than a single call's."""
        self._function, self._busy = function, threading.Lock()
        self._waiting: dict[Future[Array], tuple[Array, ...]] = {}

    def __call__(self, *inputs: Array) -> Array:
        result: Future[Array] = Future()
        self._waiting[result] = inputs
        with self._busy:
            if not result.done():
                self._run(self._alike(result))
        return result.result()

    def _alike(self, first: Future[Array]) -> list[Future[Array]]:
        waiting = self._waiting.copy()  # other threads go on adding to it
        shapes = {result: [each.shape for each in inputs] for result, inputs in waiting.items()}
        others = [result for result in waiting if result is not first and shapes[result] == shapes[first]]
        return [first, *others][: max(1, MOST_VALUES // waiting[first][0].size)]

    def _run(self, batch: list[Future[Array]]) -> None:
        inputs = zip(*map(self._waiting.pop, batch), strict=True)
        try:
            outputs = self._function(*map(np.stack, inputs))
        except BaseException as error:  # or the other threads would find neither a result nor their inputs
            for result in batch:
                result.set_exception(error)
        else:
            for result, output in zip(batch, outputs, strict=True):
                result.set_result(output)
