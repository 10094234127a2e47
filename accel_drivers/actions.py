"""The optional parts of the driver contract: programming, resetting, and work for each use.

A driver takes part by having the methods; it need not inherit from anything here. They run in
the agent's privileged helper, on a Device from that helper's own scan.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol, runtime_checkable

from accel_drivers.model import Device, Handle


class Refused(Exception):
    """The work cannot be done, and the device was not touched. The message says why."""


class NotReady(Refused):
    """The work cannot be done yet, as while a vendor's service is down, and nothing is half done.

    A `release` or a `reset` is then called again, with no fault on the device. A bind fails.
    """


@dataclass(frozen=True)
class Load:
    """How to load one image into one card."""

    #: What `loaded_function` gives afterwards.
    function_id: str
    #: The vendor's tool and its arguments. It is run without a shell, and must not write flash.
    command: tuple[str, ...]
    #: The tool's exit statuses that mean it has not touched the card.
    refusals: tuple[int, ...] = ()
    #: True if the card always reports its function, so a load fails if the card then reports none.
    confirmed_by_card: bool = False


@runtime_checkable
class Programs(Protocol):
    def loaded_function(self, device: Device) -> str | None:
        """As 32 lower-case hex digits, or None if the card is empty or does not say."""

    def plan_load(self, device: Device, image: BinaryIO, path: Path) -> Load:
        """Raise Refused unless the image, which is open and lies at `path`, fits the card."""


@dataclass(frozen=True)
class Cleaner:
    """A cleaner that a driver ships, in `Driver.cleaners`. The operator chooses it by name."""

    #: Takes the root, the device and the operator's argument. Returns an image to load, or a
    #: command, which is run like an operator's own. It raises Refused, with the remedy, if the
    #: cleaning would fail. Each pass calls it too, without privilege, so it must only read files.
    plan: Callable[[Path, Device, str], Load | Sequence[str]]
    #: A regular expression for the argument, and the same in words.
    argument: str = ""
    usage: str = "no argument"


@runtime_checkable
class Resets(Protocol):
    """For devices that the reset of their bus does not clean."""

    def reset(self, root: Path, device: Device, handle: Handle) -> None:
        """Return when the unit holds nothing of its last user.

        Raise NotReady to be called again later. Refused or OSError withholds the device.
        """


@dataclass(frozen=True, kw_only=True)
class Unit:
    """One unit of a device, as one instance uses it."""

    device: Device
    handle: Handle
    resource_class: str
    #: This and `project_id` are empty if the record of who had the unit was lost.
    instance_uuid: str
    project_id: str
    #: The profile's `accel:*` keys, with that prefix. The driver must validate those it reads.
    properties: Mapping[str, str]
    #: The serial that the card had at the bind, if it showed one.
    serial: str | None
    #: The unit's bind never succeeded, so no guest has had it since its last cleaning. `release`
    #: must then only undo `prepare`, and erase nothing.
    never_bound: bool = False
    #: The UUID of the unit's mdev, if its handle has the type MDEV.
    handle_uuid: str = ""
    #: The device's index in its group. The conductor remembers it, since a scan cannot read it
    #: while a guest has the card.
    index: int | None = None
    #: The first slice of the card that the unit covers, if its shape has `starts`.
    start: int | None = None
    #: An operator has ordered the erase, so `release` must erase even if no guest had the unit.
    ordered: bool = False


@runtime_checkable
class Prepares(Protocol):
    """For devices with `driver_work`. Each call gets all of one instance's units of the driver.

    Both methods must be idempotent, and may block. Each call runs in a new process, on a driver
    built anew from `self.settings`, so call `super().__init__`. Run tools with `commands.run`. Any
    process that a call leaves running is killed, and the device stays locked until it has gone.
    """

    def prepare(self, root: Path, units: Sequence[Unit]) -> None:
        """Make the units ready for their guest.

        This runs at the bind, and again whenever the agent starts, when the guest may be running.
        It may be called twice with no `release` in between.

        Raise Refused if nothing was touched. Any other error withholds the devices.
        """

    def release(self, root: Path, units: Sequence[Unit]) -> None:
        """Return when the units hold nothing of their last user.

        Raise NotReady to be called again later. Any other error withholds the devices.
        """


@runtime_checkable
class Verifies(Prepares, Protocol):
    """For work that can be lost while the agent runs, as when a vendor's service restarts."""

    def is_prepared(self, root: Path, units: Sequence[Unit]) -> bool:
        """Whether the work for all these units, of all instances, is still in place.

        This runs after each pass, without privilege, and must only read. If it returns False,
        `prepare` gets all the units in one call, even if there are none. When the agent starts, it
        calls such a driver's `prepare` only if this returns False.
        """


@runtime_checkable
class Prechecks(Prepares, Protocol):
    """For work that can fail for reasons that a scan cannot see without privilege.

    Such a device is offered only after its `precheck` has passed.
    """

    def precheck(self, root: Path, device: Device) -> None:
        """Raise, with the remedy, if `prepare` or `release` would fail on this free device.

        This must only read, and must not take long. Raise NotReady if the device cannot be checked
        now, so that an earlier pass still counts. Any other error withholds the device until a
        later check passes.
        """

    def tools_stamp(self) -> object:
        """A value that changes when the tools or options that `precheck` relies on change.

        This runs at each pass, without privilege, and so must be cheap. The value's `repr` must be
        the same in each process.
        """


def normal_id(text: object) -> str | None:
    """A UUID in any usual spelling as 32 lower-case hex digits. None if it is zero or no UUID."""
    digits = text.strip().replace("-", "").lower() if isinstance(text, str) else ""
    return digits if re.fullmatch("[0-9a-f]{32}", digits) and digits.strip("0") else None


def pci_path(root: Path, address: str) -> Path:
    return root / "sys/bus/pci/devices" / address


def usb_numbers(device: Device) -> tuple[int, int]:
    """The bus and device numbers, which change whenever the device enumerates."""
    try:
        return int(device.attributes["busnum"]), int(device.attributes["devnum"])
    except (KeyError, ValueError):
        raise Refused(f"{device.name} has no USB bus and device number") from None


def write_attribute(path: Path, text: str) -> None:
    """One write to a sysfs file, which must exist."""
    descriptor = os.open(path, os.O_WRONLY)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)
