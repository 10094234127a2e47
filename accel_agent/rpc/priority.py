"""Let the pass that a bind or a disable waits for go ahead of routine reports.

A call is urgent if it is made in order to answer another call, as an agent's report is when the
conductor has called `prepare`. Any other call is routine.
"""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from contextvars import ContextVar

from accel_agent.common.errors import Unavailable

#: The threads of the server for reports, which are started only as needed. A routine report holds
#: one while it waits, so there must be many: once all are in use, even an urgent report waits.
THREADS = 1024
#: How many routine calls of one method run at once.
ROUTINE_CALLS = 8

_serving = ContextVar("serving", default=False)


class RoutineLimit:
    """Lets only ROUTINE_CALLS routine calls run at once. The others wait."""

    def __init__(self, patience: float) -> None:
        """A call waits at most `patience` seconds, since its sender has given up by then."""
        self._free = threading.Semaphore(ROUTINE_CALLS)
        self._patience = patience

    @contextlib.contextmanager
    def admit(self) -> Iterator[None]:
        if not self._free.acquire(timeout=self._patience):
            raise Unavailable("the conductor is overloaded")
        try:
            yield
        finally:
            self._free.release()


def mark() -> dict[str, bool]:
    """The keys that mark an outgoing call as urgent, if this thread is answering a call."""
    return {"urgent": True} if _serving.get() else {}


@contextlib.contextmanager
def serving(envelope: Mapping[str, object], limit: RoutineLimit | None) -> Iterator[None]:
    """Surround the handling of a call. A routine call first waits until `limit` admits it."""
    with limit.admit() if limit and not envelope.get("urgent") else contextlib.nullcontext():
        token = _serving.set(True)
        try:
            yield
        finally:
            _serving.reset(token)
