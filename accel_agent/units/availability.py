"""How many units a provider has, and how many of them are bound, free, offered and reserved."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from accel_agent.common.names import TURN
from accel_agent.units import shapes
from accel_agent.units.member import Member, by_index, group_link, whole_devices_by_class
from accel_drivers import linked


@dataclass(frozen=True)
class Availability:
    """The counts of one resource class on one provider."""

    total: int
    #: The units that are bound and have an allocation in Placement.
    bound: int
    free: int
    #: How many units Placement may grant now, in one claim or in several. Of linked chips, that
    #: is only the largest free set that works together.
    offered: int
    #: The most units that one claim may ask for.
    max_unit: int

    @property
    def reserved(self) -> int:
        return reserved(self.total, self.bound, self.offered)


def reserved(total: int, bound: int, offered: int) -> int:
    """The value of `reserved` at which Placement grants `offered` more units, and no others.

    A bound unit is never reserved: Placement 13 would refuse to rewrite its allocation, which Nova
    does to evacuate the instance.
    """
    return max(total - bound - offered, 0)


def count_bound(classes: Collection[str | None]) -> Counter[str]:
    """Count bound units by resource class, given the class of each. Each also counts as a turn."""
    return Counter(filter(None, classes)) + Counter({TURN: len(classes)})


def available(members: Sequence[Member]) -> dict[str, Availability]:
    """The counts of one provider, by resource class."""
    first = members[0]
    if not first.grouped:
        free = first.free if first.on_offer else 0
        return {
            first.resource_class: Availability(
                first.total, len(first.bound), free, free, first.total
            )
        }
    found = {name: _of_whole(alike) for name, alike in whole_devices_by_class(members).items()}
    if shaped := [member for member in members if member.shapes]:
        found |= _of_shapes(shaped, sum(member.stale_turns for member in members))
    return found


def sets_that_fit(members: Sequence[Member], resource_class: str) -> dict[int, int]:
    """How many sets of each size a group could bind now, such as `{1: 3, 2: 1, 4: 0}`.

    The sizes are those of a fabric's partitions, or else the powers of two that the group allows.
    """
    alike = whole_devices_by_class(members).get(resource_class, []) if members[0].grouped else []
    free = [member for member in alike if member.on_offer and member.free]
    if not alike or not (link := group_link(alike, free)):
        return {}
    sizes = {len(each) for each in link.sets} or {2**n for n in range(len(alike).bit_length())}
    if link.topology == linked.NEARBY:
        return {size: len(free) // size for size in sorted(sizes)}
    indices = set(by_index(free))
    return {
        size: linked.count_free(link.topology, link.size, indices, size, link.sets)
        for size in sorted(sizes)
        if linked.valid_sets(link.topology, link.size, size, link.sets)
    }


def _of_whole(members: Sequence[Member]) -> Availability:
    """The counts of a group's members that are one unit each."""
    total, bound = len(members), sum(len(member.bound) for member in members)
    free = [member for member in members if member.on_offer and member.free]
    link = group_link(members, free)
    offered = len(free)
    if link and link.topology != linked.NEARBY:
        offered = linked.largest_free(link.topology, link.size, set(by_index(free)), link.sets)
    return Availability(total, bound, len(free), offered, total if link else 1)


def _of_shapes(cards: Sequence[Member], stale_turns: int) -> dict[str, Availability]:
    totals = [Counter({s.resource_class: s.total for s in card.shapes}) for card in cards]
    rooms = [shapes.room(card) for card in cards if card.on_offer]
    total, room = sum(totals, Counter[str]()), sum(rooms, Counter[str]())
    bound = count_bound([name for card in cards for name in card.bound])
    # The total of turns is the sum of all shapes' totals, which no mix of shapes can exceed.
    total[TURN] = total.total()
    turns = shapes.turns(rooms)
    # A failed build keeps its turn in Placement until it is deleted, and will never bind. Offer
    # one more turn for each, so that it does not block the pool.
    room[TURN] = (room.total() if turns is None else turns) + stale_turns
    return {
        name: Availability(amount, bound[name], room[name], room[name], amount)
        for name, amount in (total | bound).items()
    }
