"""Work beside the window, of which only the newest request matters."""

import logging
import threading
from collections.abc import Callable, Iterable

from pixlabel.core.errors import InputError

log = logging.getLogger(__name__)

Job = Callable[[], Iterable[object] | None]
"""A generator gives way to a newer job wherever it yields."""


class Background:
    """A thread that runs the newest job. It does not keep a closed window's process alive."""

    def __init__(self, failed: Callable[[str], None]) -> None:
        self._failed, self._change = failed, threading.Condition()
        self._waiting: Job | None = None
        self._busy = False

    def run(self, job: Job) -> None:
        with self._change:
            self._waiting = job
            if not self._busy:
                self._busy = True
                threading.Thread(target=self._work, daemon=True).start()

    @property
    def busy(self) -> bool:
        return self._busy

    def wait(self) -> None:
        with self._change:
            self._change.wait_for(lambda: not self._busy)

    def _work(self) -> None:
        while job := self._next():
            try:
                for _ in job() or ():
                    if self._waiting:
                        break
            except (InputError, OSError) as error:
                self._failed(str(error))
            except Exception as error:  # the window must hear of it, and later strokes must still be saved
                log.exception("Painting met a fault.")
                self._failed(f"{type(error).__name__}: {error}")

    def _next(self) -> Job | None:
        with self._change:
            job, self._waiting = self._waiting, None
            self._busy = job is not None
            self._change.notify_all()
            return job
