"""The lock that lets only one pass run at a time.

A routine pass is one that the timer or udev starts. An urgent pass is one that a caller waits for,
as a bind does. A routine pass gives up the lock during its calls to the conductor, so that a slow
conductor does not hold up an urgent pass.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator

#: A context manager for a call to the conductor. In a routine pass it gives up the lock meanwhile,
#: and raises Overtaken if an urgent pass ran. In an urgent pass it does nothing.
Unlocked = Callable[[], contextlib.AbstractContextManager[None]]

#: Seconds for which an urgent pass lets a routine pass finish before overtaking it. A routine pass
#: that needs longer is probably waiting for an overloaded conductor.
GRACE = 2.0


class Overtaken(Exception):
    """A newer pass ran during this pass's call to the conductor, so this pass must start over.

    Its reply is discarded. That is as safe as a call that timed out after the conductor got it.
    """


class PassLock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._urgent_passes = 0
        self._no_routine_pass = threading.Event()
        self._no_routine_pass.set()

    @contextlib.contextmanager
    def urgent(self) -> Iterator[Unlocked]:
        self._no_routine_pass.wait(GRACE)
        with self._lock:
            self._urgent_passes += 1
            yield contextlib.nullcontext

    @contextlib.contextmanager
    def routine(self) -> Iterator[Unlocked]:
        """Lock for a routine pass. Only the agent's timer thread may call this."""
        self._no_routine_pass.clear()
        try:
            with self._lock:
                yield self._unlocked
        finally:
            self._no_routine_pass.set()

    @contextlib.contextmanager
    def _unlocked(self) -> Iterator[None]:
        before = self._urgent_passes
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()
            # Raise even if the call failed, or the pass would withhold by its outdated scan.
            if self._urgent_passes != before:
                raise Overtaken
