"""Mediated devices of any PCI card, of the one type that the operator chooses for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from oslo_config import cfg

from accel_drivers import cards, mdev
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.model import Device, Skipped
from accel_drivers.names import OWNER_CYBORG, custom
from accel_drivers.pci import Function, address_order
from accel_drivers.selection import by_address

_OPTION = "[mdev] types"


class MdevDriver(PciBusDriver):
    options = (
        cfg.ListOpt(
            "types",
            default=[],
            help="Cards to offer as mediated devices, as address=type pairs such as "
            "0000:3b:00.0=mtty-2. The address is the physical function's, and the type is a "
            "directory in mdev_supported_types. A card takes one type, since its types share "
            "its capacity. Its total is the available and the existing instances, and each mdev "
            "that another tool made takes one unit. No other driver offers the card, and one that "
            "would have warns until its exclude names it.",
        ),
    )

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._types = by_address(_OPTION, settings["types"], "0000:3b:00.0=mtty-2")

    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        for address, wanted in self._types.items():
            pf = machine.pci.get(address)
            if pf is None:
                machine.warnings.append(f"{_OPTION}: {address} matches nothing")
            elif pf.physfn:
                # The VFs of one card share its capacity, so only the whole card can be a device.
                machine.warnings.append(f"{_OPTION}: {address} is a VF; name its PF {pf.physfn}")
            elif not (pf.vendor and pf.product):
                yield Skipped(pf.key, cards.UNREADABLE)
            elif refusal := machine.selection.refusal(pf.target):
                yield Skipped(pf.key, refusal)
            else:
                siblings = machine.pci.siblings(pf)
                companions = [other for other in siblings if cards.is_display_companion(pf, other)]
                vfs = list(
                    filter(None, map(machine.pci.get, sorted(pf.virtfns, key=address_order)))
                )
                yield from cards.parts_of(pf, [*companions, *vfs])
                yield _describe(machine, pf, companions, vfs, wanted)


def _describe(
    machine: Machine,
    pf: Function,
    companions: Sequence[Function],
    vfs: Sequence[Function],
    wanted: str,
) -> Device:
    card = [pf, *vfs]
    usable = [pf, *(vf for vf in vfs if not machine.selection.exclusion(vf.target))]
    found, problem = mdev.find_type(usable, wanted, card=card), None
    # The resource class is made from the name in the option, so that must be the directory's name.
    if found is None or found.type.lower() != wanted.lower():
        kinds = ", ".join(sorted({kind for function in usable for kind in mdev.types(function)}))
        advice = f"set {_OPTION} to one of {kinds}" if kinds else "load its host driver"
        found, problem = None, f"it has no mdev type {wanted}; {advice}"
    device = cards.describe(
        machine,
        pf,
        companions,
        kind="MDEV",
        resource_class=custom("MDEV", wanted),
        traits=[OWNER_CYBORG],
        vfs=vfs,
        mediated=True,
        attributes={"mdev_type": found.type, "mdev_name": found.name} if found else None,
    )
    return mdev.describe(device, card, found, problem)
