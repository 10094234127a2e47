"""The order that loads an image into an FPGA."""

import os
import stat
from pathlib import Path

from accel_agent.common.errors import (
    HardwareFailed,
    Invalid,
    NotFound,
    Unavailable,
)
from accel_agent.hardware.privileged import checks, locks
from accel_agent.hardware.privileged.orders import (
    LocalWriter,
    Order,
    refusal_as,
    require_option,
    variables_for,
)
from accel_agent.hardware.privileged.tools import run_tool
from accel_drivers import actions
from accel_drivers.model import Device


class Misfit(Invalid):
    """The FPGA image was not built for this card. Another image of the same function may be."""


class Program(Order[str], frozen=True):
    """Load an image file into an FPGA. Returns the ID of the image's function."""

    key: str
    image: str
    #: If given, the image must hold this function.
    function_id: str | None
    seconds: float

    # The vendor's tool reads an image that a tenant may have made, so it gets no CAP_SYS_ADMIN.
    tool_privilege = "files"

    def run(self, host: LocalWriter) -> str:
        require_option(host.settings.program_fpgas, "program_fpgas")
        programs, device = host.find(self.driver, self.key)
        if not isinstance(programs, actions.Programs):
            raise Invalid(f"the {self.driver} driver cannot program its devices")
        with open(_own_file(self.image), "rb") as file, refusal_as(Misfit):
            load = programs.plan_load(device, file, Path(self.image))
        if self.function_id not in (None, load.function_id):
            raise Misfit(f"it holds the function {load.function_id}, not {self.function_id}")
        checks.refuse_if_host_uses(device)
        addresses = [handle.address for handle in device.handles]
        checks.refuse_if_any_open(host.root, [*addresses, *device.companions])
        with locks.hold(host.root, [self.key]):
            load_image(host, device, load, self.seconds)
        return load.function_id


def load_image(host: LocalWriter, device: Device, load: actions.Load, seconds: float) -> None:
    """Run the vendor's tool on a locked FPGA, and check that the card then holds the function."""
    with refusal_as(Misfit):
        words = run_tool(
            load.command, seconds, variables_for(host, device), load.refusals
        ).last_words
    try:
        programs, after = host.find(device.driver, device.key)
    except (NotFound, Unavailable) as error:
        raise HardwareFailed(f"after programming, {error}") from None
    loaded = programs.loaded_function(after) if isinstance(programs, actions.Programs) else None
    if loaded != load.function_id and (loaded or load.confirmed_by_card):
        held = f"the function {loaded}" if loaded else "no function"
        raise HardwareFailed(
            f"{load.command[0]} reported success, but the card holds {held}, "
            f"not {load.function_id}" + (words and f": {words}")
        )


def _own_file(path: str) -> int:
    """Open a file that the caller could have read without our privilege."""
    if not Path(path).is_absolute():
        raise Invalid(f"{path!r} is not an absolute path")
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        raise Invalid(f"cannot open {path}: {error.strerror}") from None
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode) or status.st_uid != os.geteuid():
        os.close(descriptor)
        raise Invalid(f"{path} is not a file of the agent's own")
    return descriptor
