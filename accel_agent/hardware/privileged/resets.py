"""The resets that a bus offers, for drivers that have none of their own."""

import contextlib
import errno
import fcntl
from pathlib import Path

from accel_drivers import actions
from accel_drivers.actions import Refused
from accel_drivers.model import Device, Handle
from accel_drivers.pci import Function
from accel_drivers.sysfs import Sysfs

_PROBE = "sys/bus/pci/drivers_probe"
_USBDEVFS_RESET = 0x5514


class NoReset(Refused):
    """The kernel has no method for this PCI function."""


def reset_on_bus(root: Path, device: Device, handle: Handle) -> None:
    if handle.is_function:
        reset_function(root, handle.address)
    elif handle.is_usb:
        _reset_usb(root, device)
    else:
        raise Refused(f"the {device.driver} driver cannot reset a handle of type {handle.type}")


def reset_function(root: Path, address: str) -> None:
    """Reset a PCI function. Its host driver is unbound first, since few drivers notice a reset."""
    function, path = Function(Sysfs(root), address), actions.pci_path(root, address)
    no_reset = NoReset(f"the kernel knows no way to reset {address}")
    if not (path / "reset").exists():
        raise no_reset
    for_guests = function.parked or (path / "vfio-dev").exists()
    if function.driver and not for_guests:
        _unbind(root, function)
    try:
        actions.write_attribute(path / "reset", "1")
    except OSError as error:
        raise (no_reset if error.errno == errno.ENOTTY else error) from None
    finally:
        # Probe even if the function had no driver: an earlier attempt may have been killed between
        # the unbind and the probe.
        if not for_guests:
            with contextlib.suppress(OSError):
                actions.write_attribute(root / _PROBE, address)
    # The write to drivers_probe succeeds even if the driver rejects the card.
    if function.driver and not (path / "driver").is_symlink():
        raise OSError(errno.ENODEV, f"{function.driver} did not take {address} back afterwards")


def _unbind(root: Path, function: Function) -> None:
    refusal = f"{function.address} cannot be taken from its driver {function.driver} for a reset"
    if function.virtfns:
        raise Refused(f"{refusal}: it has VFs")
    try:
        actions.write_attribute(root / function.directory / "driver/unbind", function.address)
    except OSError as error:
        # A real kernel always has drivers_probe. Without it this is a made-up tree, in which there
        # is nothing to unbind.
        if error.errno == errno.ENOENT and not (root / _PROBE).exists():
            return
        advice = "; install this release's etc/systemd/hardware.conf"
        raise Refused(
            f"{refusal}: {error.strerror}{advice if error.errno == errno.EROFS else ''}"
        ) from None


def _reset_usb(root: Path, device: Device) -> None:
    bus, number = actions.usb_numbers(device)
    with (root / f"dev/bus/usb/{bus:03}/{number:03}").open("r+b", buffering=0) as node:
        try:
            fcntl.ioctl(node, _USBDEVFS_RESET)
        except OSError as error:
            # A device that loses its firmware in the reset returns under another number, so its old
            # node is gone. The reset has worked.
            if error.errno != errno.ENODEV:
                raise
