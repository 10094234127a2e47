"""Run code that may hang, without letting hung threads pile up."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

from accel_drivers.errors import CannotLook, ConfigError

LOG = logging.getLogger(__name__)

_T = TypeVar("_T")

# The key of each attempt that is still running past its deadline. It is global, because a thread
# cannot be killed and so outlives the Scanner that started it.
_stuck: dict[object, Hashable] = {}


class Overdue(CannotLook):
    """The work passed its deadline and still runs, or never started because earlier work hangs."""


class Attempt(Generic[_T]):
    """Starts `work` in a thread, unless `most_stuck` overdue ones with this `key` still run."""

    def __init__(
        self, key: Hashable, work: Callable[[], _T], timeout: float, most_stuck: int = 1
    ) -> None:
        self._key = key
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._future: Future[_T] = Future()
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True, name="attempt")
        if list(_stuck.values()).count(key) >= most_stuck:
            self._future.set_exception(Overdue("timed out earlier, and has still not returned"))
        else:
            self._thread.start()

    def wait(self, seconds: float) -> bool:
        """Wait for `seconds`, but not past the deadline. Returns whether the work has ended."""
        if not self._future.done():
            self._thread.join(min(seconds, self._deadline - time.monotonic()))
        return self._future.done()

    def result(self) -> _T:
        """What the work returned or raised, or Overdue."""
        if not self.wait(self._timeout):
            _stuck[self._future] = self._key
            self._future.add_done_callback(_stuck.pop)
            raise Overdue(f"timed out after {self._timeout:g} s")
        return self._future.result()

    def _run(self, work: Callable[[], _T]) -> None:
        try:
            self._future.set_result(work())
        except BaseException as error:
            self._future.set_exception(error)


def start_plugin(key: Hashable, work: Callable[[], _T], timeout: float) -> Attempt[_T]:
    """Start a driver's code in a thread. Any error except ConfigError becomes CannotLook."""

    def contained() -> _T:
        try:
            return work()
        except (CannotLook, ConfigError):
            raise
        except BaseException as error:  # A plug-in may even call sys.exit().
            LOG.debug("%s raised", key, exc_info=True)
            raise CannotLook(f"{type(error).__name__}: {error}") from None

    return Attempt(key, contained, timeout)
