"""Which vGPU types a card has, which one the operator chose, and the device that this makes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from accel_drivers import catalog, mdev, passthrough
from accel_drivers.cards import Card
from accel_drivers.drivers.gpu import vendor_vfio
from accel_drivers.drivers.gpu.nvml import Facts
from accel_drivers.errors import ConfigError
from accel_drivers.model import Device
from accel_drivers.names import OWNER_CYBORG, custom, printable
from accel_drivers.pci import Bus, Function
from accel_drivers.selection import pairs, parse_ids, pci_address, words

_OPTION = "[gpu] vgpu_types"
_EXAMPLE = "10de:1eb8=T4-4Q or 0000:3b:00.0=nvidia-222"
_CAPACITY, _CAPACITY_EXAMPLE = "[gpu] vgpu_capacity", "L40S-12Q=4"


class Choices:
    """`[gpu] vgpu_types`, parsed."""

    def __init__(self, values: Iterable[str]) -> None:
        self._types: dict[str, str] = {}
        self.addresses: set[str] = set()
        for left, wanted in pairs(_OPTION, _with_names_joined(values), _EXAMPLE):
            if ":" not in (card := parse_ids(left) or ""):
                try:
                    self.addresses.add(card := pci_address(left))
                except ValueError:
                    problem = f"{left!r} is not an address or a vendor:product"
                    raise ConfigError(f"{_OPTION}: {problem}; write it like {_EXAMPLE}") from None
            if mdev.spelling(self._types.setdefault(card, wanted)) != mdev.spelling(wanted):
                raise ConfigError(f"{_OPTION}: {card} has two values; keep one")

    def of(self, pf: Function) -> str | None:
        return self._types.get(pf.address) or self._types.get(pf.ids)


def _with_names_joined(values: Iterable[str]) -> Iterator[str]:
    """Split the option at spaces as at commas, but keep a name such as `GRID T4-4Q` together."""
    for value in values:
        items: list[str] = []
        for word in words([value]):
            if items and "=" in items[-1] and not {"=", ":"} & set(word):
                items[-1] += f"_{word}"
            else:
                items.append(word)
        yield from items


def parse_capacities(values: Iterable[str]) -> dict[str, int]:
    """`[gpu] vgpu_capacity`: how many vGPUs fit a card, by the type as the operator calls it."""
    found: dict[str, int] = {}
    for kind, count in pairs(_CAPACITY, values, _CAPACITY_EXAMPLE):
        if not re.fullmatch("[1-9][0-9]{0,2}", count):
            raise ConfigError(
                f"{_CAPACITY}: {count!r} is not a number from 1 to 999; "
                f"write it like {_CAPACITY_EXAMPLE}"
            )
        if found.setdefault(vendor_vfio.spelt(kind) or mdev.spelling(kind), int(count)) != int(
            count
        ):
            raise ConfigError(f"{_CAPACITY}: {kind} has two values; keep one")
    return found


def instances(functions: Sequence[Function]) -> dict[str, tuple[str, str | None]]:
    """The card's vGPUs, whether mdevs or typed VFs, in the form of `mdev.instances`."""
    return mdev.instances(functions) | vendor_vfio.instances(functions)


@dataclass(frozen=True)
class VgpuType:
    type: str
    name: str
    #: How many fit the card, and how many more fit now. None where sysfs does not tell.
    capacity: int | None
    available: int | None


def types_of(bus: Bus, pf: Function) -> list[VgpuType]:
    """All of a card's types, for `accel discover`. Scans do not call this: it reads many files."""
    vfs = list(filter(None, map(bus.get, pf.virtfns)))
    found = [
        VgpuType(kind.type, printable(kind.name, 255), kind.capacity, kind.room)
        for kind in mdev.all_types([pf, *vfs])
    ]
    found += [
        VgpuType(kind, printable(name, 255), None, None)
        for kind, name in vendor_vfio.creatable_types(vfs).items()
    ]
    return sorted(found, key=lambda kind: (len(kind.type), kind.type))


