"""When the next pass starts."""

import hashlib
import random
import threading
import time

#: A burst of udev events starts a single pass: after QUIET_TIME seconds without an event, or after
#: LONGEST_BURST seconds if the events go on.
QUIET_TIME = 0.2
LONGEST_BURST = 3.0
FIRST_RETRY = 1.0


class Schedule:
    def __init__(self, host: str, interval: float) -> None:
        self._interval = interval
        # Each host has its own moment in the interval, so a fleet restarted at once spreads out.
        self._phase = int(hashlib.sha256(host.encode()).hexdigest(), 16) % 10**6 / 10**6 * interval
        self._woken = threading.Event()
        self._stopped = threading.Event()
        #: Whether an event, and not the timer, ended the last `wait`.
        self.was_woken = False

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def delay(self, failures: int, took: float) -> float:
        """Seconds until the next pass, after `failures` failures in a row and a pass of `took` s.

        A slow pass is followed by a longer rest. It suggests that the control plane is overloaded,
        and a quick next pass from every host would add to the load.
        """
        rest = min(self._interval, 3 * took)
        if failures:
            longest = max(rest, min(self._interval, FIRST_RETRY * 2.0 ** min(failures - 1, 20)))
            return random.uniform(longest / 3, longest)
        return max(rest, self._interval - (time.time() - self._phase) % self._interval)

    def wait(self, failures: int, took: float) -> bool:
        """Wait until a pass is due and return True. Return False once the agent is stopping."""
        self.was_woken = self._woken.wait(self.delay(failures, took))
        if self.was_woken:
            deadline = time.monotonic() + LONGEST_BURST
            while self._woken.is_set() and time.monotonic() < deadline:
                self._woken.clear()
                if self._stopped.wait(QUIET_TIME):
                    break
            self._woken.clear()
        return not self._stopped.is_set()
