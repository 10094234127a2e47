"""Get exclusive access to a drive for an erase, after proving that it is the tenant's drive."""

import contextlib
import errno
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from accel_drivers.actions import NotReady, Refused, Unit, pci_path, write_attribute
from accel_drivers.drivers.nvme import kernel
from accel_drivers.drivers.nvme.cli import CommandFailed, Controller, Identity
from accel_drivers.drivers.nvme.polling import ERASE_SECONDS, ticks
from accel_drivers.drivers.nvme.tool import DriveError
from accel_drivers.names import printable
from accel_drivers.pci import Function

#: How long to wait for the kernel to start a controller and find its disks, or for udev to read
#: them.
SETTLE_SECONDS = 120
#: How long to retry a busy disk. udev's helpers open a disk for a moment when it appears.
BUSY_SECONDS = 5
#: The timeout during `prepare` and `precheck`. It is short, because a bind or a pass is waiting.
_PREPARE_SECONDS = 15

_BLKRRPART = 0x125F
_CMIC_SEVERAL_CONTROLLERS, _CMIC_VF = 1 << 1, 1 << 2


def require_blank(root: Path, address: str) -> None:
    """Refuse to erase a drive that holds data, or whose contents cannot be seen.

    This is for a drive that is only suspected of having had a tenant, as after a lost database.
    """
    drive = kernel.function(root, address)
    unproven = f"no record shows that an instance had {address}"
    if drive.driver != kernel.DRIVER:
        raise Refused(f"{unproven}, and its contents cannot be seen; bind it to the nvme driver")
    if found := kernel.contents(drive):
        raise Refused(f"{unproven}, and {found}; if that is not the host's, remove it with wipefs")


def take_back(root: Path, address: str) -> None:
    """Bind the drive to the host's nvme driver, unless libvirt has already done so."""
    drive = kernel.function(root, address)
    if drive.driver == kernel.DRIVER:
        return
    if not kernel.is_drive(drive):
        raise Refused(f"there is no NVMe drive at {address}")
    _require_ours(drive)
    # Opening a function through VFIO enables it, and an unbind would block until it is closed.
    if drive.parked and drive.number("enable"):
        raise NotReady(f"a guest still has {address} open")
    path = pci_path(root, address)
    write_attribute(path / "driver_override", kernel.DRIVER)
    try:
        try:
            if drive.driver:
                write_attribute(root / f"sys/bus/pci/drivers/{drive.driver}/unbind", address)
        except OSError as error:
            if error.errno != errno.ENODEV:  # libvirt was doing the same, and came first.
                raise
        write_attribute(root / "sys/bus/pci/drivers_probe", address)
    except OSError as error:
        raise DriveError(
            f"{address} cannot be bound to the nvme driver: {error.strerror}"
        ) from None
    finally:
        write_attribute(path / "driver_override", "\n")


@contextlib.contextmanager
def opened(
    root: Path, unit: Unit, *, single_ported: bool, patient: bool = False
) -> Iterator[Controller]:
    """Open the unit's drive exclusively, check its serial, and yield its controller.

    The host cannot mount the drive meanwhile. `patient` gives the long timeouts of an erase.
    """
    address = unit.handle.address
    with contextlib.ExitStack() as held:
        node = _open_controller(
            root, address, held, SETTLE_SECONDS if patient else _PREPARE_SECONDS
        )
        drive = kernel.function(root, address)
        _require_ours(drive)
        for disk in kernel.disk_names(drive):
            _open_exclusively(root / "dev" / disk, held, BUSY_SECONDS)
        # During an erase, even a quick command gets the long timeout. It may have to wait for a
        # format that the agent started before it was restarted.
        controller = Controller(address, node, ERASE_SECONDS if patient else _PREPARE_SECONDS)
        identity = controller.identify()
        if unit.serial and printable(identity.sn) != unit.serial:
            raise Refused(
                f"the drive at {address} has the serial {printable(identity.sn)}, "
                f"but the instance had {unit.serial}"
            )
        _require_unshared(controller, identity, single_ported)
        yield controller


@contextlib.contextmanager
def inspected(root: Path, address: str, *, single_ported: bool) -> Iterator[Controller]:
    """Check a drive as `opened` does, and yield its controller for reading.

    The drive may be the host's own, so its disks are given up again at once.
    """
    with contextlib.ExitStack() as held:
        node = _open_controller(root, address, held, 0)
        for disk in kernel.disk_names(kernel.function(root, address)):
            with contextlib.ExitStack() as briefly:
                _open_exclusively(root / "dev" / disk, briefly, 1)
        controller = Controller(address, node, _PREPARE_SECONDS, read_only=True)
        _require_unshared(controller, controller.identify(), single_ported)
        yield controller


