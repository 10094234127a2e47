"""What is free. The plan, the binder and the capacity route all ask here. Nothing does I/O."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from accel_agent.common.names import TURN, is_mark, on_some_cards
from accel_agent.rpc.messages import Binding, Directive, Use
from accel_agent.units import nearby, shapes
from accel_drivers import linked
from accel_drivers.model import Device, Handle, Link


@dataclass(frozen=True)
class HandleType:
    #: Nova gives the guest whatever is at the handle's address, at each start.
    by_nova: bool
    #: False where each tenant gets a new instance, and cleaning the card would hit the others.
    cleaned: bool


#: The types that Nova or the agent attaches. Any other is its driver's to attach.
HANDLE_TYPES = {
    "PCI": HandleType(by_nova=True, cleaned=True),
    "MDEV": HandleType(by_nova=True, cleaned=False),
    "USB": HandleType(by_nova=False, cleaned=True),
    # For fake drivers, whose guests get nothing.
    "TEST_PCI": HandleType(by_nova=False, cleaned=True),
}
_DRIVERS_OWN = HandleType(by_nova=False, cleaned=True)


def handle_type(name: str | None) -> HandleType:
    return HANDLE_TYPES.get(name or "", _DRIVERS_OWN)


@dataclass(frozen=True)
class Availability:
    """Of one resource class on one provider: a device, or a group of linked ones."""

    total: int
    #: Bound, and covered by an allocation.
    bound: int
    free: int
    #: How many of the free units may be promised now, in one claim or in several.
    offered: int
    max_unit: int

    @property
    def reserved(self) -> int:
        """Never a bound unit: Placement 13 would refuse to rewrite its allocation to evacuate."""
        return max(self.total - self.bound - self.offered, 0)


def by_provider(devices: Iterable[Directive]) -> dict[str, list[Directive]]:
    """The members of each provider that has inventory."""
    members = defaultdict(list)
    for device in devices:
        members[device.group_uuid or device.uuid].append(device)
    return members


def present(members: Sequence[Directive]) -> Sequence[Directive]:
    """Those that speak for their provider. A missing member's record may be out of date."""
    return [member for member in members if not member.missing] or members


def shared_traits(members: Sequence[Directive]) -> frozenset[str]:
    """Those that all members have, and a stand-in for each that only some of them have."""
    each = [frozenset(member.traits) for member in present(members)]
    shared = frozenset.intersection(*each)
    partial = frozenset.union(*each) - shared
    return shared.union(on_some_cards(trait) for trait in partial if not is_mark(trait))


def available(
    members: Sequence[Directive], troubled: Container[str] = ()
) -> dict[str, Availability]:
    """By resource class. `troubled` has the UUIDs of members to withhold, whatever they say."""
    first = members[0]
    usable = {m.uuid for m in members if not (m.withheld or m.moving or m.uuid in troubled)}
    if not first.group_uuid:
        free = _free(first) if usable else 0
        return {
            first.resource_class: Availability(first.total, _bound(first), free, free, first.total)
        }
    found = {name: _of_sets(alike, usable) for name, alike in _by_class(members).items()}
    if shaped := [member for member in members if member.shapes]:
        found |= _of_shapes(shaped, usable, sum(member.stale_turns for member in members))
    return found


