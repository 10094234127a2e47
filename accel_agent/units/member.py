"""The facts about a device that decide what its provider can offer.

A provider's members are the devices of one group, or a single device that is in no group.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from accel_agent.common.names import is_mark, on_some_cards
from accel_drivers import linked
from accel_drivers.model import Link, Shape


@dataclass(frozen=True, kw_only=True)
class Use:
    """The place that a unit takes on its card, from its bind until it is clean."""

    resource_class: str
    #: The first slice that the unit covers, where shapes share a card as they do with MIG.
    start: int | None = None


@dataclass(frozen=True, kw_only=True)
class Member:
    resource_class: str
    total: int = 1
    traits: tuple[str, ...] = ()
    #: The resource class of each unit that is bound and has an allocation in Placement.
    bound: tuple[str, ...] = ()
    #: How many units are neither in `bound` nor free, such as those that wait to be cleaned.
    blocked_units: int = 0
    #: Whether a hold keeps the device from being offered and from taking new binds.
    withheld: bool = False
    #: The device is joining or leaving a pool. It is not offered, but granted claims still bind.
    moving: bool = False

    #: Whether the device is in a group. The remaining fields matter only if it is.
    grouped: bool = False
    #: The device's key, such as `pci:0000:3b:00.0`, which tells it from the other members.
    key: str = ""
    missing: bool = False
    link: Link | None = None
    path: str | None = None
    numa_node: int | None = None
    shapes: tuple[Shape, ...] = ()
    #: On a card with shapes, the places that are taken, whether by bound or by released units.
    uses: tuple[Use, ...] = ()
    #: How many of the pool's turns are allocated to failed builds. One card has the whole count.
    stale_turns: int = 0
    #: The node and the class of each unit in `bound` that was claimed on a NUMA node.
    node_claims: tuple[tuple[int, str], ...] = ()

    @property
    def address(self) -> str:
        return self.key.partition(":")[2]

    @property
    def free(self) -> int:
        """How many units can be bound. For a card with shapes, ask `shapes.room` instead."""
        return 0 if self.withheld else max(self.total - len(self.bound) - self.blocked_units, 0)

    @property
    def on_offer(self) -> bool:
        return not (self.withheld or self.moving)


def present(members: Sequence[Member]) -> Sequence[Member]:
    """The members that are not missing, or all of them if every one is.

    A missing member's record may be out of date, so it should not describe the provider.
    """
    return [member for member in members if not member.missing] or members


def shared_traits(members: Sequence[Member]) -> frozenset[str]:
    """The traits that all members have, and `CUSTOM_ACCEL_SOME_<trait>` for each that only some do.

    A trait that records one device's state, such as `CUSTOM_ACCEL_DIRTY`, gets no `SOME_` trait.
    """
    each = [frozenset(member.traits) for member in present(members)]
    shared = frozenset.intersection(*each)
    partial = frozenset.union(*each) - shared
    return shared.union(on_some_cards(trait) for trait in partial if not is_mark(trait))


def whole_devices_by_class(members: Sequence[Member]) -> dict[str, list[Member]]:
    """A group's members that have no shapes, by the resource class under which they count.

    A pool can have several classes while its cards move from one to another. In any other group,
    all members count under the class of the first that is present.
    """
    usual = present(members)[0].resource_class
    found = defaultdict(list)
    for member in members:
        pooled = member.link and member.link.topology in linked.POOLS
        if not member.shapes:
            found[member.resource_class if pooled else usual].append(member)
    return dict(found)


def group_link(members: Sequence[Member], free: Sequence[Member]) -> Link | None:
    """The link that says which sets of the members work together.

    Returns None if the sets go by index, as on a chain of chips, and a member's index is unknown.
    """
    # Prefer a free member's link, because a moving card still has its pool's former link.
    links = [member.link for member in (*free, *present(members)) if member.link]
    if links[0].topology in linked.POOLS or all(link.index is not None for link in links):
        return links[0]
    return None


def by_index(members: Iterable[Member]) -> dict[int, Member]:
    return {m.link.index: m for m in members if m.link and m.link.index is not None}
