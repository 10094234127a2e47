"""Intel, AMD/Xilinx and AWS FPGAs. One card is one device, however many functions it has."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from oslo_config import cfg

from accel_drivers import cards, catalog, vendor_health
from accel_drivers.cards import Card
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.drivers.fpga.programming import FpgaProgramming
from accel_drivers.health import Finding
from accel_drivers.model import Device, Skipped
from accel_drivers.names import custom
from accel_drivers.pci import Function, address_order
from accel_drivers.selection import Precision, selector, words

_FPGA_VENDORS = (catalog.XILINX, "1172", "1c2c")
#: The default IDs of Xilinx's QDMA block. The digits are the family, the PF's number, the PCIe
#: generation and the lanes, as in 903f and 913f.
_QDMA = re.compile(r"10ee:[9b][0-3][1-5][1248f]")
_DFL, _OPAE = ("fpga_region", r"region\d+"), ("fpga", r"intel-fpga-dev\.\d+")
_INTERFACE_FILES = (
    (*_DFL, r"dfl-fme\.\d+", r"dfl-fme-region\.\d+", *_DFL, "compat_id"),
    (*_OPAE, r"intel-fpga-fme\.\d+", "pr", "interface_id"),
)
_FUNCTION_FILES = (
    (*_DFL, r"dfl-port\.\d+", "afu_id"),
    (*_OPAE, r"intel-fpga-port\.\d+", "afu_id"),
)


class FpgaDriver(FpgaProgramming, PciBusDriver):
    options = (
        cfg.ListOpt(
            "with_management",
            default=[],
            help="Alveo cards whose guests also get the management function, as under Cyborg. "
            "Such a guest can write the card's flash. Selectors are as in include.",
        ),
    )

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        named = words(settings["with_management"])
        self._with_management = [selector("[fpga] with_management", word) for word in named]

    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        unused = list(self._with_management)
        for card in _cards(machine):
            if card.refusal:
                yield Skipped(card.function.key, card.refusal)
            elif card.function.ids in catalog.AWS_FPGA_MANAGERS | catalog.AWS_FPGA_APPLICATIONS:
                yield _aws(machine, card)
            elif card.function.vendor == catalog.XILINX:
                targets = [part.target for part in (card.function, *card.companions)]
                named = [s for s in self._with_management if any(map(s.matches, targets))]
                unused = [s for s in unused if s not in named]
                yield _xilinx(machine, card, with_management=bool(named))
            else:
                yield _intel_or_other(machine, card)
            yield from cards.parts_of(card.function, (*card.companions, *card.vfs))
        machine.warnings.extend(f"{s.option}: {s.value} matches no Alveo" for s in unused)


def _cards(machine: Machine) -> Iterator[Card]:
    """Each card with all its functions. A selector that names one of them names the card."""
    bus, selection = machine.pci, machine.selection
    seeds = [function for function in bus if _is_seed(machine, function)]
    owned = {bus.get(address) for seed in seeds if not seed.physfn for address in seed.virtfns}
    vfs: dict[str, list[Function]] = {}
    for seed in seeds:
        if seed.physfn and bus.get(seed.physfn):
            vfs.setdefault(seed.physfn, []).append(seed)
    seeds = [bus.get(seed.physfn) or seed for seed in seeds]
    # Handle AWS management functions and N3000s first. Their IDs are fixed, and they take in their
    # cards' other functions, whose IDs depend on the loaded image.
    dependable = (*catalog.AWS_FPGA_MANAGERS, catalog.N3000)
    seeds.sort(key=lambda f: (f.ids not in dependable, address_order(f.address)))
    for function in seeds:
        if function in owned:
            continue
        companions = [other for other in _companions(machine, function) if other not in owned]
        linked = {bus.get(a) for pf in (function, *companions) for a in pf.virtfns}
        linked.update(vf for pf in (function, *companions) for vf in vfs.get(pf.address, ()))
        card_vfs = cards.in_order(filter(None, linked))
        parts = (function, *companions, *card_vfs)
        owned.update(parts)
        refusal = selection.refusal(*(part.target for part in parts))
        if not (function.vendor and function.product):
            refusal = cards.UNREADABLE
        elif not (refusal or selection.replaces_defaults or any(map(catalog.is_fpga, parts))):
            refusal = "not a known FPGA card; if it is one, name it in [fpga] include"
        yield Card(function, companions, dict.fromkeys(card_vfs, refusal), refusal)


def _is_seed(machine: Machine, function: Function) -> bool:
    """Whether the function may be part of an FPGA card, so that a card is built around it."""
    if catalog.is_fpga(function):
        return True
    if function.vendor == catalog.XILINX:
        return not function.is_bridge
    if not machine.selection.replaces_defaults or function.is_bridge:
        return False
    if function.vendor in _FPGA_VENDORS or function.pci_class == "1200":
        return bool(machine.selection.included(function.target))
    # Any other function must be in `include` by its IDs. Its address is not enough: after buses
    # renumber, anything may sit there.
    return cards.named_by_ids(machine, function)


def _companions(machine: Machine, function: Function) -> list[Function]:
    family = catalog.AWS_FPGA_MANAGERS.get(function.ids)
    if family is None:
        in_slot = [] if function.physfn else machine.pci.siblings(function)
        return cards.in_order((*in_slot, *_behind_own_switch(machine, function)))
    slot = int(function.address[-4:-2], 16)
    one_slot_down = f"{function.address[:-4]}{slot - 1:02x}{function.address[-2:]}"
    application = machine.pci.get(one_slot_down if family == "F1" else f"{function.slot}.0")
    return [application] if application and application.ids not in catalog.AWS_FPGA_MANAGERS else []


def _behind_own_switch(machine: Machine, function: Function) -> list[Function]:
    """The other functions on an N3000's own switch: its NICs and its FPGA's second endpoint."""
    ports = map(machine.pci.get, function.bridges[:2] if function.ids == catalog.N3000 else ())
    # The switch's downstream port, and then its upstream port.
    switch = [port for port in ports if port and port.ids == catalog.N3000_SWITCH]
    below = machine.pci.below(switch[-1].address) if switch else []
    others = [other for other in below if other is not function]
    return [] if any(other.ids == catalog.N3000 for other in others) else others


def _describe(
    machine: Machine,
    card: Card,
    attached: Function,
    *,
    model: str | None,
    traits: Sequence[str],
    attributes: Mapping[str, str | None],
    given: Iterable[Function] = (),
    management: Function | None = None,
    findings: Iterable[Finding] = (),
) -> Device:
    device = cards.describe(
        machine,
        card.function,
        card.companions,
        vfs=card.vfs,
        kind="FPGA",
        resource_class="FPGA",
        traits=traits,
        model=model,
        attached=attached,
        given=given,
        management=management,
        findings=findings,
    )
    return dataclasses.replace(
        device,
        attributes={**device.attributes, **{k: v for k, v in attributes.items() if v}},
    )


def _uuids(text: str | None) -> list[str]:
    """Each design ID in the text, as 32 lower-case hex digits."""
    found = re.findall(r"\b[0-9a-f]{32}\b", (text or "").lower().replace("-", ""))
    return [uuid for uuid in found if cards.meaningful(uuid)]


def _ids_in(functions: Sequence[Function], layouts: Sequence[Sequence[str]]) -> list[str]:
    return [
        uuid
        for function in functions
        for layout in layouts
        for path in function.find(*layout)
        for uuid in _uuids(function.sysfs.text(path))
    ]


def _design_traits(vendor: str, interfaces: Sequence[str], functions: Sequence[str]) -> list[str]:
    return [
        *(custom("FPGA_REGION", vendor, uuid) for uuid in interfaces),
        *(custom("FPGA_FUNCTION_ID", vendor, uuid) for uuid in functions),
    ]


def _intel_or_other(machine: Machine, card: Card) -> Device:
    pf = card.function
    # With SR-IOV on, the FPGA's port, which runs the design, is on a VF. The PF keeps only the
    # management engine.
    vfs = [vf for vf in card.vfs if (vf.physfn or pf.address).startswith(pf.slot)]
    named = [vf for vf in vfs if machine.selection.included(vf.target) is Precision.ADDRESS]
    attached = (*named, *vfs, pf)[0]
    manager = (machine.pci.get(pf.physfn) or pf, *card.companions)
    interfaces = _ids_in(manager, _INTERFACE_FILES)
    functions = _ids_in([attached], _FUNCTION_FILES)
    model, identity = catalog.INTEL_FPGAS.get(pf.ids), pf.ids
    is_intel = bool(model or interfaces or functions)
    vendor = "INTEL" if is_intel else catalog.VENDORS.get(pf.vendor, pf.vendor)
    if model == "OFS" and (subsystem := pf.sysfs.hex(f"{pf.directory}/subsystem_device")):
        model, identity = catalog.OFS_MODELS.get(subsystem, model), f"{pf.ids}:{subsystem}"
    traits = [custom("FPGA", vendor), custom("FPGA_PRODUCT_ID", pf.product)]
    traits += _design_traits(vendor, interfaces, functions)
    if model:
        traits.append(custom("FPGA", vendor, model))
    attributes = {
        "fpga_family": "intel" if is_intel else "other",
        "interface_id": next(iter(interfaces), None),
        "function_id": next(iter(functions), None),
        "management_address": pf.address,
    }
    # An Intel card is managed through its first PF. On another maker's card, any other function
    # could be the management function.
    whole = is_intel or not _may_hide_management(card)
    given = [part for part in card.companions if whole and _is_of_design(part, pf, attached)]
    device = _describe(
        machine,
        card,
        attached,
        model=model,
        traits=traits,
        attributes=attributes,
        given=given,
        findings=vendor_health.dfl(manager[0]),
    )
    unused = f"a card goes to one guest, so only its VF {attached.address} is used"
    warnings = (*device.warnings, unused) if len(vfs) > 1 else device.warnings
    return dataclasses.replace(device, identity=identity, warnings=warnings)


def _is_of_design(part: Function, pf: Function, attached: Function) -> bool:
    """Whether the function belongs to the loaded design, so that the guest needs it too."""
    if part.slot != pf.slot:
        return not (part.vendor == catalog.INTEL and part.pci_class.startswith("02"))
    # A PF that has VFs stays with the host, and the guest gets one of the VFs in its place.
    return not (attached.physfn and part.virtfns)


def _may_hide_management(card: Card) -> bool:
    """Whether one of an unknown card's functions may be able to write its flash.

    A vendor's shell has such a function, with IDs of its own and the class of an accelerator. A
    design that is built on a plain DMA block, such as QDMA, has only data functions.
    """
    functions = (card.function, *card.companions)
    return len({function.ids for function in functions}) > 1 and any(
        function.pci_class in ("1200", "") and not _QDMA.fullmatch(function.ids)
        for function in functions
    )


def _alveo_role(function: Function) -> str | None:
    factory = function.ids in catalog.ALVEO_FACTORY_IMAGES or function.product.startswith("d0")
    if factory or function.text("mfg") == "1":
        return "factory"
    for role, known in (("user", catalog.ALVEO_USERS), ("mgmt", catalog.ALVEO_MANAGERS)):
        if function.ids in known or function.has(f"{role}_pf"):
            return role
    return None


def _xilinx(machine: Machine, card: Card, *, with_management: bool) -> Device:
    first = card.function
    roles = {function: _alveo_role(function) for function in (first, *card.companions)}
    others = [function for function, role in roles.items() if role in ("user", None)]
    manager = next((function for function in roles if function not in others), None)
    user = next((f for f in others if roles[f] == "user"), None)
    only_data = not (any(roles.values()) or _may_hide_management(card))
    # An unknown shell is taken to have XRT's layout: first management, then the user function.
    user = user or next(iter(others if manager or only_data else others[1:] or others), None)
    if manager is None and user is not first:
        manager = first
    source = user or first
    shells = (source.sysfs.text(path) for path in source.find(r"rom\.[um]\.\d+", "VBNV"))
    shell = next(filter(None, shells), None)
    interfaces, functions = (_uuids(source.text(n)) for n in ("interface_uuids", "xclbinuuid"))
    model = catalog.ALVEOS.get(first.ids) or None
    traits = ["CUSTOM_FPGA_XILINX", custom("FPGA_PRODUCT_ID", first.product)]
    traits += _design_traits("XILINX", interfaces, functions)
    traits += [custom("FPGA_XILINX", model)] if model else []
    traits += [custom("FPGA_SHELL", shell)] if shell else []
    serial_files = source.find(r"(xmc|hwmon_sdm)\.[um]\.\d+", "serial_num")
    attributes = {
        "fpga_family": "xilinx",
        "shell": shell,
        "interface_id": " ".join(interfaces),
        "function_id": next(iter(functions), None),
        "management_address": manager.address if manager else None,
        # The board's serial cannot be `Device.serial`: two FPGAs on a board share it, and it can be
        # read only while the vendor's driver is bound.
        "board_serial": next(filter(None, map(source.sysfs.text, serial_files)), None),
    }
    device = _describe(
        machine,
        card,
        source,
        model=model,
        traits=traits,
        attributes=attributes,
        # The management function must stay with the host. If it was not identified, give the guest
        # only functions with known Alveo IDs, since any other could be that function.
        given=[
            part
            for part in others
            if part is not manager and (manager or only_data or part.ids in catalog.ALVEOS)
        ],
        management=manager if with_management else None,
        findings=vendor_health.alveo(list(filter(None, (manager, user)))),
    )
    problem = None
    if user is None and "factory" in roles.values():
        problem = "it runs its factory image; flash a shell with xbmgmt"
    elif user is None:
        problem = "its user function is absent"
    return dataclasses.replace(
        device.withholding(problem),
        # The identity leaves out the product ID, which changes with the shell or the design.
        identity=f"{catalog.XILINX}:{model or 'fpga'}".lower(),
        handles=device.handles if user else (),
        companions=device.companions if user else (),
    )


def _aws(machine: Machine, card: Card) -> Device:
    family = catalog.AWS_FPGA_MANAGERS.get(card.function.ids)
    # There may be no management function, as when this host is a guest that was given only the
    # application function.
    application = next(iter(card.companions), None) if family else card.function
    attributes = {
        "fpga_family": "aws",
        "application_ids": application.ids if application else None,
        "management_address": card.function.address if family else None,
    }
    device = _describe(
        machine,
        card,
        application or card.function,
        model=family or "FPGA",
        traits=["CUSTOM_FPGA_AWS", *([custom("FPGA_AWS", family)] if family else [])],
        attributes=attributes,
    )
    absent = "its application function is absent, as it is while an image loads"
    return dataclasses.replace(
        device.withholding(None if application else absent),
        identity=f"{catalog.AMAZON}:{family or 'fpga'}".lower(),
        handles=device.handles if application else (),
        reenumerates=True,
    )
