"""What the host itself uses a PCI function for."""

from accel_drivers import disks, network
from accel_drivers.driver import Machine
from accel_drivers.pci import Function
from accel_drivers.selection import Precision
from accel_drivers.usage import Usage

_CONTROLLERS = {"01": "storage", "0c": "bus", "0806": "system"}
#: Drivers that bind to a function only when the operator gives it to vDPA or to Xen.
_LENDING_DRIVERS = ("ifcvf", "vp-vdpa", "pciback")


def of(machine: Machine, function: Function, *, is_companion: bool = False) -> Usage | None:
    """How the host uses the function, or None.

    Naming the function's address in `include` overrides any use, except that of a disk and that of
    a driver which the operator must have bound on purpose.
    """
    if function.parked:
        return None
    if reason := through_driver(function):
        return Usage(reason)
    use = _display(function) or network.use_of(function) or _controller(function, is_companion)
    if use and (disk_use := disks.use_of(machine.sysfs, function.address)):
        return disk_use
    if use and not machine.selection.included(function.target, at_least=Precision.ADDRESS):
        return Usage(
            f"the host uses {function.address} {use}; to offer it anyway, "
            f"name that address in [{machine.driver}] include"
        )
    return None


def through_driver(function: Function) -> str | None:
    """The use that the function's driver shows by itself, as uio_pci_generic does for DPDK."""
    if not (function.on_uio or function.driver in _LENDING_DRIVERS):
        return None
    return (
        f"the host uses {function.address} through the driver {function.driver}; "
        "if it does not, bind that function to its usual driver or to vfio-pci"
    )


def _display(function: Function) -> str | None:
    if function.pci_class and not function.pci_class.startswith("03"):
        return None
    # Only VGA controllers have `boot_vga`. Without a driver, a card has the firmware's display.
    marks = function.find("boot_vga") + function.find("drm", r"card\d+", "boot_display")
    if "1" in map(function.sysfs.text, marks) or function.find(r"\w+-framebuffer\.\d+"):
        return "as its boot display"
    return "for its console" if function.has("graphics/fb0") else None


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
