"""Which units a bind takes: first the devices, and then each unit's number and handle."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace

from accel_agent.units import nearby, shapes
from accel_agent.units.member import Member, Use, by_index, group_link, whole_devices_by_class
from accel_drivers import linked
from accel_drivers.model import Device, Handle


def choose(
    members: Sequence[Member], resource_class: str, count: int
) -> list[tuple[Member, Use]] | None:
    """The device and the place for each of `count` units that work together, or None.

    Linked chips come in the order of their indices.
    """
    use = Use(resource_class=resource_class)
    if not members[0].grouped:
        return [(members[0], use)] * count if members[0].free >= count else None
    alike = whole_devices_by_class(members).get(resource_class)
    # A moving card is the last resort, for a claim that was granted while the card was on offer.
    for with_moving in (False, True):
        usable = {m.key for m in members if not m.withheld and (with_moving or not m.moving)}
        if not alike:
            chosen = _choose_shapes(members, usable, resource_class, count)
        else:
            chosen = [(member, use) for member in _choose_set(alike, usable, count) or ()]
        if chosen:
            return chosen
    return None


def after_bind(members: Sequence[Member], chosen: Iterable[tuple[Member, Use]]) -> list[Member]:
    """The members as they would be if the chosen units were bound."""
    by_key = {member.key: member for member in members}
    for member, use in chosen:
        before = by_key[member.key]
        bound = (*before.bound, use.resource_class)
        by_key[member.key] = replace(before, uses=(*before.uses, use), bound=bound)
    return list(by_key.values())


def free_units(device: Device, taken: Mapping[int, str], foreign: Iterable[str]) -> Sequence[int]:
    """The numbers of a device's units that can all be bound at the same time.

    `taken` maps the number of each unit in use to its handle's address. `foreign` has the parent's
    address for each mdev that another tool made, which uses up one handle at that address.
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


def choose_handle(
    member: Member,
    use: Use,
    device: Device,
    taken: Container[int | None],
    free: Iterable[int],
    occupied: Container[str] = (),
    last_vf: int = -1,
) -> tuple[int, Handle] | None:
    """The number and the handle for a unit that `choose` has placed on a device, or None.

    `taken` has the numbers of the device's units in use, and `free` is its `free_units`. In a pool
    each shape has its own handles. Outside one, a card's shapes do not apply.

    Typed VFs take turns, from the one after `last_vf` and without those at `occupied` addresses.
    A killed guest can leave its VF wedged while sysfs looks sound, and must not fail every bind.
    """
    handles = device.handles
    for shape in device.shapes if member.grouped else ():
        if shape.resource_class == use.resource_class:
            handles = shape.handles
            free = (unit for unit in range(len(shape.handles)) if unit not in taken)
    found = next(((unit, handles[unit]) for unit in free), None)
    if not (found and found[1].is_typed_vf):
        return found
    in_turn = sorted(enumerate(handles), key=lambda pair: pair[0] <= last_vf)
    return next(
        ((n, vf) for n, vf in in_turn if n not in taken and vf.address not in occupied), None
    )


def _choose_set(
    members: Sequence[Member], usable: Container[str], count: int
) -> list[Member] | None:
    free = [member for member in members if member.key in usable and member.free]
    link = group_link(members, free)
    if not link:
        return free[:1] if count == 1 else None
    if link.topology == linked.NEARBY:
        return nearby.pick(members, {member.key for member in free}, count)
    indexed = by_index(free)
    indices = linked.pick(link.topology, link.size, set(indexed), count, link.sets)
    return [indexed[index] for index in indices or ()]


def _choose_shapes(
    members: Sequence[Member], usable: Container[str], resource_class: str, count: int
) -> list[tuple[Member, Use]]:
    cards = {m.key: m for m in members if m.shapes and m.key in usable}
    rooms = {key: shapes.room(card)[resource_class] for key, card in cards.items()}
    fitting = {key for key, room in rooms.items() if room}
    # If each unit takes an empty card, as a whole GPU does, pick the cards that are closest.
    if all(rooms[key] == 1 and not cards[key].uses for key in fitting):
        cards = {card.key: card for card in nearby.pick(members, fitting, count) or ()}
    chosen = []
    for _ in range(count):
        if not (found := shapes.best_fit(list(cards.values()), resource_class)):
            return []
        card, use = found
        cards[card.key] = replace(card, uses=(*card.uses, use))
        chosen.append(found)
    return chosen
