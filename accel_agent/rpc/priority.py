"""Let the pass that a bind or a disable waits for go ahead of routine reports.

A call is urgent if it is made in order to answer another call.
"""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from contextvars import ContextVar

from accel_agent.common.errors import Unavailable

#: The most reports that can run or wait at once, since each holds a thread of the server. Behind
#: more than that, an urgent one waits too. A thread starts only when all others are busy.
THREADS = 1024
#: How many routine calls run at once.
TURNS = 8

_serving = ContextVar("serving", default=False)


class Turns:
    def __init__(self, patience: float) -> None:
        """After `patience` seconds, a call's sender has given up."""
        self._free = threading.Semaphore(TURNS)
        self._patience = patience

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        if not self._free.acquire(timeout=self._patience):
            raise Unavailable("the conductor is overloaded")
        try:
            yield
        finally:
            self._free.release()


def mark() -> dict[str, bool]:
    """What to add to the envelope of a call."""
    return {"urgent": True} if _serving.get() else {}


@contextlib.contextmanager
def serving(envelope: Mapping[str, object], turns: Turns | None) -> Iterator[None]:
    with turns.take() if turns and not envelope.get("urgent") else contextlib.nullcontext():
        token = _serving.set(True)
        try:
            yield
        finally:
            _serving.reset(token)
