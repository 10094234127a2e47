"""What Placement should hold for a host. Nothing here does I/O."""

import hashlib
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from accel_agent import units
from accel_agent.common import names
from accel_agent.placement.client import Provider, Stock
from accel_agent.rpc.messages import Directive
from accel_agent.units import matching
from accel_drivers import linked

#: Nova writes `<node>_0000:3B:00.0` and `<node>_pci_0000_3b_00_0`; Cyborg writes the first.
_ADDRESS_IN_NAME = re.compile(
    r"_([0-9a-f]{4,})[:_]([0-9a-f]{2})[:_]([0-9a-f]{2})[._]([0-7])(?![0-9a-f])", re.IGNORECASE
)
_NOVAS_MDEVS = "_pci_"


@dataclass(frozen=True)
class Wanted:
    uuid: str
    name: str
    parent: str
    traits: frozenset[str]
    inventory: Mapping[str, Stock]
    #: The devices that suffer if this provider cannot be written.
    devices: tuple[str, ...]

    def stamp(self, generation: int) -> str:
        """Any write to traits or inventory raises the generation, so a stamp proves both."""
        content = repr((sorted(self.traits), self.inventory)).encode()
        return f"{generation}:{hashlib.sha256(content).hexdigest()[:16]}"


def plan_devices(
    host: str, root: str, devices: Sequence[Directive], troubled: Container[str]
) -> list[Wanted]:
    """A provider for each device. `troubled` holds the UUIDs of further devices to withhold.

    Withheld ones come first, so that a card which moved is never offered at both addresses.
    """
    plan, on_fabric = [], matching.fabric_classes(devices)
    for device in sorted(devices, key=lambda device: not device.withheld):
        withheld = bool(device.withheld) or device.uuid in troubled
        traits = {names.MANAGED, *device.traits}
        inventory = _inventory([device], troubled) if device.total and not device.group_uuid else {}
        if inventory:
            traits |= matching.host_traits([device], on_fabric)
        if withheld and not any(stock.reserved == stock.total for stock in inventory.values()):
            traits.add(names.WITHHELD)
        name = names.provider_name(device.name, host)
        parent = device.group_uuid or root
        plan.append(Wanted(device.uuid, name, parent, frozenset(traits), inventory, (device.uuid,)))
    return plan


def plan_groups(
    host: str, root: str, devices: Sequence[Directive], troubled: Container[str]
) -> list[Wanted]:
    """A provider for each group, which offers no more than can be bound."""
    plan, on_fabric = [], matching.fabric_classes(devices)
    for uuid, members in units.by_provider(d for d in devices if d.group_uuid).items():
        first = units.present(members)[0]
        added = {names.MANAGED, *matching.host_traits(members, on_fabric)}
        plan.append(
            Wanted(
                uuid,
                names.provider_name(first.link.group if first.link else first.name, host),
                root,
                frozenset(filterfalse(names.is_mark, units.shared_traits(members))) | added,
                _inventory(members, troubled),
                tuple(member.uuid for member in members),
            )
        )
    return plan


def _inventory(members: Sequence[Directive], troubled: Container[str]) -> dict[str, Stock]:
    return {
        name: Stock(each.total, each.reserved, each.max_unit)
        for name, each in sorted(units.available(members, troubled).items())
    }


def rivals(devices: Sequence[Directive], tree: Iterable[Provider]) -> dict[str, str]:
    """The reason, for each device that clashes with another service or is held or dirty in part."""
    ours = {device.uuid for device in devices}
    owners = {
        "{}:{}:{}.{}".format(*match.groups()).lower(): provider.name
        for provider in tree
        if provider.parent and provider.uuid not in ours and not names.local_name(provider.name)
        for match in _ADDRESS_IN_NAME.finditer(provider.name)
    }
    # A Nova with mdevs of its own takes any allocation of VGPU for one, and fails the build.
    misread = {
        device.uuid: f"Nova offers vGPUs on this host, as {name}, and fails builds on other ones: "
        "give this card another class with its driver's `resource_classes`"
        for name in owners.values()
        if _NOVAS_MDEVS in name
        for device in devices
        if device.resource_class == "VGPU"
    }
    doubled = {
        device.uuid: f"the provider {owners[address]} offers it too: take the card out of Nova's "
        "or Cyborg's configuration, or exclude it here"
        for device in devices
        for address in (*device.aliases, device.address)
        if address in owners
    }
    return misread | _outside_their_pools(devices) | _given(devices) | _overlaps(devices) | doubled


def _outside_their_pools(devices: Sequence[Directive]) -> dict[str, str]:
    """Only a pool knows if such a card can go whole, and which cards can go with it."""
    return {
        device.uuid: "it has shapes or lies on a fabric, so it works only in its pool, and its "
        "attribute `rc` takes it out: delete that"
        for device in devices
        if device.link and not (device.group_uuid or device.bindings)
        if device.shapes or device.link.topology == linked.LISTED
    }


def _given(devices: Sequence[Directive]) -> dict[str, str]:
    """A function that went to a guest with its card has since become a device of its own."""
    cards = {f"pci:{at}": d.name for d in devices for b in d.bindings for at in b.companions}
    return {
        device.uuid: f"an instance has it, together with {cards[device.key]}"
        for device in devices
        if cards.get(device.key, device.name) != device.name
    }


def _overlaps(devices: Sequence[Directive]) -> dict[str, str]:
    """A bound or dirty function goes missing when SR-IOV is turned on or off, or Cyborg had bound
    one that a driver here counts to its card. The same silicon must not be offered in its place.
    """
    unclean = {names.DIRTY, names.NEW}
    taken = [d for d in devices if d.missing and (d.bindings or unclean.intersection(d.traits))]
    reasons = {}
    for other in taken:
        whole = {b.handle.address for b in other.bindings if b.handle.type == "PCI"}
        if unclean.intersection(other.traits):
            whole.add(other.address)
        reason = (
            f"an instance holds a part of it, as {other.name}"
            if other.bindings
            else f"it shares its card with {other.name}, which may be dirty: erase the card, and "
            "run `openstack accel device clear --data-erased` on that device"
        )
        for device in devices if whole else ():
            is_its_card = device.address in other.aliases
            if not device.missing and (is_its_card or not whole.isdisjoint(device.aliases)):
                reasons[device.uuid] = reason
    return reasons
