"""Polling, for work that a drive or the kernel does in the background."""

import time
from collections.abc import Iterator

#: The longest wait for an erase. Normally `[hardware] clean_timeout` ends it much sooner.
ERASE_SECONDS = 7 * 24 * 3600


def ticks(seconds: float) -> Iterator[None]:
    """Yields at once, and then after growing pauses until the time is up."""
    deadline, pause = time.monotonic() + seconds, 0.02
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, 2)
        yield
