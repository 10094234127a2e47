"""The safety checks before a write: is this the right card, and is nobody using it?

They judge the device as the privileged helper's own scan shows it.
"""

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
    """Whether the card can hold this mdev.

    A type that the card no longer offers still counts, because guests that were bound before the
    configuration changed need their mdevs.
    """
    types = pci_path(root, handle.address) / "mdev_supported_types"
    return handle in device.handles or (
        _belongs(root, device, handle) and (types / (handle.mdev_type or "-") / "create").exists()
    )


def refuse_if_host_uses(device: Device) -> None:
    """Raise InUse even if the serial matches: the host may have mounted a tenant's old drive."""
    if device.host_use:
        raise InUse(f"{device.name} is not touched while the host uses it: {device.host_use}")


def require_preparable(device: Device, binding: Binding) -> None:
    """Refuse to prepare a device that the host uses, unless it is already a guest's card.

    The card is a guest's if the bind has succeeded and the serial still matches. That guest needs
    its unit prepared again after a restart, even if the host uses a part of the card.
    """
    if binding.pending or not (binding.serial and binding.serial == device.serial):
        refuse_if_host_uses(device)


def require_same_card(root: Path, device: Device, binding: Binding) -> None:
    """Raise Conflict if the card is not the one that the instance had, or lacks its unit."""
    for what, then, now in (
        ("identity", binding.identity, device.identity),
        ("serial", binding.serial, device.serial),
    ):
        if then and now and then != now:
            raise Conflict(
                f"{device.name} is not the card that the instance had: its {what} is {now}, "
                f"not {then}"
            )
    # After a reboot the VFs are off, so a vGPU's parent is absent. The driver turns them on, and
    # then checks the address itself.
    on_bus = pci_path(root, binding.handle.address).exists()
    absent = is_carved_by_driver(device, binding) and not on_bus
    if not (absent or _belongs(root, device, binding.handle)):
        raise Conflict(
            f"{binding.handle.type} {binding.handle.address} is not a part of {device.name}"
        )
    parts = _parts(root, device) if binding.handle.is_whole_function else set()
    for address in binding.companions:
        # A companion that has left the bus is passed over, or its card would stay dirty for ever.
        if address not in parts and pci_path(root, address).exists():
            raise Conflict(f"PCI {address} is not a part of {device.name}")


def _belongs(root: Path, device: Device, handle: Handle) -> bool:
    if handle in device.handles:
        return True
    # Accept other addresses of the card too: it may have been switched between passthrough and
    # vGPUs since the bind, which changes its handles.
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
    """The address of the device's PF, if it is a VF. Resetting the PF would hit all its VFs."""
    return (pci_path(root, device.address) / "physfn").resolve().name


def dirty_handles(device: Device, released: Sequence[Binding]) -> dict[Handle, Sequence[str]]:
    """The handles to clean, each with its companion functions.

    These are the handles that the tenants had. If the record of a tenant is lost, they are all
    handles of the device, and the whole card in place of its mdevs.
    """
    handles: dict[Handle, Sequence[str]] = {}
    for binding in released:
        had, companions = [binding.handle], binding.companions
        if not binding.instance_uuid:
            companions += device.companions
            if not needs_work(device, binding):
                whole = Handle("PCI", device.address)
                had = [each if each.whole_card else whole for each in device.handles]
        for handle in had:
            every = {*handles.get(handle, ()), *companions}
            handles[handle] = sorted(every) if handle.is_whole_function else ()
    return handles


def require_idle(root: Path, device: Device, released: Sequence[Binding]) -> None:
    """Raise InUse while the host uses the device, or anyone else may be using the units."""
    refuse_if_host_uses(device)
    for binding in released:
        # If the driver releases the card's units one by one, `in_use` may be due to the guest of
        # another unit. Then check only that nobody has this unit open.
        one_by_one = device.driver_work and len(device.handles) > 1
        shared = one_by_one or is_carved_by_driver(device, binding)
        if device.in_use and not shared:
            raise InUse(f"{device.name} is in use: {device.in_use}")
        if shared and (parent := device.instances.get(binding.handle_uuid)):
            refuse_if_open(root, pci_path(root, parent) / binding.handle_uuid)
    for handle, companions in dirty_handles(device, released).items():
        if handle.is_function:
            if handle.whole_card and device.instances:
                raise InUse(f"{device.name} holds mediated devices or other vGPUs")
            refuse_if_any_open(root, [handle.address, *companions])


def refuse_if_any_open(root: Path, addresses: Iterable[str]) -> None:
    for address in addresses:
        refuse_if_open(root, pci_path(root, address))


def refuse_if_open(root: Path, device: Path) -> None:
    """Raise InUse if a guest has the PCI function or the mdev at this path open.

    VFIO lets only one process open an IOMMU group, so trying to open the group tells.
    """
    unknown = f"cannot tell if {device.name} is in use"
    try:
        group = (device / "iommu_group").readlink().name
        os.close(os.open(root / "dev/vfio" / group, os.O_RDWR))
    except FileNotFoundError:
        # A kernel without CONFIG_VFIO_GROUP has only a node for each device, and opening that does
        # not reveal another user.
        if (device / "vfio-dev").exists():
            raise Conflict(f"{unknown}: /dev/vfio has no node for its IOMMU group") from None
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise InUse(f"a guest still has {device.name} open") from None
        raise Conflict(f"{unknown}: {error.strerror}") from None
