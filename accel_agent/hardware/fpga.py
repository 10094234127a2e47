"""Give an FPGA the image or the function that a bind or an operator asks for."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import partial

from accel_agent.common.errors import Conflict, HardwareFailed, Invalid, Unavailable
from accel_agent.hardware.bind_steps import Step
from accel_agent.hardware.images import Image, Images
from accel_agent.hardware.privileged.orders import Writer
from accel_agent.hardware.privileged.program_order import Misfit, Program
from accel_agent.hardware.state import Slots
from accel_agent.rpc.messages import Programming
from accel_drivers import Scanner
from accel_drivers.actions import Programs, normal_id
from accel_drivers.model import Device
from accel_drivers.names import printable

LOG = logging.getLogger(__name__)


class Fpgas:
    """The programming step of a bind. `images` is None if `program_fpgas` is off."""

    def __init__(
        self, writer: Writer, images: Images | None, scanner: Callable[[], Scanner]
    ) -> None:
        self._writer = writer
        self._images = images
        self._scanner = scanner

    def steps(self, slots: Slots, token: str) -> Iterator[Step]:
        for uuid, slot in slots.items():
            if (programming := slot.directive.programming) and programming.token == token:
                yield Step([uuid], partial(self._program, programming))

    def _program(self, programming: Programming, slots: Slots, deadline: float) -> bool:
        [slot] = slots.values()
        device = slot.present()
        driver = self._scanner().drivers.get(device.driver)
        function = wanted_function(programming)
        # An image that is asked for by its ID is always loaded, because two builds can share one
        # function ID.
        if (
            function
            and not (programming.bitstream_id or programming.reload)
            and isinstance(driver, Programs)
            and driver.loaded_function(device) == function
        ):
            return False
        if self._images is None:
            raise Conflict(f"{device.name} cannot be programmed: [hardware] program_fpgas is off")
        program(self._images, self._writer, device, programming, deadline)
        return True


def wanted_function(programming: Programming) -> str | None:
    if programming.function_id is None:
        return None
    if not (function := normal_id(programming.function_id)):
        raise Invalid(f"the function ID {printable(programming.function_id, 80)} is not a UUID")
    return function


def program(
    images: Images, writer: Writer, device: Device, programming: Programming, deadline: float
) -> None:
    function = wanted_function(programming)
    if programming.bitstream_id:
        candidates = [images.by_id(programming.bitstream_id)]
    elif function:
        candidates = images.by_function(function)
    else:
        raise Invalid("neither a bitstream ID nor a function ID was given")
    misfits = []
    for image in candidates:
        try:
            loaded = _load(images, writer, device, image, function, deadline)
        except Misfit as error:
            misfits.append(f"the image {image.id} cannot be loaded into {device.name}: {error}")
        else:
            LOG.info("Programmed %s with image %s, function %s", device.name, image.id, loaded)
            return
    raise Invalid("; ".join(misfits[:3]))


def _load(
    images: Images,
    writer: Writer,
    device: Device,
    image: Image,
    function: str | None,
    deadline: float,
) -> str:
    started = time.monotonic()
    with images.download(image, deadline) as path:
        seconds = deadline - time.monotonic()
        # Do not start with little time left. A tool that is killed half way leaves the card
        # unusable, whereas a refusal fails only this bind.
        if seconds < (deadline - started) / 10:
            raise Unavailable("the download left too little of bind_timeout for programming")
        try:
            return writer.carry_out(
                Program(device.driver, device.key, str(path), function, seconds)
            )
        except OSError as error:
            raise HardwareFailed(f"programming {device.name} was cut off: {error}") from None
        except HardwareFailed as error:
            raise HardwareFailed(f"programming {device.name} failed: {error}") from None