def sets_that_fit(members: Sequence[Directive], resource_class: str) -> dict[int, int]:
    """For each usual size of a group's sets, how many of it fit now."""
    alike = _by_class(members).get(resource_class, []) if members[0].group_uuid else []
    free = [m for m in alike if _free(m) and not (m.moving or m.problem)]
    if not alike or not (link := _wiring(alike, free)):
        return {}
    sizes = {len(each) for each in link.sets} or {2**n for n in range(len(alike).bit_length())}
    if link.topology == linked.NEARBY:
        return {size: len(free) // size for size in sorted(sizes)}
    indices = set(_by_index(free))
    return {
        size: linked.count_free(link.topology, link.size, indices, size, link.sets)
        for size in sorted(sizes)
        if linked.valid_sets(link.topology, link.size, size, link.sets)
    }


def choose(
    members: Sequence[Directive], resource_class: str, count: int
) -> list[tuple[Directive, Use]] | None:
    """The device and the place for each of `count` units that work together, in index order."""
    use = Use(resource_class=resource_class)
    if not members[0].group_uuid:
        return [(members[0], use)] * count if _free(members[0]) >= count else None
    alike = _by_class(members).get(resource_class)
    # A card that is moving serves only the claims that were granted while it was on offer.
    for with_moving in (False, True):
        usable = {m.uuid for m in members if not m.withheld and (with_moving or not m.moving)}
        if not alike:
            chosen = _choose_shapes(members, usable, resource_class, count)
        else:
            chosen = [(member, use) for member in _choose_set(alike, usable, count) or ()]
        if chosen:
            return chosen
    return None


def after_bind(
    members: Sequence[Directive], chosen: Iterable[tuple[Directive, Use]]
) -> list[Directive]:
    """The members as they would be with those units bound, for looking ahead."""
    by_uuid = {member.uuid: member for member in members}
    for member, use in chosen:
        before = by_uuid[member.uuid]
        bindings = (*before.bindings, anonymous_binding(use.resource_class))
        by_uuid[member.uuid] = replace(before, uses=(*before.uses, use), bindings=bindings)
    return list(by_uuid.values())


def anonymous_binding(resource_class: str) -> Binding:
    nowhere = Handle("", "")
    return Binding(instance_uuid="", handle=nowhere, handle_uuid="", resource_class=resource_class)


def free_units(device: Device, taken: Mapping[int, str], foreign: Iterable[str]) -> Sequence[int]:
    """The numbers of the units that can be bound together.

    `taken` has the address of each unit in use, and `foreign` the parent of each mdev that
    another tool made.
    """
    occupied = [*taken.values(), *foreign]
    if not (occupied and device.handles):
        return range(max(device.total - len(occupied), 0))
    room = Counter(handle.address for handle in device.handles) - Counter(occupied)
    free = []
    for unit, handle in enumerate(device.handles):
        if unit not in taken and room[handle.address]:
            room[handle.address] -= 1
            free.append(unit)
    return free[: max(device.total - len(occupied), 0)]


def _by_class(members: Sequence[Directive]) -> dict[str, list[Directive]]:
    """The members without shapes. Only a pool has several classes, while cards are moving."""
    usual = present(members)[0].resource_class
    found = defaultdict(list)
    for member in members:
        pooled = member.link and member.link.topology in linked.POOLS
        if not member.shapes:
            found[member.resource_class if pooled else usual].append(member)
    return dict(found)


def _of_sets(members: Sequence[Directive], usable: Container[str]) -> Availability:
    total, bound = len(members), sum(map(_bound, members))
    free = [member for member in members if member.uuid in usable and _free(member)]
    link = _wiring(members, free)
    offered = len(free)
    if link and link.topology != linked.NEARBY:
        offered = linked.largest_free(link.topology, link.size, set(_by_index(free)), link.sets)
    return Availability(total, bound, len(free), offered, total if link else 1)


def _choose_set(
    members: Sequence[Directive], usable: Container[str], count: int
) -> list[Directive] | None:
    free = [member for member in members if member.uuid in usable and _free(member)]
    link = _wiring(members, free)
    if not link:
        return free[:1] if count == 1 else None
    if link.topology == linked.NEARBY:
        return nearby.pick(members, {member.uuid for member in free}, count)
    by_index = _by_index(free)
    indices = linked.pick(link.topology, link.size, set(by_index), count, link.sets)
    return [by_index[index] for index in indices or ()]


def _of_shapes(
    cards: Sequence[Directive], usable: Container[str], stale_turns: int
) -> dict[str, Availability]:
    totals = [Counter({s.resource_class: s.total for s in card.shapes}) for card in cards]
    rooms = [shapes.room(card) for card in cards if card.uuid in usable]
    total, room = sum(totals, Counter[str]()), sum(rooms, Counter[str]())
    bound = Counter(b.resource_class for c in cards for b in c.bindings if not b.unallocated)
    # As many as any mix can come to, which is more than of one shape where shapes share a card.
    total[TURN], bound[TURN] = total.total(), bound.total()
    turns = shapes.turns(rooms)
    # A failed build keeps its turn in Placement until it is deleted, and will never bind.
    room[TURN] = (room.total() if turns is None else turns) + stale_turns
    return {
        name: Availability(amount, bound[name], room[name], room[name], amount)
        for name, amount in (total | bound).items()
    }


def _choose_shapes(
    members: Sequence[Directive], usable: Container[str], resource_class: str, count: int
) -> list[tuple[Directive, Use]]:
    cards = {m.uuid: m for m in members if m.shapes and m.uuid in usable}
    rooms = {uuid: shapes.room(card)[resource_class] for uuid, card in cards.items()}
    fitting = {uuid for uuid, room in rooms.items() if room}
    # Where each unit takes an empty card, as a whole GPU does, the cards should lie together.
    if all(rooms[uuid] == 1 and not cards[uuid].uses for uuid in fitting):
        cards = {card.uuid: card for card in nearby.pick(members, fitting, count) or ()}
    chosen = []
    for _ in range(count):
        if not (found := shapes.best_fit(list(cards.values()), resource_class)):
            return []
        card, use = found
        cards[card.uuid] = replace(card, uses=(*card.uses, use))
        chosen.append(found)
    return chosen


def _bound(device: Directive) -> int:
    return sum(not binding.unallocated for binding in device.bindings)


def _free(device: Directive) -> int:
    return 0 if device.withheld else max(device.total - _bound(device) - device.foreign_units, 0)


def _wiring(members: Sequence[Directive], free: Sequence[Directive]) -> Link | None:
    """The group's, unless it goes by indices and that of one of its members is unknown."""
    # The free ones speak first, since a card that is moving has its pool's former wiring.
    links = [member.link for member in (*free, *present(members)) if member.link]
    if links[0].topology in linked.POOLS or all(link.index is not None for link in links):
        return links[0]
    return None


def _by_index(members: Iterable[Directive]) -> dict[int, Directive]:
    return {m.link.index: m for m in members if m.link and m.link.index is not None}
