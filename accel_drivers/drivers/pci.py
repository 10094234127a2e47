"""Other PCI accelerators, and whatever `include` names."""

import functools
from collections.abc import Iterable, Iterator, Sequence

from accel_drivers import cards, catalog, vendor_health
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.health import Finding
from accel_drivers.model import PROCESS, Device, Skipped
from accel_drivers.names import OWNER_CYBORG, custom
from accel_drivers.pci import CPU_VENDORS, Function
from accel_drivers.selection import Precision

_CLASSES = ("1200", "0b40")
_CYBORG_NICS = ("8086:1572", "8086:158b", "8086:154c")
#: The PCI classes of chipset functions: memory, bridges, management ports, system peripherals,
#: SMBus, SPI, counters, and no class. They count only for Intel and AMD, because other vendors give
#: these classes to real accelerators.
_CHIPSET_CLASSES = ("00", "05", "06", "07", "08", "0c05", "0c80", "11", "13", "ff")
_CHIPSET = "part of the CPU or chipset; to offer it, name its IDs or address in [pci] include"


class PciDriver(PciBusDriver):
    fallback = True

    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        describe = functools.partial(_describe, machine)
        for card in cards.find_cards(
            machine,
            noun="a device",
            default=functools.partial(_default, machine),
            plausible=lambda function: not function.is_bridge,
            belongs=_belongs,
        ):
            if isinstance(card, Skipped):
                yield card
            elif owner := _failed_owner(machine, card.function):
                yield from cards.refuse(card, f"left to the {owner} driver, which could not look")
            elif _is_unasked_chipset(machine, card):
                yield Skipped(card.function.key, _CHIPSET)
            else:
                yield from cards.pf_or_vfs(machine, card, describe)


def _default(machine: Machine, function: Function) -> bool | str:
    if function.is_uncore:
        return False
    if function.ids in catalog.QUICKASSIST or function.ids in catalog.AI_CHIPS:
        return True
    if function.pci_class in _CLASSES:
        return _CHIPSET if _is_chipset_coprocessor(machine, function) else True
    like_neuron = function.vendor == catalog.AMAZON and function.pci_class == "0880"
    if like_neuron and function.ids not in catalog.NEURON_CHIPS:
        return "not a known Neuron chip; if it is one, name it in [inferentia] include"
    if catalog.is_nvswitch(function):
        return "an NVSwitch, which connects GPUs; to offer it, name it in [pci] include"
    return (
        False if function.vendor and function.product and function.pci_class else cards.UNREADABLE
    )


def _belongs(function: Function, other: Function) -> bool:
    """Whether `other` goes to the guest with `function`, as when they share an IOMMU group."""
    return cards.is_display_companion(function, other) or (
        function.iommu_group is not None
        and (other.vendor, other.iommu_group) == (function.vendor, function.iommu_group)
        and not (function.is_bridge or other.is_bridge)
    )


def _failed_owner(machine: Machine, function: Function) -> str | None:
    """The driver that usually has this function, if its scan failed.

    A failed driver reports no devices, so they look free. This fallback driver must not take them.
    """
    owners = map(catalog.usual_driver, (function, *machine.pci.siblings(function)))
    return next((owner for owner in owners if owner in machine.failed), None)


def _is_chipset_coprocessor(machine: Machine, function: Function) -> bool:
    """Whether a function of the co-processor class is really a part of the chipset.

    NVIDIA's chipsets have one beside their ISA bridge, and its accelerators have other classes.
    """
    return function.pci_class == "0b40" and (
        function.vendor == catalog.NVIDIA
        or any(other.pci_class == "0601" for other in machine.pci.siblings(function))
    )


def _is_chipset(machine: Machine, function: Function) -> bool:
    """Whether it is one of the hundreds of chipset functions that `include = 8086` matches."""
    usual = _default(machine, function)
    return usual == _CHIPSET or (
        usual is not True
        and function.vendor in CPU_VENDORS
        and function.pci_class.startswith(_CHIPSET_CLASSES)
    )


def _is_unasked_chipset(machine: Machine, card: cards.Card) -> bool:
    return (
        not (card.refusal or card.vfs)
        and _is_chipset(machine, card.function)
        and not machine.selection.included(card.function.target, at_least=Precision.PRODUCT)
    )


def _describe(machine: Machine, function: Function, companions: Sequence[Function]) -> Device:
    pf = machine.pci.get(function.physfn) or function
    kind, resource_class = "PCI", "CUSTOM_PCI"
    findings: Iterable[Finding] = vendor_health.gaudi(pf) if pf.vendor == catalog.HABANA else ()
    if model := catalog.QUICKASSIST.get(function.ids) or catalog.QUICKASSIST.get(pf.ids):
        kind, resource_class, findings = "QAT", "CUSTOM_QAT", vendor_health.quickassist(pf)
    elif model := catalog.AI_CHIPS.get(function.ids) or catalog.AI_CHIPS.get(pf.ids):
        kind = "AICHIP"
    if function.ids == catalog.EDGE_TPU:
        resource_class, findings = "CUSTOM_EDGE_TPU", vendor_health.coral(function)
    traits = [
        OWNER_CYBORG,
        custom("PCI_PRODUCT_ID", function.product),
        custom("PCI", function.vendor, function.product),
    ]
    if vendor := catalog.VENDORS.get(function.vendor):
        traits.append(custom("PCI", vendor))
    if function.ids in _CYBORG_NICS:
        traits.append("CUSTOM_VF" if function.physfn or function.product == "154c" else "CUSTOM_PF")
    if (function.vendor, function.pci_class) == (catalog.INSPUR, "0108"):
        traits += ["CUSTOM_SSD_INSPUR", custom("SSD_PRODUCT_ID", function.product)]
    device = cards.describe(
        machine,
        function,
        companions,
        kind=kind,
        resource_class=resource_class,
        traits=traits,
        model=model,
        given=[part for part in companions if not _is_chipset(machine, part)],
        findings=findings,
    )
    if function.ids == catalog.EDGE_TPU and _is_coral_owned(function):
        return device.but(in_use="its driver shows a process on it", users=(PROCESS,))
    return device


def _is_coral_owned(function: Function) -> bool:
    return "1" in map(function.sysfs.text, function.find("apex", r"apex_\d+", "is_device_owned"))
