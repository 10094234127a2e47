"""What all PCI drivers share: functions grouped into cards, and the checks before an offer."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from accel_drivers import catalog, health, host_use, lanes, passthrough
from accel_drivers.driver import Machine
from accel_drivers.model import PROCESS, Device, Handle, Skipped, all_reasons
from accel_drivers.pci import Function, address_order
from accel_drivers.selection import Precision, Target
from accel_drivers.usage import Usage

UNREADABLE = "its IDs cannot be read"
HAS_VFS = "SR-IOV is on, so its VFs are offered in its place"

_DISPLAY_COMPANIONS = ("0403", "0c03", "0c80")
_NVME = "0108"


@dataclass(frozen=True)
class Card:
    """The main PCI function of a card, with the other functions that belong to the card."""

    function: Function
    companions: Sequence[Function]
    #: Each VF in address order, with the reason why it is not offered, or None if it is.
    vfs: Mapping[Function, str | None]
    #: Why the main function is not offered, or None. Some of its VFs may be offered even so.
    refusal: str | None


def is_display_companion(function: Function, other: Function) -> bool:
    """Whether `other`, in the same slot, is the audio, USB or second head of a graphics card."""
    if not function.pci_class.startswith("03") or other.vendor != function.vendor:
        return False
    second_head = (function.pci_class, other.pci_class) == ("0300", "0380")
    return other.pci_class in _DISPLAY_COMPANIONS or (second_head and other.ids != function.ids)


def find_cards(
    machine: Machine,
    *,
    noun: str,
    default: Callable[[Function], bool | str],
    plausible: Callable[[Function], bool],
    belongs: Callable[[Function, Function], bool] = is_display_companion,
) -> Iterator[Card | Skipped]:
    """The cards that concern a driver, and a Skipped for each of their companion functions.

    `default` says what happens to a function without `include`: True offers it, a reason skips it
    with that reason, and False ignores it. A vendor or an address in `include` adds only functions
    that are `plausible`, whereas `vendor:product` adds anything but a bridge.
    """
    bus, selection = machine.pci, machine.selection
    refusals: dict[Function, str | None] = {}
    for function in bus:
        usual = default(function)
        if not usual and not selection.replaces_defaults:
            continue
        fits = usual is True or plausible(function)
        named = selection.included(
            function.target, at_least=Precision.VENDOR if fits else Precision.PRODUCT
        )
        if function.key in machine.taken:
            if named > Precision.VENDOR:
                taker = machine.taken[function.key]
                machine.warnings.append(f"{function.address} is left to the {taker} driver")
        elif named and function.is_bridge:
            refusals[function] = "a bridge cannot be given to a guest"
        elif named and not fits and not named_by_ids(machine, function):
            refusals[function] = (
                f"{function.ids} at this address is not {noun}; if it is, include it by its IDs"
            )
        elif named or usual is True:
            readable = function.vendor and function.product
            refusals[function] = selection.refusal(function.target) if readable else UNREADABLE
        elif usual:
            refusals[function] = selection.exclusion(function.target) or usual

    vfs = _vfs_by_pf(machine, refusals)
    owned = {vf for group in vfs.values() for vf in group}
    for function in in_order((*refusals, *vfs)):
        if function in owned:
            continue
        siblings = [] if function.physfn else bus.siblings(function)
        if reason := _kept_for_management(machine, function):
            yield Skipped(function.key, reason)
            yield from parts_of(function, vfs.get(function, ()))
            continue
        if owner := next((s for s in siblings if is_display_companion(s, function)), None):
            yield Skipped(function.key, f"part of the card at {owner.address}")
            continue
        free = (s for s in siblings if s not in owned and s.key not in machine.taken)
        companions = [s for s in free if belongs(function, s)]
        owned.update((function, *companions))
        yield from parts_of(function, companions)
        own_vfs = {vf: _vf_refusal(machine, function, vf, refusals) for vf in vfs.get(function, ())}
        yield Card(function, companions, own_vfs, refusals.get(function, HAS_VFS))


def _kept_for_management(machine: Machine, function: Function) -> str | None:
    """Why a function that manages other hardware is not a device, unless it is named exactly."""
    if function.ids in catalog.MANAGEMENT_FUNCTIONS:
        role, needed, word = "its card", Precision.PRODUCT, "IDs"
    elif catalog.manages_nvswitches(machine.pci, function):
        role, needed, word = "the GPUs' NVSwitches", Precision.ADDRESS, "address"
    else:
        return None
    if machine.selection.included(function.target, at_least=needed):
        return None
    return f"it manages {role}; to offer it anyway, name its {word} in [{machine.driver}] include"


def named_by_ids(machine: Machine, function: Function) -> bool:
    ids_only = Target((), (function.ids,))
    return bool(machine.selection.included(ids_only, at_least=Precision.PRODUCT))


def _vfs_by_pf(machine: Machine, functions: Iterable[Function]) -> dict[Function, list[Function]]:
    """Read both `physfn` and `virtfn`, so that one lost link does not turn a VF into a card."""
    bus = machine.pci
    found: dict[Function, set[Function]] = defaultdict(set)
    for function in functions:
        if not function.physfn:
            for vf in filter(None, map(bus.get, function.virtfns)):
                found[function].add(vf)
        elif pf := bus.get(function.physfn):
            found[pf].add(function)
    return {pf: in_order(vfs) for pf, vfs in found.items()}


def parts_of(card: Function, parts: Iterable[Function]) -> Iterator[Skipped]:
    for part in parts:
        yield Skipped(part.key, f"part of the card at {card.address}")


def refuse(card: Card, reason: str) -> Iterator[Skipped]:
    yield Skipped(card.function.key, reason)
    yield from parts_of(card.function, card.vfs)


def pf_or_vfs(
    machine: Machine, card: Card, describe: Callable[[Function, Sequence[Function]], Device]
) -> Iterator[Device | Skipped]:
    """Offer the card's VFs if it has any, or else the card. `describe` gets the companions too."""
    if not card.vfs:
        if card.refusal:
            yield Skipped(card.function.key, card.refusal)
        else:
            yield describe(card.function, card.companions)
        return
    yield Skipped(card.function.key, card.refusal or HAS_VFS)
    for vf, refusal in card.vfs.items():
        yield Skipped(vf.key, refusal) if refusal else describe(vf, ())


