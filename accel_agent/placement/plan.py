"""What Placement should hold for a host. Nothing here does I/O."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, filterfalse

from accel_agent import units
from accel_agent.common import names
from accel_agent.placement.client import Provider, Stock
from accel_agent.rpc.messages import Directive
from accel_agent.units import Member, Use, matching, nodes
from accel_drivers import linked

#: A PCI address in the name of another service's provider. Nova and Cyborg name a device
#: `<node>_0000:3B:00.0`, and Nova names a card with vGPUs `<node>_pci_0000_3b_00_0`.
_ADDRESS_IN_NAME = re.compile(
    r"_([0-9a-f]{4,})[:_]([0-9a-f]{2})[:_]([0-9a-f]{2})[._]([0-7])(?![0-9a-f])", re.IGNORECASE
)
_NOVAS_MDEVS = "_pci_"


@dataclass(frozen=True)
class Wanted:
    """One provider as it should be."""

    uuid: str
    name: str
    parent: str
    traits: frozenset[str]
    inventory: Mapping[str, Stock]
    #: The UUIDs of the devices to withhold if this provider cannot be written.
    devices: tuple[str, ...]

    def stamp(self, generation: int) -> str:
        """The generation and a hash of the content, to remember once the provider is right.

        Any write to traits or inventory raises the generation. So while the stamp stays the same,
        the provider need not be read.
        """
        content = repr((sorted(self.traits), self.inventory)).encode()
        return f"{generation}:{hashlib.sha256(content).hexdigest()[:16]}"

    def inventory_over(self, found: Mapping[str, Stock]) -> dict[str, Stock]:
        """The inventory to write in place of `found`.

        A NUMA node's class is never dropped, since Placement would refuse the whole write while an
        allocation has that class. Our filter claims such classes only on a pool with the trait
        BY_NODE, so only there must one that is no longer wanted be reserved.
        """
        kept = {name: stock for name, stock in found.items() if names.parse_node_class(name)}
        if names.BY_NODE in self.traits:
            kept = {name: replace(stock, reserved=stock.total) for name, stock in kept.items()}
        return {**kept, **self.inventory}


def as_member(device: Directive, troubled: Container[str] = ()) -> Member:
    """What `units` needs to know of a device. It counts as withheld if `troubled` has its UUID."""
    bound = [each for each in device.bindings if not each.unallocated]
    return Member(
        resource_class=device.resource_class,
        total=device.total,
        traits=device.traits,
        bound=tuple(each.resource_class for each in bound),
        blocked_units=device.foreign_units,
        withheld=bool(device.withheld) or device.uuid in troubled,
        moving=device.moving,
        grouped=bool(device.group_uuid),
        key=device.key,
        missing=device.missing,
        link=device.link,
        path=device.path,
        numa_node=device.numa_node,
        shapes=device.shapes,
        uses=tuple(Use(resource_class=u.resource_class, start=u.start) for u in device.uses),
        stale_turns=device.stale_turns,
        node_claims=tuple((b.node, b.resource_class) for b in bound if b.node is not None),
    )


def by_provider(devices: Iterable[Directive]) -> dict[str, list[Directive]]:
    """The devices, by the UUID of the provider with their inventory: their group's or their own."""
    found = defaultdict(list)
    for device in devices:
        found[device.group_uuid or device.uuid].append(device)
    return found


def name_of(devices: Sequence[Directive]) -> str:
    """The name of the group that one provider's devices form, or of the single device."""
    first = next((device for device in devices if not device.missing), devices[0])
    return first.link.group if first.link and first.group_uuid else first.name


def plan_devices(
    host: str, root: str, devices: Sequence[Directive], troubled: Container[str]
) -> list[Wanted]:
    """A provider for each device. `troubled` has the UUIDs of further devices to withhold.

    Withheld devices come first, so that a card which has moved to another slot is never offered
    at both addresses.
    """
    members = {device.uuid: as_member(device, troubled) for device in devices}
    plan, on_fabric = [], matching.fabric_classes(members.values())
    for device in sorted(devices, key=lambda device: not device.withheld):
        member = members[device.uuid]
        traits = {names.MANAGED, *device.traits, *_node_trait([member])}
        inventory = _inventory([member]) if device.total and not device.group_uuid else {}
        if inventory:
            traits |= matching.host_traits([member], on_fabric)
        if member.withheld and not any(each.reserved == each.total for each in inventory.values()):
            traits.add(names.WITHHELD)
        name = names.provider_name(device.name, host)
        parent = device.group_uuid or root
        plan.append(Wanted(device.uuid, name, parent, frozenset(traits), inventory, (device.uuid,)))
    return plan


