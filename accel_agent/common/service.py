"""A service's main thread: signals, and keeping systemd and probes informed."""

import gc
import os
import queue
import signal
import socket
import sys
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, TypeVar

from oslo_log import log

from accel_agent.common import probes
from accel_agent.common.errors import AccelError
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

T = TypeVar("T")

_TICK = 1.0
#: The most seconds that we wait for the service to be ready before telling systemd it is.
_READY_TIME = 20
#: Seconds without a tick before liveness fails. A reload may hold up the next tick.
_TICK_LIFE = 60


class SystemdNotifier:
    """The sd_notify protocol. Without systemd it does nothing."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address

    def send(self, **values: object) -> None:
        if not self._address:
            return
        message = "\n".join(f"{name}={printable(value)}" for name, value in values.items())
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sender:
                sender.sendto(message.encode(), self._address)
        except OSError as error:
            LOG.debug("Cannot notify systemd: %s", error)


class _Probed:
    """Answers `accel-manage health`: live while ticks show progress, ready while nothing fails."""

    def __init__(self, status: Callable[[], str], is_ready: Callable[[], bool]) -> None:
        self._status = status
        self._is_ready = is_ready
        self.note(progressing=True)
        try:
            probes.serve(self._health)
        except OSError as error:
            LOG.warning("`accel-manage health` will not find this service: %s", error)

    def note(self, progressing: bool) -> None:
        self._live_until = time.monotonic() + _TICK_LIFE if progressing else 0

    def _health(self) -> probes.ServiceHealth:
        live = time.monotonic() < self._live_until
        status = f"{Path(sys.argv[0]).name}: {'' if live else 'stuck; '}{self._status()}"
        ready = live and self._is_ready() and not any(c.error for c in Condition.every)
        return probes.ServiceHealth(live, ready, printable(status, 2000))


def run_until_stopped(
    tick: Callable[[], bool],
    status: Callable[[], str],
    on_reload: Callable[[], None] | None = None,
    is_ready: Callable[[], bool] = lambda: True,
    is_impaired: Callable[[], bool] = lambda: False,
) -> None:
    """Return on SIGTERM or SIGINT. The watchdog is fed only while `tick` returns true.

    systemd is told that the service is ready once `is_ready` says so, or after _READY_TIME. Waiting
    for the broker or Placement is not a failure to start, and must not hold up other units.
    `is_impaired` reports faults that a restart would not mend, and fails only the readiness probe.
    """
    # Objects loaded at the start are never freed, so spare the garbage collector from scanning
    # them.
    gc.freeze()
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    for handled in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(handled, lambda number, _: signals.put(number))
    notifier = SystemdNotifier()
    ready = False
    patience = time.monotonic() + _READY_TIME
    probed = _Probed(status, lambda: is_ready() and not is_impaired())
    while True:
        if not ready and (ready := is_ready() or time.monotonic() > patience):
            notifier.send(READY=1, STATUS=status())
        progressing = tick()
        notifier.send(STATUS=status(), **({"WATCHDOG": 1} if progressing else {}))
        probed.note(progressing)
        try:
            received = signals.get(timeout=_TICK if ready else _TICK / 10)
        except queue.Empty:
            continue
        if received != signal.SIGHUP:
            notifier.send(STOPPING=1)
            return
        if on_reload:
            on_reload()


def attempt(work: Callable[[], T]) -> T | Exception:
    """Run `work`, and return its result or the exception that it raised.

    The caller can then log outside an `except` block. Inside one, oslo.log would append the
    exception to the message a second time.
    """
    try:
        return work()
    except Exception as error:
        return error


class Condition:
    """Logs when something starts to go wrong, goes wrong differently, or recovers."""

    #: All Conditions in this process. The service is not ready while any of them has an error.
    every: ClassVar["weakref.WeakSet[Condition]"] = weakref.WeakSet()

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self.error: str | None = None
        self.every.add(self)

    def update(self, error: object | None) -> None:
        """Record a message, an exception, or None for success. Bugs get a traceback."""
        bug = error if isinstance(error, Exception) and not isinstance(error, AccelError) else None
        text = None if error is None else printable(repr(bug) if bug else error)
        if text == self.error:
            return
        if text:
            LOG.warning("%s failed, and will be tried again: %s", self._subject, text, exc_info=bug)
        else:
            LOG.info("%s works again", self._subject)
        self.error = text
