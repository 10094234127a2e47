"""The writer's checks that a device, as its own scan shows it, is the one that is meant."""

import errno
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from accel_agent.common.errors import Conflict
from accel_agent.hardware.bindings import is_carved_by_driver, needs_work
from accel_agent.rpc.messages import Binding
from accel_drivers.actions import pci_path
from accel_drivers.model import Device, Handle


class InUse(Conflict):
    """Something still uses the device, or its driver is not ready. The work can be tried again."""


def takes_mdev(root: Path, device: Device, handle: Handle) -> bool:
    """A card still serves the guests of its old vGPU type after its configuration has changed."""
    types = pci_path(root, handle.address) / "mdev_supported_types"
    return handle in device.handles or (
        _belongs(root, device, handle) and (types / (handle.mdev_type or "-") / "create").exists()
    )


def refuse_if_host_uses(device: Device) -> None:
    """Whatever its serial says: the host may have taken over a drive that a tenant once had."""
    if device.host_use:
        raise InUse(f"{device.name} is not touched while the host uses it: {device.host_use}")


def require_preparable(device: Device, binding: Binding) -> None:
    """A guest that has the card needs its unit prepared again, even if the host uses a part."""
    if binding.pending or not (binding.serial and binding.serial == device.serial):
        refuse_if_host_uses(device)


def require_same_card(root: Path, device: Device, binding: Binding) -> None:
    """Raise Conflict unless this can be the card, and a unit of it, that the instance was given."""
    for what, then, now in (
        ("identity", binding.identity, device.identity),
        ("serial", binding.serial, device.serial),
    ):
        if then and now and then != now:
            raise Conflict(
                f"{device.name} is not the card that the instance had: its {what} is {now}, "
                f"not {then}"
            )
    # After a reboot the VFs are off. The driver turns them on, and then checks the address.
    on_bus = pci_path(root, binding.handle.address).exists()
    absent = is_carved_by_driver(device, binding) and not on_bus
    if not (absent or _belongs(root, device, binding.handle)):
        raise Conflict(
            f"{binding.handle.type} {binding.handle.address} is no part of {device.name}"
        )
    parts = _parts(root, device) if binding.handle.is_function else set()
    for address in binding.companions:
        # One that has left the bus is not touched, and must not keep the card dirty for ever.
        if address not in parts and pci_path(root, address).exists():
            raise Conflict(f"PCI {address} is no part of {device.name}")


def _belongs(root: Path, device: Device, handle: Handle) -> bool:
    if handle in device.handles:
        return True
    # The card may have been switched between passthrough and vGPUs since.
    return (
        device.bus == "pci"
        and handle.on_pci_bus
        and handle.address in {device.address, *device.aliases} - {_pf(root, device)}
        and "/" not in (handle.mdev_type or "")
    )


def _parts(root: Path, device: Device) -> set[str]:
    """The functions that a guest may have had besides its handle."""
    board = device.board.functions if device.board else ()
    return {*device.companions, *device.aliases, *board} - {_pf(root, device)}


def _pf(root: Path, device: Device) -> str:
    """A VF's aliases include its PF, a reset of which would hit all the other VFs."""
    return (pci_path(root, device.address) / "physfn").resolve().name


def dirty_handles(device: Device, released: Sequence[Binding]) -> dict[Handle, Sequence[str]]:
    """Those that the tenants had, each with its companions.

    Where that record is lost, any way of having the card.
    """
    handles: dict[Handle, Sequence[str]] = {}
    for binding in released:
        had, companions = [binding.handle], binding.companions
        if not binding.instance_uuid:
            companions += device.companions
            if not needs_work(device, binding):
                whole = Handle("PCI", device.address)
                had = [whole if each.is_mdev else each for each in device.handles]
        for handle in had:
            every = {*handles.get(handle, ()), *companions}
            handles[handle] = sorted(every) if handle.is_function else ()
    return handles


def require_idle(root: Path, device: Device, released: Sequence[Binding]) -> None:
    """Raise InUse while the host uses the device, or anyone else may be using the units."""
    refuse_if_host_uses(device)
    for binding in released:
        # Where units are released one by one, the user may be the guest of another unit.
        one_by_one = device.driver_work and len(device.handles) > 1
        shared = one_by_one or is_carved_by_driver(device, binding)
        if device.in_use and not shared:
            raise InUse(f"{device.name} is in use: {device.in_use}")
        if shared and (parent := device.instances.get(binding.handle_uuid)):
            refuse_if_open(root, pci_path(root, parent) / binding.handle_uuid)
    for handle, companions in dirty_handles(device, released).items():
        if handle.is_function:
            if device.instances:
                raise InUse(f"{device.name} holds mediated devices")
            refuse_if_any_open(root, [handle.address, *companions])


def refuse_if_any_open(root: Path, addresses: Iterable[str]) -> None:
    for address in addresses:
        refuse_if_open(root, pci_path(root, address))


def refuse_if_open(root: Path, device: Path) -> None:
    """VFIO lets one process open a group. Removing an mdev that is open would block."""
    unknown = f"cannot tell if {device.name} is in use"
    try:
        group = (device / "iommu_group").readlink().name
        os.close(os.open(root / "dev/vfio" / group, os.O_RDWR))
    except FileNotFoundError:
        # Without CONFIG_VFIO_GROUP a device is opened through its own node, which does not tell.
        if (device / "vfio-dev").exists():
            raise Conflict(f"{unknown}: /dev/vfio has no node for its IOMMU group") from None
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise InUse(f"a guest still has {device.name} open") from None
        raise Conflict(f"{unknown}: {error.strerror}") from None
