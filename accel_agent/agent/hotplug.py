"""Listen for udev events.

An event only starts a pass early, so a lost event only delays the change until the next routine
pass.
"""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyudev
from oslo_log import log

from accel_agent.agent import machine

LOG = log.getLogger(__name__)


def watch(subsystems: Sequence[str], on_event: Callable[[], None]) -> None:
    if not subsystems:
        return
    try:
        monitor = pyudev.Monitor.from_netlink(pyudev.Context(), _source())
        for subsystem in subsystems:
            monitor.filter_by(subsystem)
        monitor.start()
    except (ImportError, OSError) as error:
        LOG.warning("No udev events (%s), so changes are seen only every interval", error)
        return
    threading.Thread(target=_listen, args=(monitor, on_event), daemon=True, name="udev").start()


def _source() -> str:
    """Choose the netlink source: udev's events where they arrive, or else the kernel's.

    udev repeats each kernel event once its rules have run, but those repeats do not reach a
    container. There, libudev would receive nothing and give no error.
    """
    hears_udev = Path("/run/udev/control").exists() and not machine.in_container()
    return "udev" if hears_udev else "kernel"


def _listen(monitor: Any, on_event: Callable[[], None]) -> None:
    while True:
        try:
            monitor.poll()
        except OSError as error:
            # A burst of events overflowed the socket's buffer. The lost events need a pass too.
            LOG.debug("Lost udev events: %s", error)
            time.sleep(1)
        on_event()