def disk_node(root: Path, address: str, nsid: int) -> Path:
    for _ in ticks(SETTLE_SECONDS):
        drive = kernel.function(root, address)
        for disk in kernel.disk_names(drive):
            if drive.sysfs.number(f"{kernel.BLOCK}/{disk}/nsid") == nsid:
                return root / "dev" / disk
    raise DriveError(f"the kernel has no disk for namespace {nsid} of {address}")


def forget_contents(root: Path, address: str) -> None:
    """Have the kernel and udev read the erased disks again, and fail if they still find data."""
    found = None
    for _ in ticks(SETTLE_SECONDS):
        drive = kernel.function(root, address)
        for disk in kernel.disk_names(drive):
            # Ignore errors from a disk that is busy or going away. The check below decides.
            with contextlib.suppress(OSError), (root / "dev" / disk).open("rb") as node:
                fcntl.ioctl(node, _BLKRRPART)
            with contextlib.suppress(OSError):
                write_attribute(root / kernel.BLOCK / disk / "uevent", "change")
        if not (found := kernel.contents(drive)):
            return
    raise DriveError(f"{address} reported that it was erased, but {found}")


def _require_ours(drive: Function) -> None:
    """Refuse a drive whose erase could destroy another function's data, or the host's."""
    if reason := kernel.sharing(drive):
        raise Refused(f"{drive.address}: {reason}")
    if reason := kernel.host_use(drive):
        raise NotReady(f"{drive.address}: {reason}")


def _require_unshared(controller: Controller, identity: Identity, single_ported: bool) -> None:
    """Fail if another machine may have data on the drive. sysfs cannot show such a machine.

    A dual-port drive lists its second controller even in a slot that has one port. That controller
    reaches data only through a namespace that is attached to it, so the namespaces decide.
    """
    address = controller.address
    if identity.cmic & _CMIC_VF:
        raise DriveError(
            f"{address} is a virtual function, and shares its subsystem with other controllers: "
            "name it in [nvme] exclude"
        )
    if single_ported or not identity.cmic & _CMIC_SEVERAL_CONTROLLERS:
        return
    remedy = "if no other machine is wired to this host's drives, set [nvme] single_ported = true"

    def others(*options: str) -> set[int]:
        return {*controller.listing("list-ctrl", *options)} - {identity.cntlid}

    try:
        every = controller.listing("list-ns", "--all") if others() else []
        users = {nsid: others(f"--namespace-id={nsid}") for nsid in every}
    except CommandFailed as error:
        raise DriveError(
            f"{address} does not say whether a second port uses it: {remedy} ({error})"
        ) from None
    for nsid, controllers in users.items():
        if controllers:
            raise DriveError(
                f"{address} shares its subsystem: its namespace {nsid} is attached to the "
                f"controller {min(controllers):#x}, which may be another machine's; {remedy}"
            )


def _open_controller(root: Path, address: str, held: contextlib.ExitStack, seconds: int) -> Path:
    """Open the controller's device node, and return its path.

    While the node is open, the kernel cannot give its name, such as nvme0, to another drive.
    """
    problem = ""
    for _ in ticks(seconds):
        drive = kernel.function(root, address)
        name, state = kernel.controller(drive), kernel.attribute(drive, "state")
        if name is None or state != "live":
            problem = f"its controller is {state}" if state else "the nvme driver has not taken it"
            continue
        node = root / "dev" / name
        try:
            held.callback(os.close, os.open(node, os.O_RDONLY))
        except OSError as error:
            problem = f"{node} cannot be opened ({error.strerror}): {kernel.DROP_INS}"
            continue
        if kernel.controller(drive) == name:
            return node
    raise DriveError(f"{address} cannot be reached: {problem}")


def _open_exclusively(node: Path, held: contextlib.ExitStack, seconds: int) -> None:
    """Open a disk with O_EXCL, which fails if any part of it is in use, in any mount namespace."""
    for _ in ticks(seconds):
        try:
            held.callback(os.close, os.open(node, os.O_RDONLY | os.O_EXCL))
            return
        except OSError as error:
            busy, why = error.errno == errno.EBUSY, error.strerror
    raise DriveError(
        f"the host has {node.name} in use: end that use, or name the drive in [nvme] exclude"
        if busy
        else f"{node} cannot be opened: {why}"
    )
