"""A lock on each device that works across processes, for everything that changes the device.

A lock is a Unix socket that is bound to an abstract name. The kernel frees the name when the last
process with that socket ends. Tools inherit the socket, so the device stays locked while a tool
outlives its deadline, or outlives the agent that started it.
"""

import contextlib
import errno
import hashlib
import os
import socket
from collections.abc import Iterable, Iterator
from pathlib import Path

from accel_agent.hardware.privileged.checks import InUse
from accel_drivers import commands


@contextlib.contextmanager
def hold(root: Path, keys: Iterable[str]) -> Iterator[list[int]]:
    """Lock these devices. Tools inherit the locks. Yields their descriptors, for `hooks.run`."""
    with contextlib.ExitStack() as held:
        descriptors = []
        for key in keys:
            holder = held.enter_context(socket.socket(socket.AF_UNIX))
            try:
                holder.bind(_name(root, key))
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                raise InUse(f"earlier work on {key} has not ended") from None
            holder.listen(0)
            descriptors.append(holder.fileno())
        with commands.passing_on(descriptors):
            yield descriptors


def is_held(root: Path, key: str) -> bool:
    """Test the lock without taking it, so that two binds on one card do not refuse each other."""
    with socket.socket(socket.AF_UNIX) as caller:
        caller.setblocking(False)
        # The holder never accepts a connection, so its queue fills, and later callers get EAGAIN.
        return caller.connect_ex(_name(root, key)) in (0, errno.EAGAIN)


def _name(root: Path, key: str) -> str:
    digest = hashlib.sha256(os.fsencode(f"{root.resolve()} {key}")).hexdigest()
    return f"\0accel-agent/{digest}"