def as_vgpus(
    card: Card, device: Device, wanted: str, facts: Facts, vfs: vendor_vfio.Vfs | None
) -> Device:
    """The card as one device with a unit for each vGPU that fits. `vfs` is None with mdevs."""
    pf = card.function
    usable = [pf, *(vf for vf, refusal in card.vfs.items() if not refusal)]
    functions = [pf, *card.vfs]
    traits = [t for t in device.traits if t == OWNER_CYBORG or t.startswith("CUSTOM_GPU_")]
    device = device.but(resource_class="VGPU", traits=tuple(traits))
    if vfs:
        device = device.withholding(*vfs.obstacles).but(driver_work=True, release_erases=False)
    found = vfs.find_type(wanted) if vfs else mdev.find_type(usable, wanted, card=functions)
    if found is None:
        kinds = sorted(vfs.names if vfs else {k for each in usable for k in mdev.types(each)})
        absent = (
            f"it has no vGPU type {wanted}; set {_OPTION} to one of {', '.join(kinds)}"
            if kinds
            else "it has no vGPU types; load the vGPU host driver and, from Ampere on, enable VFs"
        )
        device = mdev.describe(device.withholding(absent), functions, None)
        ruined = [vendor_vfio.why_ruined(vf) for vf in card.vfs if vf.parked and not kinds]
        # After a reboot the VFs are off, and nothing shows that the card had typed VFs.
        is_blank = not kinds and pf.number("sriov_totalvfs")
        return _uncounted(device.withholding(*ruined[:1]), wanted, absent) if is_blank else device

    if found.is_mig_backed or facts.get("mig"):
        count = facts.get(f"instances for {found.type}")
        found = found.with_gpu_instances(count if isinstance(count, int) else 0)
    if (problem := found.blocked) and found.existing and not found.is_mig_backed:
        others = sorted({kind or "unknown" for _, kind in found.existing.values()})
        problem += f": it holds vGPUs of {', '.join(others)}"
    if found.on_vfs:
        device = device.withholding(passthrough.no_iommu(found.parents[0]))
    if found.typed_vfs and not (found.name and (found.limit or found.is_mig_backed)):
        reason = (
            f"nothing tells how many vGPUs of the type {wanted} fit it: let the agent ask NVML, "
            f"which needs nvidia-ml-py, or set {_CAPACITY}, as in {_CAPACITY_EXAMPLE}"
            if found.name
            else f"it shows the type {wanted} only while another vGPU of that type fits: let the "
            "agent ask NVML, which needs nvidia-ml-py, or empty the card"
        )
        # Only this many are sure to fit. A card has more VFs than room for most types.
        total = min(len(found.existing) + bool(found.available), len(found.parents)) or 1
        return _uncounted(mdev.describe(device, functions, found, problem), wanted, reason, total)
    warnings = ["its type gives no max_instance, so fewer vGPUs may fit than it has VFs"]
    attributes = {"vgpu_type": found.type, "vgpu_name": found.name}
    if found.typed_vfs:
        most = found.total if found.is_mig_backed else found.limit
        warnings, attributes = [], attributes | {"vgpu_capacity": str(most)}
    # Cyborg's trait uses the second word of the type's name, which is the size on older cards. On
    # newer cards the size is the last word, so make a trait from each of the two words.
    name = found.name.split()
    vendor = catalog.VENDORS.get(pf.vendor, pf.vendor)
    traits += [custom(vendor, pf.product, word) for word in (*name[1:2], name[-1])]
    return mdev.describe(device, functions, found, problem).but(
        traits=tuple(traits),
        warnings=(*device.warnings, *(warnings if found.on_vfs and not found.limit else ())),
        attributes={**device.attributes, **attributes},
    )


def _uncounted(device: Device, wanted: str, reason: str, total: int = 1) -> Device:
    """The attribute tells the conductor whether the count that it remembers is of this type."""
    attributes = {**device.attributes, "vgpu_type": vendor_vfio.spelt(wanted) or wanted}
    return device.but(total=total, unknown_total=reason, attributes=attributes)
