"""Check that a bound card is still at its address, when the conductor cannot tell from a report.

No report is sent while Placement is down, and a report lacks any card that no driver finds.
"""

from collections.abc import Sequence
from pathlib import Path

from accel_agent.rpc.messages import Directive
from accel_drivers import Sysfs, cards, pci
from accel_drivers.model import Scan


def sighted(root: Path, scan: Scan, bound: Sequence[Directive]) -> dict[str, bool]:
    """Whether each bound device's card is at its address, by device UUID.

    A card that the scan lacks is looked for in sysfs, by its PCI IDs.
    """
    scanned = {device.key: device for device in scan.devices}
    found = {}
    for device in bound:
        if card := scanned.get(device.key):
            marks = (device.serial, card.serial), (device.path, card.path)
            found[device.uuid] = device.identity == card.identity and _agree(marks)
        else:
            found[device.uuid] = device.sought_ids is not None and is_in_place(root, device)
    return found


def is_in_place(root: Path, device: Directive) -> bool:
    """Whether sysfs has the device's card at its address, although no driver reports it.

    The operator may have excluded the card since the bind, or it was imported from Cyborg.
    """
    sysfs = Sysfs(root)
    card = pci.Function(sysfs, device.address)
    attached = [pci.Function(sysfs, binding.handle.address) for binding in device.bindings]
    if not all(function.vendor for function in attached):
        return False
    # An imported card's IDs may be inexact: Cyborg records a VF under its PF's IDs, and for some
    # cards only the vendor. So try the related functions too, and compare only the IDs' start.
    related = [card, *attached, *([pci.Function(sysfs, card.physfn)] if card.physfn else [])]
    sought = (device.sought_ids or "").strip(":")
    marks = (device.serial, cards.serial_of(card)), (device.path, card.path)
    return any(function.ids.startswith(sought) for function in related) and _agree(marks)


def _agree(marks: Sequence[tuple[str | None, str | None]]) -> bool:
    """Whether each recorded value equals the value seen now, where both are known."""
    return all(recorded == seen for recorded, seen in marks if recorded and seen)
