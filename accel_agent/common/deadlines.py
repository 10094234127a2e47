"""A deadline for calls into libraries that can block for ever, as on a frozen server."""

from collections.abc import Callable
from typing import TypeVar

from oslo_context import context

from accel_agent.common.errors import Unavailable
from accel_drivers.scanning.deadline import Attempt, Overdue

T = TypeVar("T")


class Bounded:
    """Runs each call in a thread and stops waiting at the deadline.

    A thread cannot be killed. So while `most_stuck` threads are still running past their deadlines,
    further calls fail at once, and no more threads pile up.
    """

    def __init__(self, neighbour: str, most_stuck: int) -> None:
        self._neighbour = neighbour
        self._most_stuck = most_stuck

    def call(self, seconds: float, function: Callable[[], T]) -> T:
        request = context.get_current()

        def run() -> T:
            if request:
                request.update_store()
            return function()

        try:
            return Attempt(self, run, seconds, self._most_stuck).result()
        except Overdue:
            raise Unavailable(f"{self._neighbour} does not answer") from None
