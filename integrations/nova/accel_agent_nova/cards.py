"""Check in sysfs that a guest's cards are those that were bound to it, and are ready.

Serials and paths are read as accel_drivers reads them, and a test compares the two.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

SYSFS = Path("/sys")

_ADDRESS = re.compile(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")
_ROOT_BUS = re.compile(r"pci([0-9a-f]{4,8}:[0-9a-f]{2})")
_AMD, _NVME = "1002", "0108"


def address_of(request: dict[str, Any]) -> str:
    """The request's PCI function, or the parent of its mdev."""
    return "{domain}:{bus}:{device}.{function}".format(**request["attach_handle_info"])


def why_not_ready(request: dict[str, Any]) -> str | None:
    """What the request's functions still lack. After a boot, VFs and their types come late."""
    address = address_of(request)
    for each in (request["card"]["address"] if request["card"] else address, address):
        if not _directory(each).exists():
            return f"the PCI function {each} does not exist"
    if request["attach_handle_info"]["managed"] or request["attach_handle_type"] != "PCI":
        return None
    if (vgpu_type := _text(address, "nvidia/current_vgpu_type")) is not None:
        if vgpu_type == "0":
            return f"the VF {address} has no vGPU type"
        # Another tool may have been first after a boot. The guest must not get that tool's vGPU.
        found = f"nvidia-{vgpu_type}"
        asked = request["attach_handle_info"].get("asked_type", found)
        return None if found == asked else f"the VF {address} has the type {found}, not {asked}"
    directory = _directory(address)
    if (directory / "vfio-dev").exists() or "vfio" in (directory / "driver").resolve().name:
        return None
    return f"the kernel driver of {address} does not offer it to VFIO"


def why_another_card(request: dict[str, Any]) -> str | None:
    """How the card differs from the one that was bound. What cannot be read is not compared."""
    if not (card := request["card"]):
        return None
    at, attached = card["address"], address_of(request)
    # A record that came from Cyborg may have the IDs of a VF's PF, or only the vendor's.
    related = (at, attached, (_directory(at) / "physfn").resolve().name)
    if not any(_ids(each).startswith(card["ids"]) for each in related):
        return f"{at} has the IDs {_ids(at)}, but {card['ids']} was bound"
    # After the "+", a VF's path has its bus's distance from its PF's, which says nothing here.
    recorded = {"serial": card["serial"], "path": (card["path"] or "").partition("+")[0]}
    for name, seen in (("serial", serial_of(at)), ("path", path_of(at))):
        if seen and recorded[name] and seen != recorded[name]:
            return f"{at} has the {name} {seen!r}, but {recorded[name]!r} was bound"
    # A card's VFs, and its parts in other slots such as an NVSwitch, have the card's vendor.
    if attached[:-2] != at[:-2] and _ids(attached)[:4] != _ids(at)[:4]:
        return f"{attached} has the IDs {_ids(attached)}, and so is no part of {at}"
    return None


def has_mdev(uuid: str) -> bool:
    return (SYSFS / "bus/mdev/devices" / uuid).exists()


def serial_of(address: str) -> str | None:
    if (_text(address, "class") or "").startswith(f"0x{_NVME}"):
        files = sorted(_directory(address).glob("nvme/nvme*/serial"))
        serial = _read(files[0]) if files else None
    else:
        serial = _text(address, "serial_number")
        if _ids(address).startswith(_AMD):
            # On vfio-pci, an AMD card shows another number, which has the form 00-11-22-...
            from_core = serial is not None and serial.count("-") == 7
            serial = _text(address, "unique_id") or (None if from_core else serial)
    digits = (serial or "").lower().replace("-", "")
    return serial if digits.strip("0") and digits.strip("f") else None


def path_of(address: str) -> str | None:
    """The root bus and the slot of each hop, such as 0000:3a/00.0/00.0."""
    hops: list[str] = []
    for part in _directory(address).resolve().relative_to(SYSFS.resolve()).parts:
        if not hops and (root := _ROOT_BUS.fullmatch(part)):
            hops.append(root[1])
        elif hops and _ADDRESS.fullmatch(part):
            if len(hops) == 1 and part[:-5] != hops[0]:
                return None
            hops.append(part[-4:])
    return "/".join(hops) if len(hops) > 1 else None


def _ids(address: str) -> str:
    return ":".join(
        (_text(address, name) or "").removeprefix("0x") for name in ("vendor", "device")
    )


def _directory(address: str) -> Path:
    return SYSFS / "bus/pci/devices" / address


def _text(address: str, name: str) -> str | None:
    return _read(_directory(address) / name)


def _read(file: Path) -> str | None:
    try:
        return file.read_text(errors="replace").strip()
    except OSError:
        return None
