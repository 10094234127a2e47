"""Lets the requests in one scheduler process claim on a host one after another.

Requests that arrive together all want the same host. Left to race, most of them lose on each host
in turn, and 64 creates cost Placement several hundred refused claims. A queue only saves that work:
Placement still decides, so nothing depends on it, and other processes need not share it.
"""

from __future__ import annotations

import math
import threading
import time

#: Nova does not tell us when a request ends in an error, so a try gives way after these seconds.
LONGEST_TRY = 15


class HostQueue:
    def __init__(self) -> None:
        #: When the last try here ended, by `time.monotonic`.
        self.last_try = -math.inf
        #: The kind of request that last found the host full, and when.
        self.full: tuple[object, float] = None, -math.inf
        self._changed = threading.Condition()
        self._holder: object = None
        self._deadline = 0.0

    def enter(self, holder: object) -> None:
        with self._changed:
            while self._holder is not None and (left := self._deadline - time.monotonic()) > 0:
                self._changed.wait(left)
            self._holder, self._deadline = holder, time.monotonic() + LONGEST_TRY

    def leave(self, holder: object) -> None:
        with self._changed:
            self.last_try = time.monotonic()
            if self._holder is holder:
                self._holder = None
                self._changed.notify()
