"""What the host itself uses a PCI function for."""

import re

from accel_drivers import disks
from accel_drivers.driver import Machine
from accel_drivers.pci import Function
from accel_drivers.selection import Precision
from accel_drivers.sysfs import Sysfs
from accel_drivers.usage import Usage

_CONTROLLERS = {"01": "storage", "0c": "bus", "0806": "system"}
_IFF_UP = 1
_VIRTIO = "1af4"


def of(machine: Machine, function: Function, *, is_companion: bool = False) -> Usage | None:
    """How the host uses the function, or None.

    Naming the function's address in `include` overrides any use, except that of a disk.
    """
    if function.parked:
        return None
    use = _display(function) or _interface(function) or _controller(function, is_companion)
    if use and (disk_use := disks.use_of(machine.sysfs, function.address)):
        return disk_use
    if use and not machine.selection.included(function.target, at_least=Precision.ADDRESS):
        return Usage(
            f"the host uses {function.address} {use}; to offer it anyway, "
            f"name that address in [{machine.driver}] include"
        )
    return None


def is_up(sysfs: Sysfs, interface: str) -> bool:
    # The kernel prints as many digits as the flags need.
    flags = re.fullmatch(r"0x[0-9a-f]{1,8}", sysfs.text(f"{interface}/flags") or "")
    is_set_up = bool(flags and int(flags[0], 16) & _IFF_UP)
    return is_set_up or sysfs.text(f"{interface}/operstate") == "up"


def _display(function: Function) -> str | None:
    if function.pci_class and not function.pci_class.startswith("03"):
        return None
    # Only VGA controllers have `boot_vga`. Without a driver, a card has the firmware's display.
    marks = function.find("boot_vga") + function.find("drm", r"card\d+", "boot_display")
    if "1" in map(function.sysfs.text, marks) or function.find(r"\w+-framebuffer\.\d+"):
        return "as its boot display"
    return "for its console" if function.has("graphics/fb0") else None


def _interface(function: Function) -> str | None:
    virtio = function.find(r"virtio\d+", "net", ".+") if function.vendor == _VIRTIO else []
    for interface in function.find("net", ".+") + virtio:
        if is_up(function.sysfs, interface):
            return f"for the network interface {interface.rpartition('/')[2]}, which is up"
    return None


def _controller(function: Function, is_companion: bool) -> str | None:
    role = next(
        (r for kind, r in _CONTROLLERS.items() if function.pci_class.startswith(kind)), None
    )
    if is_companion and role == "bus":
        # The host's driver always binds to a graphics card's USB port. That counts as use only if
        # something is plugged in.
        plugged = function.find(r"usb\d+", r"\d+-\d+")
        return f"for the USB device {plugged[0].rpartition('/')[2]}" if plugged else None
    # We cannot see every use of a disk or a bus. So a controller counts as used if it has a driver,
    # or if sysfs shows a disk or a bus below it.
    if role and (function.driver or function.find(r"nvme|block|(ata|host|usb)\d+")):
        return f"as a {role} controller"
    return None
