"""Run a program that changes a device, and turn its failure into the agent's errors."""

import subprocess
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from accel_agent.common.errors import Conflict, HardwareFailed
from accel_drivers import commands
from accel_drivers.actions import Refused


def run_tool(
    command: Sequence[str],
    seconds: float,
    variables: Mapping[str, str],
    refusals: Collection[int] = (),
    *,
    name: str = "",
    lock: int = subprocess.DEVNULL,
) -> commands.Result:
    """Return the program's result if it exits with 0. Errors call the program `name`, if given.

    An exit status in `refusals` raises Refused, and any other raises HardwareFailed. Plain Conflict
    means that the program could not be started.

    A device's `lock` becomes the program's standard input. `sudo` and Python's `subprocess` pass
    that on to their children, and close the other descriptors.
    """
    try:
        result = commands.run(command, seconds, variables=variables, stdin=lock)
    except OSError as error:
        raise Conflict(f"{command[0]} cannot be run: {error.strerror}") from None
    result = replace(result, name=Path(name).name or result.name)
    if result.failure:
        raise (Refused if result.status in refusals else HardwareFailed)(result.failure)
    return result
