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
    """Return the end of the program's output if it exits with 0.

    An exit status in `refusals` raises Refused, and any other raises HardwareFailed. Plain Conflict
    means that the program could not be started.
    """
    try:
        result = commands.run(command, seconds, variables=variables)
    except OSError as error:
        raise Conflict(f"{command[0]} cannot be run: {error.strerror}") from None
    if result.failure:
        raise (Refused if result.status in refusals else HardwareFailed)(result.failure)
    return result.last_words
