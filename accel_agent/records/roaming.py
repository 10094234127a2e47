"""Follow a bound USB device that re-enumerates at another address.

A Myriad waits at USB 2 speed, and returns at USB 3 speed once its guest has loaded its firmware.
Where the kernel does not pair the two ports, it then has another key, and another serial too. As a
new device it would be lost to its guest, and offered to a second tenant while the first one's
firmware runs. So the scan is rewritten to show the device under its old key.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from accel_agent.db.models import DeviceRow
from accel_drivers.model import Device, Skipped


def follow(
    rows: Sequence[DeviceRow], scanned: Mapping[str, Device]
) -> tuple[dict[str, Device], list[Skipped]]:
    """The scanned devices, each under its record's key, and those that must not be recorded.

    This sets `seen_at` on the `rows`. A device is left out if it is some guest's, but nothing shows
    which guest's.
    """
    devices, left_out = dict(scanned), []
    roaming = [row for row in rows if row.spec.reenumerates and row.spec.bus == "usb"]
    if not roaming:
        return devices, []
    # A device is no arrival if its address has a record that was present in the last scan, or that
    # is bound. The record of a socket that stood empty explains nothing.
    explained = {row.key for row in rows if row.bindings or not row.missing}
    lost = defaultdict(list)
    for row in roaming:
        there = devices.get(row.seen_at or "")
        row.seen_at = None
        if row.key in scanned:
            continue
        if there and there.identity == row.spec.identity:
            _adopt(devices, row, there)
        elif any(not each.pending for each in row.bindings):
            lost[row.spec.identity].append(row)
    for identity, owners in lost.items():
        arrivals = [
            spec
            for key, spec in devices.items()
            if (spec.bus, spec.identity) == ("usb", identity)
            if key not in explained
            # A stick that has run no firmware, beside ones that had run none, was just plugged in.
            if not all(map(_is_unbooted, (spec, *(row.spec for row in owners))))
        ]
        guests = {each.instance_uuid for row in owners for each in row.bindings}
        if len(guests) == 1 and len(arrivals) <= len(owners):
            for row, spec in zip(owners, arrivals, strict=False):
                _adopt(devices, row, spec)
            continue
        names = " or ".join(sorted(row.name for row in owners))
        reason = f"it may be {names}, which an instance holds, returning at another address"
        left_out += [Skipped(spec.key, reason, devices.pop(spec.key).driver) for spec in arrivals]
    return devices, left_out


def _is_unbooted(spec: Device) -> bool:
    """A USB model's identity is the IDs that it shows before its firmware loads."""
    return spec.identity == f"{spec.vendor_id}:{spec.product_id}"


def _adopt(devices: dict[str, Device], row: DeviceRow, spec: Device) -> None:
    home = row.spec
    row.seen_at = spec.key
    del devices[spec.key]
    moved = f"it has re-enumerated at {spec.address}, which the kernel takes for another socket"
    devices[row.key] = spec.but(
        address=home.address, path=home.path, handles=home.handles, warnings=(*spec.warnings, moved)
    )
