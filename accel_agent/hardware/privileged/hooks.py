"""Call a driver's `prepare` or `release` in a process of its own, which can be killed."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from accel_agent.common.errors import Conflict, HardwareFailed
from accel_agent.hardware.privileged import hook_process
from accel_agent.hardware.privileged.checks import InUse
from accel_agent.rpc.messages import Binding
from accel_drivers import Driver
from accel_drivers.actions import Unit
from accel_drivers.model import Device
from accel_drivers.names import printable

#: How long to wait for a hook's processes to exit. A process that is stuck in the kernel outlasts
#: this, and keeps the devices locked.
_EXIT_SECONDS = 10

#: The bindings that one driver is to work on, by device key.
Uses = Mapping[str, Sequence[Binding]]


def units(devices: Iterable[Device], uses: Uses) -> list[Unit]:
    return [
        Unit(
            device=device,
            handle=binding.handle,
            resource_class=binding.resource_class,
            instance_uuid=binding.instance_uuid,
            project_id=binding.project_id,
            properties=dict(binding.properties),
            serial=binding.serial,
            never_bound=binding.never_bound,
            handle_uuid=binding.handle_uuid,
            index=binding.index,
            start=binding.start,
            ordered=binding.ordered,
        )
        for device in devices
        for binding in uses[device.key]
    ]


def run(
    name: str,
    driver: Driver,
    method: str,
    root: Path,
    units: Sequence[Unit],
    seconds: float,
    locks: Sequence[int],
) -> None:
    """Call `method` of the driver called `name`. The process inherits the descriptors in `locks`.

    A failure raises HardwareFailed. If the driver says that it touched nothing, the error is InUse
    for NotReady, and plain Conflict for Refused.
    """
    ours, theirs = multiprocessing.Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", hook_process.__name__, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno(), *locks],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
            umask=0o077,
        )
    failure: hook_process.Failure | None = ("failed", f"it did not finish in {seconds:.4g} s")
    try:
        ours.send((type(driver), dict(driver.settings), method, root, units))
        if ours.poll(seconds):
            failure = ours.recv()
    except (EOFError, OSError):
        failure = "failed", "its process was killed"
    finally:
        # When the pipe closes, `hook_process` kills the hook and all that the hook started.
        ours.close()
        with contextlib.suppress(subprocess.TimeoutExpired, ProcessLookupError):
            if process.wait(_EXIT_SECONDS):
                os.killpg(process.pid, signal.SIGKILL)
    if failure:
        kind, subject, words = failure[0], f"the {name} driver", printable(failure[1], 400)
        if kind == "not ready":
            raise InUse(f"{subject} cannot {method} yet: {words}")
        if kind == "refused":
            raise Conflict(f"{subject} refused to {method}: {words}")
        raise HardwareFailed(f"{subject} failed to {method}: {words}")
