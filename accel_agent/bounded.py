"""A deadline for calls into libraries that can block for ever, as on a frozen server."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from oslo_context import context

from accel_agent.errors import Unavailable

T = TypeVar("T")


class Bounded:
    """Runs each call in a thread and stops waiting at the deadline.

    A thread cannot be killed, so once `most_stuck` are overdue, calls fail at once.
    """

    def __init__(self, neighbour: str, most_stuck: int) -> None:
        self._neighbour = neighbour
        self._most_stuck = most_stuck
        self._stuck: set[object] = set()

    def call(self, seconds: float, function: Callable[[], T]) -> T:
        if len(self._stuck) >= self._most_stuck:
            raise Unavailable(f"{self._neighbour} does not answer")
        future: Future[T] = Future()
        request = context.get_current()

        def run() -> None:
            if request:
                request.update_store()
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True, name="bounded-call").start()
        if not wait([future], seconds).done:
            self._stuck.add(future)
            future.add_done_callback(self._stuck.discard)
            raise Unavailable(f"{self._neighbour} does not answer")
        return future.result()