def _vf_refusal(
    machine: Machine, pf: Function, vf: Function, refusals: Mapping[Function, str | None]
) -> str | None:
    """Why a VF is not offered. A VF follows its PF, unless `include` names its ID or address."""
    selection = machine.selection
    named = selection.included(vf.target)
    if reason := selection.exclusion(vf.target):
        return reason
    if not (vf.vendor and vf.product):
        return UNREADABLE
    if named <= Precision.VENDOR and refusals.get(pf, UNREADABLE) != UNREADABLE:
        return refusals[pf]
    unwanted = refusals.get(vf, f"not named by [{machine.driver}] include")
    return selection.exclusion(Target((pf.address,), ())) or unwanted


def describe(
    machine: Machine,
    function: Function,
    companions: Sequence[Function] = (),
    *,
    kind: str,
    resource_class: str,
    traits: Iterable[str] = (),
    model: str | None = None,
    vfs: Iterable[Function] = (),
    attached: Function | None = None,
    given: Iterable[Function] | None = None,
    management: Function | None = None,
    findings: Iterable[health.Finding] = (),
    mediated: bool = False,
    turns_vfs_off: bool = False,
    attributes: Mapping[str, str | None] | None = None,
    **fields: Any,
) -> Device:
    """Describe a PCI function as a Device, with the checks of its health and of passthrough.

    The guest's handle is `attached`, by default the function itself. The guest also gets the
    functions in `given`, by default all `companions`. It gets a card's management function only if
    that is passed as `management`. `vfs` are the VFs that belong to this device and are not devices
    themselves. `findings` are what the driver itself found of its health, and warnings.

    A `mediated` card stays with the host, so the passthrough checks are skipped. With
    `turns_vfs_off`, VFs are no obstacle, because the driver's `prepare` turns them off.

    `attributes` are added to the usual ones. Any other keyword sets that field of the Device, such
    as `keeps_data=False` or `handles=()`. Add the driver's own reasons with `Device.withholding`.
    """
    bus = machine.pci
    attached = attached or function
    own = [function, *companions, *vfs]
    uses = {} if mediated else _host_uses(machine, own)
    in_use = None if mediated else _open_through_vfio(own)
    users = {user for use in uses.values() for user in use.users} | ({PROCESS} if in_use else set())
    extras = [] if mediated else _given(machine, companions if given is None else given, uses)
    extras = in_order({*extras, *filter(None, [management])} - {attached})
    aliases = (function.physfn, *(part.address for part in (*own[1:], *extras)))
    obstacles = []
    if not mediated:
        obstacles = passthrough.obstacles(
            bus, [attached, *extras], own, turns_vfs_off=turns_vfs_off
        )
    signs, warnings = health.of_pci(bus, [function, attached, *extras], own)
    if attached.iommu_group is None:
        warnings.append(passthrough.NO_IOMMU)
    warnings += [obstacle.reason for obstacle in obstacles if not obstacle.certain]
    findings = list(findings)
    warnings += [finding for finding in findings if isinstance(finding, str)]
    state, passing = health.combine((*signs, *(f for f in findings if not isinstance(f, str))))
    pf = bus.get(function.physfn)
    if narrow := bus.once(lanes.narrow_link, pf or function):
        warnings.append(narrow.warning)
    serial = None if function.physfn else serial_of(function)
    attributes = {
        "pci_class": function.pci_class,
        "kernel_driver": function.driver,
        "iommu_group": attached.iommu_group,
        "physical_function": function.physfn,
        "companions": " ".join(companion.address for companion in companions),
        "other_ids": pf.ids if pf and pf.ids != function.ids else None,
        "physical_path": function.path,
        "serial": serial,
        **(attributes or {}),
    }
    usual: dict[str, Any] = dict(  # noqa: C408
        driver=machine.driver,
        bus="pci",
        address=function.address,
        kind=kind,
        vendor_id=function.vendor,
        product_id=function.product,
        resource_class=resource_class,
        traits=tuple(traits),
        numa_node=function.numa_node,
        model=catalog.model_name(function, model),
        serial=serial,
        path=function.path,
        host_use=all_reasons(*(use.reason for use in uses.values())),
        in_use=in_use,
        users=tuple(sorted(users)),
        health=state,
        warnings=tuple(warnings),
        narrow_link=narrow is not None,
        handles=(Handle("PCI", attached.address),),
        companions=tuple(extra.address for extra in extras),
        aliases=tuple(dict.fromkeys(filter(None, aliases))),
        attributes={name: value for name, value in attributes.items() if value},
    )
    certain = (obstacle.reason for obstacle in obstacles if obstacle.certain)
    return Device(**usual | fields).withholding(
        passthrough.wide_domain(function), *certain, passing
    )


