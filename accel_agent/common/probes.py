"""How `accel-manage health` asks a running service. Nothing is kept on disk.

Each service answers on an abstract Unix socket. Containers on the host's network share those
sockets, so the name includes the root directory's inode, which differs between containers.
"""

import contextlib
import json
import os
import re
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

_TIMEOUT = 3


@dataclass(frozen=True)
class ServiceHealth:
    #: False if the service is stuck, so that a restart would help.
    live: bool
    #: False if the service is stuck, is starting, is waiting for another service, or has a driver
    #: that fails.
    ready: bool
    status: str


def serve(report: Callable[[], ServiceHealth]) -> None:
    server = socket.socket(socket.AF_UNIX)
    server.bind(f"\0{_prefix()}{os.getpid()}")
    server.listen()

    def answer() -> None:
        while True:
            # Catch everything, so that an error fails one probe and does not end this thread.
            with contextlib.suppress(Exception), server.accept()[0] as caller:
                caller.send(json.dumps(asdict(report())).encode(), socket.MSG_DONTWAIT)

    threading.Thread(target=answer, daemon=True, name="probes").start()


def ask(pid: int | None = None) -> Iterator[ServiceHealth]:
    """The health of each service that this user runs in this container, or of the one process."""
    sockets = Path("/proc/net/unix").read_text(errors="replace")
    for found in sorted(set(re.findall(rf"@{_prefix()}([0-9]+)$", sockets, re.MULTILINE))):
        if pid in (None, int(found)) and (health := _ask(found)):
            yield health


def _ask(pid: str) -> ServiceHealth | None:
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(_TIMEOUT)
        try:
            client.connect(f"\0{_prefix()}{pid}")
            # Any user can create a socket with this name, so check who owns the process.
            peer = client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
            if struct.unpack("iII", peer)[1] != os.geteuid():
                return None
            return ServiceHealth(**json.loads(client.recv(1 << 16)))
        except ConnectionRefusedError:
            return None
        except (OSError, ValueError):
            return ServiceHealth(False, False, f"process {pid} does not answer")


def _prefix() -> str:
    root = Path("/").stat()
    return f"accel-health/{root.st_dev}/{root.st_ino}/{os.geteuid()}/"
