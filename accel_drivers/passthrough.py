"""Why VFIO, libvirt or Nova would refuse a PCI function, as far as sysfs shows it.

The rules are those of Linux 6.12's `drivers/vfio`, `drivers/iommu` and `drivers/pci/setup-res.c`.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from accel_drivers import catalog, network
from accel_drivers.pci import Bus, Function

NO_IOMMU = "no IOMMU covers it; turn the IOMMU on in the firmware and on the kernel's command line"

_ACCELERATOR_CLASSES = ("03", "12", "0b40")
_DENYLIST_OFF = "sys/module/vfio_pci/parameters/disable_denylist"
_UNSAFE_INTERRUPTS = "sys/module/{}/parameters/allow_unsafe_interrupts"
#: Every PC has ACPI's interrupt. With remapping, the name of its controller starts with "IR-".
_INTERRUPT_CONTROLLER = "sys/kernel/irq/9/chip_name"
_RESOURCE = re.compile(r"0x[0-9a-f]{16} 0x[0-9a-f]{16} 0x([0-9a-f]{16})")
_DIRECT_REGION = re.compile(r"^0x[0-9a-f]+ 0x[0-9a-f]+ direct$", re.MULTILINE)
_BARS = 6
_IO_OR_MEMORY, _UNASSIGNED = 0x300, 0x20000000
_HEADER_TYPE = 14


class Obstacle(NamedTuple):
    reason: str
    #: If false, the function may still work, so the device gets a warning and is not withheld.
    certain: bool = True


def obstacles(
    bus: Bus,
    given: Sequence[Function],
    own: Collection[Function],
    along: Iterable[Function] = (),
    *,
    turns_vfs_off: bool = False,
) -> list[Obstacle]:
    """The obstacles to passing the `given` functions through to one guest.

    The guest also gets the functions in `along`, which are not checked.

    `own` are the functions that no other guest can get, so they may share an IOMMU group.
    """
    taken = {*given, *along}
    first = given[0]
    found = [
        each
        for function in given
        for each in _obstacles(bus, function, taken, own, turns_vfs_off and function is first)
    ]
    # A function without a `reset` file has no reset. But a copied tree may lack the file because
    # only root can read it. `remove` is as unreadable, so its presence shows that nothing was lost.
    if not first.has("reset") and first.has("remove"):
        reason = f"the kernel cannot reset {first.address} alone, so a guest may find it unusable"
        found.append(Obstacle(reason, certain=False))
    return list(dict.fromkeys((*found, *_unsafe_interrupts(bus))))


def _obstacles(
    bus: Bus,
    function: Function,
    given: Collection[Function],
    own: Collection[Function],
    turns_vfs_off: bool,
) -> Iterator[Obstacle]:
    others = _other_cards_in_group(bus, function, own)
    reasons = (
        wide_domain(function),
        no_iommu(function),
        _not_an_endpoint(function),
        _shared_group(function, others),
        *_held_group(bus, function, {*given, *others}),
        None if turns_vfs_off else _has_vfs(function),
        _unassigned_bar(function),
        _needs_acpi_nodes(function),
        *_obstacles_of_pf(bus, function),
    )
    yield from map(Obstacle, filter(None, reasons))
    yield from _denylisted(bus, function)
    yield from _direct_region(bus, function)


def wide_domain(function: Function) -> str | None:
    domain = function.address.partition(":")[0]
    if len(domain) > 4:
        return f"its PCI domain {domain} has more than four digits, which Nova cannot attach"
    return None


def no_iommu(function: Function) -> str | None:
    """Why VFIO cannot isolate the function. None also for a copied tree without `iommu_groups`."""
    if function.iommu_group is None:
        known = function.sysfs.exists("sys/kernel/iommu_groups")
    else:
        known = function.parked and function.text("iommu_group/name") == "vfio-noiommu"
    return NO_IOMMU if known else None


def _not_an_endpoint(function: Function) -> str | None:
    header = b"" if function.physfn else function.header
    # A header that does not begin with the function's IDs is that of a dead card.
    intact = (
        len(header) > _HEADER_TYPE and header[3::-1].hex() == function.product + function.vendor
    )
    if function.is_bridge or (intact and header[_HEADER_TYPE] & 0x7F):
        return f"{function.address} is a bridge or has a bridge's header, which vfio-pci refuses"
    return None


def _other_cards_in_group(
    bus: Bus, function: Function, own: Collection[Function]
) -> list[Function]:
    def blocks(member: Function) -> bool:
        if member.is_bridge or member in own:
            return False
        # Operators bind a function to pci-stub to take it out of use for good, so it blocks nothing
        # unless it is an accelerator too.
        set_aside = member.driver == "pci-stub" and member.ids != function.ids
        return not set_aside or member.pci_class.startswith(_ACCELERATOR_CLASSES)

    return list(filter(blocks, bus.iommu_members(function)))


def _shared_group(function: Function, blockers: Sequence[Function]) -> str | None:
    if not blockers:
        return None
    shown = ", ".join(blocker.address for blocker in blockers[:4])
    shown += " and more" if len(blockers) > 4 else ""
    return f"it shares IOMMU group {function.iommu_group} with {shown}; a group goes to one guest"


def _held_group(bus: Bus, function: Function, ignored: Collection[Function]) -> Iterator[str]:
    """Name each function in the same IOMMU group that a host driver still holds.

    Nova unbinds only the functions that the guest is given, but VFIO needs the whole group.
    """
    for member in bus.iommu_members(function):
        if member not in ignored and member.driver and not member.parked:
            yield (
                f"{member.address} is on the host's driver {member.driver} and shares "
                "its IOMMU group; bind that function to vfio-pci"
            )


def _has_vfs(function: Function) -> str | None:
    if function.physfn or not function.virtfns:
        return None
    return (
        f"SR-IOV is on, and vfio-pci refuses a PF that has VFs; turn it off on {function.address}"
    )


def _obstacles_of_pf(bus: Bus, function: Function) -> Iterator[str]:
    """Why a VF cannot work in a guest, given the state of its PF."""
    if not (pf := bus.get(function.physfn)):
        return
    if pf.on_vfio:
        yield (
            f"its PF {pf.address} is on {pf.driver}, so VFIO demands a VF token, which Nova cannot "
            "give; bind the PF to its own driver, or to pci-pf-stub"
        )
    if pf.pci_class.startswith("02") and bus.once(network.has_unplugged_representor, pf):
        yield network.switchdev_reason(pf)


def _needs_acpi_nodes(function: Function) -> str | None:
    # The IDs count under any driver, because libvirt moves the GPU to the variant driver itself.
    # The kernel's other variant drivers, such as mlx5_vfio_pci, ask nothing more of a guest.
    # An unknown GPU on that driver is taken to be a newer superchip's.
    newer = "nvgrace" in (function.driver or "") and function.ids not in catalog.GPUS
    if newer or function.ids in catalog.GRACE_GPUS:
        return (
            "a Grace superchip's GPU needs NUMA nodes for its memory in the guest's ACPI tables, "
            "which Nova does not make; exclude it, or give out the host as bare metal"
        )
    return None


def _unassigned_bar(function: Function) -> str | None:
    # The lines after the BARs are for the ROM and the VFs, and a guest can do without those.
    for number, line in enumerate((function.text("resource") or "").split("\n")[:_BARS]):
        flags = int(found[1], 16) if (found := _RESOURCE.fullmatch(line)) else 0
        if flags & _UNASSIGNED and flags & _IO_OR_MEMORY:
            return (
                f"the kernel could not assign BAR {number} of {function.address}; turn on "
                "decoding above 4G in the firmware, or boot with pci=realloc"
            )
    return None


def _denylisted(bus: Bus, function: Function) -> Iterator[Obstacle]:
    if function.ids not in catalog.VFIO_DENYLIST or function.on_vfio:
        return
    # The parameter's file is absent until vfio-pci is loaded. We cannot see which options it will
    # be loaded with, so the obstacle is then uncertain.
    if (lifted := bus.setting(_DENYLIST_OFF)) != "Y":
        yield Obstacle(
            f"vfio-pci refuses {function.ids} unless it is loaded with disable_denylist=1, "
            "which is safe only with trusted guests",
            certain=lifted == "N",
        )


def _direct_region(bus: Bus, function: Function) -> Iterator[Obstacle]:
    if not _DIRECT_REGION.search(function.text("iommu_group/reserved_regions") or ""):
        return
    # Linux has always refused these under Intel's IOMMU, and under AMD's since 6.6.
    on_amd = (function.sysfs.link_name(f"{function.directory}/iommu") or "").startswith("ivhd")
    release = re.match(
        r"([0-9]{1,3})\.([0-9]{1,3})", bus.setting("proc/sys/kernel/osrelease") or ""
    )
    yield Obstacle(
        f"the firmware reserves a direct mapping (RMRR) for {function.address}, which VFIO "
        "refuses; update the firmware, or turn off its monitoring of that slot",
        certain=not on_amd or bool(release and (int(release[1]), int(release[2])) >= (6, 6)),
    )


def _unsafe_interrupts(bus: Bus) -> Iterator[Obstacle]:
    if bus.setting(_INTERRUPT_CONTROLLER) != "IO-APIC":
        return
    allowed = [bus.setting(_UNSAFE_INTERRUPTS.format(m)) for m in ("vfio_iommu_type1", "iommufd")]
    if "Y" not in allowed:
        yield Obstacle(
            "interrupts are not remapped, so VFIO refuses it without allow_unsafe_interrupts; "
            "turn interrupt remapping on in the firmware",
            certain=allowed[0] == "N",
        )
