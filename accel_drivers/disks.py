"""Whether the host has a device's disks in use.

The mount table shows only one namespace's mounts, so this reads what the file systems publish in
`sys/fs`. FAT, ZFS and programs that open a disk directly publish nothing there.
"""

import re

from accel_drivers.model import HOST, VOLUMES
from accel_drivers.sysfs import Sysfs
from accel_drivers.usage import Usage

_BLOCK = "sys/class/block"
#: With multipath, sysfs lists the disk nvme1n1 under its controller as nvme1c2n1.
_NVME_PATH = re.compile(r"(nvme\d+)c\d+(n\d+)")


def use_of(sysfs: Sysfs, device: str) -> Usage | None:
    """How the host uses the disks below `device`, a PCI address or a USB name such as `2-1`."""
    places = {
        name: (sysfs.link(f"{_BLOCK}/{name}") or "").split("/") for name in sysfs.names(_BLOCK)
    }
    disks = {_NVME_PATH.sub(r"\1\2", name) for name, place in places.items() if device in place}
    # The loop below appends the volumes on these disks to `names`, since one may be mounted.
    names = [name for name, place in places.items() if not disks.isdisjoint(place)]
    reasons, users = [], set()
    for name in names:
        if holders := sysfs.names(f"{_BLOCK}/{name}/holders"):
            reasons.append(f"the host uses its disk {name} as a part of {holders[0]}")
            users.add(VOLUMES)
            names.extend(holder for holder in holders if holder not in names)
        if purpose := _mount_or_swap(sysfs, name):
            reasons.append(f"the host uses its disk {name} for {purpose}")
            users.add(HOST)
    return Usage(reasons[0], tuple(sorted(users))) if reasons else None


def _mount_or_swap(sysfs: Sysfs, name: str) -> str | None:
    exactly = re.escape(name)
    if sysfs.find("sys/fs", "ext4|xfs|f2fs", exactly) or sysfs.find(
        "sys/fs/btrfs", ".+", "devices", exactly
    ):
        return "a mounted file system"
    if re.search(rf"^/dev/{exactly}\s", sysfs.text("proc/swaps") or "", re.MULTILINE):
        return "swap"
    return None
