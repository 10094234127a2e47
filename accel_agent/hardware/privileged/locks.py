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
    """Lock these devices. Tools inherit the locks. Yields their descriptors, in order."""
    with contextlib.ExitStack() as held:
        descriptors = []
        for key in keys:
            holder = held.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            try:
                holder.bind(_name(root, key))
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                raise InUse(f"earlier work on {key} has not ended") from None
            # A command that has the lock as its standard input then reads it as an empty file.
            holder.shutdown(socket.SHUT_RD)
            descriptors.append(holder.fileno())
        with commands.passing_on(descriptors):
            yield descriptors


def is_held(root: Path, key: str) -> bool:
    """Test the lock without taking it, so that two binds on one card do not refuse each other."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as caller:
        return caller.connect_ex(_name(root, key)) == 0


def _name(root: Path, key: str) -> str:
    digest = hashlib.sha256(os.fsencode(f"{root.resolve()} {key}")).hexdigest()
    return f"\0accel-agent/{digest}"
