"""What the kernel and udev say about a drive. All of it can be read without privilege."""

import re
from pathlib import Path

from accel_drivers import disks
from accel_drivers.errors import NoAnswer
from accel_drivers.pci import Function
from accel_drivers.sysfs import Sysfs

DRIVER = "nvme"
BLOCK = "sys/class/block"
SR_IOV = "the drive has SR-IOV on, and erasing one of its functions could erase the others"
DROP_INS = "give the agent what the drop-ins hardware.conf and nvme.conf grant"

_CAP_SYS_ADMIN = 1 << 21
_CONTROLLER = r"nvme\d+"


def function(root: Path, address: str) -> Function:
    """The drive's current state.

    A Function caches its driver, so call this again after a change.
    """
    return Function(Sysfs(root), address)


def is_drive(function: Function) -> bool:
    return function.pci_class == "0108"


def controller(drive: Function) -> str | None:
    """The controller's name, such as `nvme0`. It can change when the drive returns to the host."""
    return next(iter(drive.sysfs.names(f"{drive.directory}/nvme", _CONTROLLER)), None)


def attribute(drive: Function, name: str) -> str | None:
    found = controller(drive)
    return drive.text(f"nvme/{found}/{name}") if found else None


def disk_names(drive: Function) -> list[str]:
    """The drive's disks, such as nvme1n1. With multipath, sysfs lists that one as nvme1c2n1."""
    paths = drive.find("nvme", _CONTROLLER, r"nvme\d+(c\d+)?n\d+")
    return [re.sub(r"c\d+", "", path.rpartition("/")[2]) for path in paths]


def read_only_disk(drive: Function) -> str | None:
    disks = (disk for disk in disk_names(drive) if drive.sysfs.number(f"{BLOCK}/{disk}/ro"))
    return next(disks, None)


def lacks_privilege(root: Path) -> bool:
    """Whether this thread lacks CAP_SYS_ADMIN, which the kernel wants for commands that erase.

    A successful `id-ctrl` does not show that it has it, since newer kernels let anyone identify.
    """
    status = Sysfs(root).text("proc/thread-self/status", 1 << 16) or ""
    found = re.search(r"^CapEff:\s*([0-9a-f]+)$", status, re.MULTILINE)
    return found is not None and not int(found[1], 16) & _CAP_SYS_ADMIN


def host_use(drive: Function) -> str | None:
    if drive.driver not in (None, DRIVER) and not drive.parked:
        return f"the host uses it through the driver {drive.driver}"
    use = disks.use_of(drive.sysfs, drive.address)
    return use.reason if use else None


def sharing(drive: Function) -> str | None:
    """Why an erase of this function could reach data that is not its guest's."""
    if drive.physfn or drive.virtfns:
        return SR_IOV
    own = controller(drive)
    subsystems = drive.sysfs.find("sys/class/nvme-subsystem", r"nvme-subsys\d+") if own else []
    for subsystem in subsystems:
        members = drive.sysfs.names(subsystem, _CONTROLLER)
        if own in members and len(members) > 1:
            return f"its controllers {', '.join(members)} share one subsystem, and so one erase"
    return None


def contents(drive: Function) -> str | None:
    """The first partition or known format on the drive, in words."""
    for disk in disk_names(drive):
        if partitions := drive.sysfs.names(f"{BLOCK}/{disk}", rf"{disk}p\d+"):
            return f"it holds the partition {partitions[0]}"
        if found := _format_of(drive.sysfs, disk):
            return f"its disk {disk} holds {found} data"
    return None


def _format_of(sysfs: Sysfs, disk: str) -> str | None:
    numbers = sysfs.text(f"{BLOCK}/{disk}/dev")

    def ask_udev() -> str:
        # Use a separate Sysfs, so that `accel capture` records only the file system's type and not
        # udev's whole record, which has the drive's serial.
        record = Sysfs(sysfs.root).text(f"run/udev/data/b{numbers}") or ""
        found = re.search(r"^E:ID_FS_TYPE=(\w+)", record, re.MULTILINE)
        return found[1] if found else ""

    try:
        return sysfs.ask(f"udev-{disk}", ask_udev, unless_here=None) or None
    except NoAnswer:
        return None
