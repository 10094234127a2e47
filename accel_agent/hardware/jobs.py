"""Named background jobs. Each has at most one thread, and is retried until it succeeds."""

import logging
import random
import threading
from collections.abc import Callable

from accel_agent.common.errors import AccelError
from accel_agent.common.service import attempt
from accel_drivers.names import printable

LOG = logging.getLogger(__name__)

FIRST_PAUSE = 1.0
LONGEST_PAUSE = 60.0


def log_failure(subject: str, error: Exception) -> None:
    traceback = None if isinstance(error, AccelError) else error
    LOG.warning("%s: %s", subject, printable(error), exc_info=traceback)


class BackgroundJobs:
    """Runs each job in a thread of its own, so a job that hangs stops no other.

    A job can run long after it was asked for, so it must read the latest directives when it runs.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running: set[str] = set()
        self._asked: dict[str, Callable[[], None]] = {}
        self._problems: dict[str, tuple[str, str]] = {}
        self._closed = False

    def ask(self, driver: str, name: str, job: Callable[[], None]) -> None:
        """Run the job soon. If a job of this name is running, run it once more afterwards.

        `name` follows "Cannot" in the log, as in "update the mdevs of gpu_0000:3b:00.0".
        """
        with self._changed:
            if self._closed:
                return
            self._asked[name] = job
            self._changed.notify_all()
            if name not in self._running:
                threading.Thread(
                    target=self._run, args=[driver, name], name="job", daemon=True
                ).start()
                self._running.add(name)

    def problems(self, driver: str) -> list[str]:
        """The last failure of each of the driver's jobs that has yet to succeed."""
        with self._changed:
            return sorted(text for owner, text in self._problems.values() if owner == driver)

    def close(self) -> None:
        """Start no more jobs. This does not wait for those that are running."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _run(self, driver: str, name: str) -> None:
        problem, pause = None, FIRST_PAUSE
        while job := self._next(name):
            if not (error := attempt(job)):
                problem, pause = None, FIRST_PAUSE
                with self._changed:
                    self._problems.pop(name, None)
                continue
            if problem != printable(error):
                problem = printable(error)
                log_failure(f"Cannot {name}", error)
            with self._changed:
                self._problems[name] = driver, printable(f"cannot {name}: {problem}")
                self._changed.wait_for(
                    lambda: name in self._asked or self._closed, pause * random.uniform(0.5, 1)
                )
                self._asked.setdefault(name, job)
            pause = min(pause * 2, LONGEST_PAUSE)

    def _next(self, name: str) -> Callable[[], None] | None:
        with self._changed:
            job = self._asked.pop(name, None)
            if job and not self._closed:
                return job
            self._running.discard(name)
            return None
