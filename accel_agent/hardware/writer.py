"""Every write to hardware. On a real machine this runs in the privileged helper.

The caller is not trusted. It names a device by driver and key, and the writer looks it up with
a scan of its own. Paths and commands come from that scan and from the configuration.
"""

import errno
import os
import re
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from accel_agent.errors import Conflict, HardwareFailed, Invalid, NotFound, Unavailable
from accel_agent.hardware.settings import Settings
from accel_agent.hardware.tools import run_tool
from accel_drivers import Driver, Scanner, actions
from accel_drivers.model import Device, Handle

_UUID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class InUse(Conflict):
    """A guest still has the device open. Nothing was done."""


class Misfit(Invalid):
    """The image is not for this card. Another one may be."""


class Writes(Protocol):
    def create_mdev(self, driver: str, key: str, parent: str, kind: str, uuid: str, /) -> bool:
        """Returns False if it existed."""

    def remove_mdev(self, driver: str, key: str, uuid: str, /) -> bool:
        """Returns False if it did not exist."""

    def program(
        self, driver: str, key: str, image: str, function_id: str | None, seconds: float, /
    ) -> str:
        """Load an image file, which must hold `function_id` if given. Returns its function."""

    def clean(self, driver: str, key: str, /) -> None:
        """Clean every unit. No instance may hold any."""


class Writer:
    def __init__(self, settings: Settings, root: Path, scanner: Callable[[], Scanner]) -> None:
        self._settings = settings
        self._root = root
        self._scanner = scanner

    def create_mdev(self, driver: str, key: str, parent: str, kind: str, uuid: str, /) -> bool:
        device = self._mdev_device(driver, key, uuid)
        if uuid in device.instances:
            return False
        if Handle("MDEV", parent, kind) not in device.handles:
            raise Invalid(f"{device.name} does not offer the mdev type {kind} on {parent}")
        types = actions.pci_path(self._root, parent) / "mdev_supported_types"
        try:
            actions.write_attribute(types / kind / "create", uuid)
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EUSERS)
            why = "it has no room for another" if full else error.strerror
            raise Conflict(f"cannot create an mdev of type {kind} on {parent}: {why}") from None
        return True

    def remove_mdev(self, driver: str, key: str, uuid: str, /) -> bool:
        device = self._mdev_device(driver, key, uuid)
        if uuid not in device.instances:
            return False
        mdev = actions.pci_path(self._root, device.instances[uuid]) / uuid
        self._refuse_if_open(mdev)
        try:
            actions.write_attribute(mdev / "remove", "1")
        except OSError as error:
            raise Conflict(f"cannot remove the mdev {uuid}: {error.strerror}") from None
        return True

    def program(
        self, driver: str, key: str, image: str, function_id: str | None, seconds: float, /
    ) -> str:
        _require(self._settings.program_fpgas, "program_fpgas")
        programs, device = self._find(driver, key)
        if not isinstance(programs, actions.Programs):
            raise Invalid(f"the {driver} driver cannot program its devices")
        with open(_own_file(image), "rb") as file:
            try:
                load = programs.plan_load(device, file, Path(image))
            except actions.Refused as error:
                raise Misfit(str(error)) from None
        if function_id not in (None, load.function_id):
            raise Misfit(f"it holds the function {load.function_id}, not {function_id}")
        for handle in device.handles:
            self._refuse_if_open(actions.pci_path(self._root, handle.address))
        run_tool(load.command, seconds, self._variables(device))
        try:
            loaded = programs.loaded_function(self._find(driver, key)[1])
        except (NotFound, Unavailable) as error:
            raise HardwareFailed(f"after programming, {error}") from None
        if loaded not in (None, load.function_id):
            raise HardwareFailed(
                f"{load.command[0]} reported success, but the card holds the function {loaded}, "
                f"not {load.function_id}"
            )
        return load.function_id

    def clean(self, driver: str, key: str, /) -> None:
        _require(driver in self._settings.cleaned_drivers, "reset_drivers or clean_command")
        owner, device = self._find(driver, key)
        if not (units := list(dict.fromkeys(device.handles))):
            raise Conflict(f"{device.name} offers nothing that could be cleaned now")
        for unit in units:
            if unit.type == "PCI":
                self._refuse_if_open(actions.pci_path(self._root, unit.address))
        reset = owner.reset if isinstance(owner, actions.Resets) else actions.reset_on_bus
        for unit in units:
            if command := self._settings.clean_commands.get(driver):
                seconds = self._settings.clean_timeout
                run_tool([*command, unit.address], seconds, self._variables(device))
            if driver in self._settings.reset_drivers:
                try:
                    reset(self._root, device, unit)
                except actions.Refused as error:
                    raise Conflict(str(error)) from None
                except OSError as error:
                    raise HardwareFailed(f"cannot reset {unit.address}: {error.strerror}") from None

    def _mdev_device(self, driver: str, key: str, uuid: str) -> Device:
        _require(self._settings.manage_mdevs, "manage_mdevs")
        if not _UUID.fullmatch(uuid):
            raise Invalid(f"{uuid!r} is not a UUID")
        return self._find(driver, key)[1]

    def _find(self, name: str, key: str) -> tuple[Driver, Device]:
        scanner = self._scanner()
        scan = scanner.scan(self._root)
        for device in scan.devices:
            if (device.driver, device.key) == (name, key):
                return scanner.drivers[name], device
        if name in scan.failed_drivers:
            raise Unavailable(f"the {name} driver cannot look at its devices")
        raise NotFound(f"the {name} driver finds no device at {key}")

    def _refuse_if_open(self, device: Path) -> None:
        """VFIO lets one process open a group. Removing an mdev that is open would block."""
        try:
            group = (device / "iommu_group").readlink().name
            os.close(os.open(self._root / "dev/vfio" / group, os.O_RDWR))
        except FileNotFoundError:
            pass
        except OSError as error:
            if error.errno == errno.EBUSY:
                raise InUse(f"a guest still has {device.name} open") from None
            raise Conflict(f"cannot tell if {device.name} is in use: {error.strerror}") from None

    def _variables(self, device: Device) -> dict[str, str]:
        return {
            "ACCEL_ROOT": str(self._root),
            "ACCEL_DEVICE": device.name,
            "ACCEL_VENDOR_ID": device.vendor_id,
            "ACCEL_PRODUCT_ID": device.product_id,
        }


def _require(enabled: bool, option: str) -> None:
    if not enabled:
        raise Conflict(f"this is off on this host: see [hardware] {option}")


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