def _given(
    machine: Machine, wanted: Iterable[Function], used: Container[Function]
) -> list[Function]:
    return [
        part
        for part in wanted
        if not (part.is_bridge or part in used or part.ids in catalog.MANAGEMENT_FUNCTIONS)
        and not machine.selection.exclusion(part.target)
    ]


def why_unusable(
    machine: Machine, function: Function, together: Iterable[Function] = ()
) -> str | None:
    """Why a guest cannot have the function now. It does not count that a process has it open.

    `together` are the functions that the same guest gets, which may share its IOMMU group.
    """
    bus, given = machine.pci, {function, *together}
    obstacles = passthrough.obstacles(bus, [function], given, along=given)
    state, _ = health.combine(health.of_pci(bus, [function], given)[0])
    use = host_use.of(machine, function)
    return all_reasons(
        use.reason if use else None,
        *(obstacle.reason for obstacle in obstacles if obstacle.certain),
        state.reason if state.state == "failed" else None,
    )


def in_order(functions: Iterable[Function]) -> list[Function]:
    return sorted(set(functions), key=lambda function: address_order(function.address))


def serial_of(function: Function) -> str | None:
    """The card's serial. A card can show several, and reading another would look like a swap."""
    if function.pci_class == _NVME:
        # A drive on vfio-pci shows no NVMe serial. Its PCI serial is a different number, and so is
        # no substitute.
        serials = map(function.sysfs.text, function.find("nvme", r"nvme\d+", "serial"))
        return meaningful(next(serials, None))
    serial = function.text("serial_number")
    if function.vendor == catalog.AMD:
        # On amdgpu, serial_number is the board's serial. On vfio-pci it is a different number from
        # the PCI core, written as 00-11-22-... Ignore that one, or the card would seem swapped.
        from_core = serial is not None and serial.count("-") == 7
        serial = function.text("unique_id") or (None if from_core else serial)
    return meaningful(serial)


def meaningful(identifier: str | None) -> str | None:
    """None for an identifier that was never set: all zeros or all ones."""
    digits = (identifier or "").lower().replace("-", "")
    return identifier if digits.strip("0") and digits.strip("f") else None


def _open_through_vfio(own: Sequence[Function]) -> str | None:
    for function in own:
        if function.is_open:
            return f"a process has {function.address} open through VFIO"
    return None


def _host_uses(machine: Machine, own: Sequence[Function]) -> dict[Function, Usage]:
    uses = ((part, host_use.of(machine, part, is_companion=part is not own[0])) for part in own)
    return {part: use for part, use in uses if use}
