"""Passes run one at a time, but one that a bind waits for need not wait for a routine report."""

import contextlib
import threading
from collections.abc import Callable, Iterator

#: Surrounds a call to the conductor, and raises Overtaken if another pass ran during it.
Aside = Callable[[], contextlib.AbstractContextManager[None]]

#: Seconds that a routine pass is left to finish. One that needs longer is held up by a backlog.
GRACE = 2.0


class Overtaken(Exception):
    """The pass must start over. To the conductor, its call is one that timed out and arrived."""


class Lane:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._urgent_passes = 0
        self._no_routine_pass = threading.Event()
        self._no_routine_pass.set()

    @contextlib.contextmanager
    def urgent(self) -> Iterator[Aside]:
        self._no_routine_pass.wait(GRACE)
        with self._lock:
            self._urgent_passes += 1
            yield contextlib.nullcontext

    @contextlib.contextmanager
    def routine(self) -> Iterator[Aside]:
        """For one thread only."""
        self._no_routine_pass.clear()
        try:
            with self._lock:
                yield self._aside
        finally:
            self._no_routine_pass.set()

    @contextlib.contextmanager
    def _aside(self) -> Iterator[None]:
        before = self._urgent_passes
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()
            # Also after an error, on which the pass would act with its outdated scan.
            if self._urgent_passes != before:
                raise Overtaken