def plan_groups(
    host: str,
    root: str,
    devices: Sequence[Directive],
    troubled: Container[str],
    by_node: bool = False,
) -> list[Wanted]:
    """A provider for each group, which offers no more than can be bound.

    With `by_node`, a pool that spans NUMA nodes also offers each node's share.
    """
    groups = by_provider(device for device in devices if device.group_uuid)
    members = {uuid: [as_member(each, troubled) for each in own] for uuid, own in groups.items()}
    plan, on_fabric = [], matching.fabric_classes(chain(*members.values()))
    for uuid, own in groups.items():
        added = {names.MANAGED, *matching.host_traits(members[uuid], on_fabric)}
        added |= _node_trait(members[uuid]) | (nodes.traits(members[uuid]) if by_node else set())
        plan.append(
            Wanted(
                uuid,
                names.provider_name(name_of(own), host),
                root,
                frozenset(filterfalse(names.is_mark, units.shared_traits(members[uuid]))) | added,
                _inventory(members[uuid], by_node),
                tuple(device.uuid for device in own),
            )
        )
    return plan


def _node_trait(members: Sequence[Member]) -> set[str]:
    """The trait of the NUMA node on which all these devices lie, if there is such a node."""
    node, *others = {member.numa_node for member in units.present(members)}
    return set() if node is None or others else {f"{names.NUMA}{node}"}


def _inventory(members: Sequence[Member], by_node: bool = False) -> dict[str, Stock]:
    counts = units.available(members) | (nodes.available_by_node(members) if by_node else {})
    return {
        name: Stock(each.total, each.reserved, each.max_unit)
        for name, each in sorted(counts.items())
    }


def rivals(devices: Sequence[Directive], tree: Iterable[Provider]) -> dict[str, str]:
    """By UUID, why each device that conflicts with something else must be withheld.

    The conflict is with a provider of Nova's or Cyborg's, with the device's own pool, or with
    another device that is a part of the same card.
    """
    ours = {device.uuid for device in devices}
    owners = {
        "{}:{}:{}.{}".format(*match.groups()).lower(): provider.name
        for provider in tree
        if provider.parent and provider.uuid not in ours and not names.local_name(provider.name)
        for match in _ADDRESS_IN_NAME.finditer(provider.name)
    }
    # If Nova offers vGPUs itself, it assumes that every allocation of VGPU is on one of its own
    # providers, and fails the build when the provider is ours.
    misread = {
        device.uuid: f"Nova offers vGPUs on this host, as {name}, and then fails builds that get a "
        "VGPU from any other provider: give this card another resource class with its driver's "
        "`resource_classes`"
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
    return (
        misread
        | _outside_their_pools(devices)
        | _given_as_companions(devices)
        | _overlaps(devices)
        | doubled
    )


def _outside_their_pools(devices: Sequence[Directive]) -> dict[str, str]:
    """The cards with shapes or on a fabric that an operator has taken out of their pools.

    Only the pool can tell whether such a card may be given out whole, and with which other cards.
    """
    return {
        device.uuid: "it has vGPU sizes on demand or is behind NVSwitches, so it works only in its "
        "pool, but its attribute `rc` takes it out of the pool: delete that attribute"
        for device in devices
        if device.link and not (device.group_uuid or device.bindings)
        if device.shapes or device.link.topology == linked.LISTED
    }


def _given_as_companions(devices: Sequence[Directive]) -> dict[str, str]:
    """The devices that a guest already has as a companion of its card.

    For example, a GPU's USB controller went to the guest with the GPU, and has since been
    configured as a device of its own.
    """
    cards = {f"pci:{at}": d.name for d in devices for b in d.bindings for at in b.companions}
    return {
        device.uuid: f"an instance got this device as a part of {cards[device.key]}"
        for device in devices
        if cards.get(device.key, device.name) != device.name
    }


def _overlaps(devices: Sequence[Directive]) -> dict[str, str]:
    """The devices that share a card with a missing device that is bound or may be dirty.

    For example, turning SR-IOV off makes a bound VF go missing, and its PF appear as a new device.
    Or Cyborg had bound a function that our driver counts as a part of its card. Offering the new
    device would give out the same silicon twice, or with a tenant's data on it.
    """
    unclean = {names.DIRTY, names.NEW}
    taken = [d for d in devices if d.missing and (d.bindings or unclean.intersection(d.traits))]
    reasons = {}
    for other in taken:
        whole = {b.handle.address for b in other.bindings if b.handle.type == "PCI"}
        if unclean.intersection(other.traits):
            whole.add(other.address)
        reason = (
            f"an instance holds {other.name}, which is a part of the same card"
            if other.bindings
            else f"it shares its card with {other.name}, which may be dirty: erase the card, and "
            "run `openstack accel device clear --data-erased` on that device"
        )
        for device in devices if whole else ():
            is_its_card = device.address in other.aliases
            if not device.missing and (is_its_card or not whole.isdisjoint(device.aliases)):
                reasons[device.uuid] = reason
    return reasons
