"""Run a program that changes a device, and turn its failure into the agent's errors."""

from collections.abc import Collection, Mapping, Sequence

from accel_agent.common.errors import Conflict, HardwareFailed
from accel_drivers import commands
from accel_drivers.actions import Refused


def run_tool(
    command: Sequence[str],
    seconds: float,
    variables: Mapping[str, str],
    refusals: Collection[int] = (),
) -> str:
    """Return its last words once it has exited with 0. Conflict means that it never started."""
    try:
        result = commands.run(command, seconds, variables=variables)
    except OSError as error:
        raise Conflict(f"{command[0]} cannot be run: {error.strerror}") from None
    if result.failure:
        raise (Refused if result.status in refusals else HardwareFailed)(result.failure)
    return result.last_words
