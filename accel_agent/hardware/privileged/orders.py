"""What every order is, and who carries it out.

On a real machine an order is carried out in the privileged helper, which does not trust the agent.
An order only names a device by driver and key. The helper finds that device with a scan of its
own, and takes paths and commands from that scan and from the configuration.
"""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Literal, Protocol, TypeVar

import msgspec

from accel_agent.common.errors import (
    AccelError,
    Conflict,
    NotFound,
    Unavailable,
)
from accel_agent.hardware.bindings import needs_work
from accel_agent.hardware.settings import Settings
from accel_agent.rpc.messages import Binding
from accel_drivers import Driver, Scanner, actions, probes
from accel_drivers.model import Device

Result = TypeVar("Result")


class Order(msgspec.Struct, Generic[Result], tag=True, frozen=True, forbid_unknown_fields=True):
    """One write that the agent asks for, about devices of one driver."""

    driver: str

    #: Which of the helper's capabilities the programs that this order runs may inherit.
    tool_privilege: ClassVar[Literal["none", "files", "all"]] = "none"

    def run(self, host: "LocalWriter") -> Result:
        """Check the order against the settings and a fresh scan, and then write."""
        raise NotImplementedError

    def cut_off(self, error: OSError) -> Exception:
        """The error to raise in the agent if the helper dies before it answers."""
        return error


class Writer(Protocol):
    """A LocalWriter, or the module `helper_process`, which sends orders to the helper."""

    def carry_out(self, order: Order[Result], /) -> Result: ...

    def privilege(self) -> Sequence[int]:
        """The capabilities that were granted for orders."""


@dataclass(frozen=True)
class LocalWriter:
    """Carries orders out in this process: the privileged helper, or an agent on a made-up tree."""

    settings: Settings
    root: Path
    scanner: Callable[[], Scanner]

    def carry_out(self, order: Order[Result], /) -> Result:
        return order.run(self)

    def privilege(self) -> Sequence[int]:
        return ()

    def find(self, name: str, key: str) -> tuple[Driver, Device]:
        driver, [device] = self.find_all(name, [key])
        return driver, device

    def find_all(
        self, name: str, keys: Iterable[str], probed: Collection[str] = ()
    ) -> tuple[Driver, list[Device]]:
        """Scan now, and return the driver of this name with its devices at these keys.

        A probe, such as NVML, runs only if it looks at one of the addresses in `probed`.
        """
        scanner = self.scanner()
        scan = scanner.scan(self.root, probes.only_about(probed))
        if name in scan.failed_drivers:
            raise Unavailable(f"the {name} driver cannot look at its devices")
        found = {device.key: device for device in scan.devices if device.driver == name}
        try:
            devices = [found[key] for key in sorted(keys)]
        except KeyError as error:
            raise NotFound(f"the {name} driver finds no device at {error.args[0]}") from None
        return scanner.drivers[name], devices


def variables_for(host: LocalWriter, device: Device) -> dict[str, str]:
    """The environment variables of a program that works on the device."""
    return {
        "ACCEL_ROOT": str(host.root),
        "ACCEL_DEVICE": device.name,
        "ACCEL_VENDOR_ID": device.vendor_id,
        "ACCEL_PRODUCT_ID": device.product_id,
    }


@contextlib.contextmanager
def refusal_as(kind: type[AccelError]) -> Iterator[None]:
    """Turn the driver library's Refused into one of the agent's errors."""
    try:
        yield
    except actions.Refused as error:
        raise kind(str(error)) from None


def any_needs_work(device: Device, bindings: Iterable[Binding]) -> bool:
    return any(needs_work(device, binding) for binding in bindings)


def require_option(enabled: bool, option: str) -> None:
    if not enabled:
        raise Conflict(f"this work is off on this host: see [hardware] {option}")
