"""The lock that keeps scans and changes of the GPUs apart, and the running of NVIDIA's tools."""

import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from accel_drivers import commands, pci
from accel_drivers.actions import NotReady, Refused

NVIDIA_DRIVER = "/proc/driver/nvidia"

_TOOL_SECONDS = 120
_POLL_SECONDS = 0.05


class Failed(Exception):
    """A change to a GPU failed after it had begun, so the card may be left half changed."""


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


@contextlib.contextmanager
def shared_lock(root: Path) -> Iterator[None]:
    """The lock for scans. A waiting scan gets it before a waiting change, which only polls."""
    with contextlib.ExitStack() as held:
        # Scan without the lock if it cannot be taken, as on a saved copy of a machine's sysfs.
        with contextlib.suppress(OSError):
            fcntl.flock(held.enter_context(_lockable(root)), fcntl.LOCK_SH)
        yield


@contextlib.contextmanager
def sole_lock(root: Path) -> Iterator[None]:
    """The lock for changes, which keeps scans out.

    sriov-manage fails while any process has NVML loaded, and a scan during it would see only some
    of the VFs.
    """

    def take() -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    with _lockable(root) as descriptor:
        if not wait_for(take, _TOOL_SECONDS):
            raise NotReady("other work on the host's GPUs has not ended")
        yield


@contextlib.contextmanager
def _lockable(root: Path) -> Iterator[int]:
    """Open the directory that carries the lock. It is in sysfs, which every process can open."""
    descriptor = os.open(root / pci.DEVICES, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sriov_manage() -> str:
    """NVIDIA's program that turns a card's VFs on and off. Its installer leaves it off the PATH."""
    return shutil.which("sriov-manage") or "/usr/lib/nvidia/sriov-manage"


def run(root: Path, *command: str) -> commands.Result:
    """Run a tool that may change the GPUs below `root`."""
    if not os.path.ismount((root / "sys").resolve()) and os.path.lexists(NVIDIA_DRIVER):
        raise Refused("NVIDIA's tools would change this machine, not the given root")
    variables = {"ACCEL_ROOT": str(root), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    try:
        return commands.run(command, _TOOL_SECONDS, variables=variables)
    except OSError as error:
        raise Failed(f"{command[0]} cannot be run: {error.strerror}") from None
