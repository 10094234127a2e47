"""How many instances of a profile fit a host, one after another, as Placement would grant them."""

import itertools
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from accel_agent.common.names import TURN
from accel_agent.units import profile_keys
from accel_agent.units.availability import Availability, available
from accel_agent.units.choice import after_bind, choose
from accel_agent.units.matching import Group
from accel_agent.units.member import Member
from accel_drivers import linked


@dataclass(eq=False)
class Supplier:
    """A provider that `count` fills with imaginary instances."""

    members: Sequence[Member]
    #: The numbers of the profile's groups that this provider can serve.
    suits: Collection[int]
    #: By resource class, the units that are claimed in Placement and not yet bound.
    claimed: Counter[str]
    #: How many units `count` had to place one by one, which is most of its cost.
    placed: int = 0

    def __post_init__(self) -> None:
        self.classes = available(self.members)

    def left(self, resource_class: str) -> int:
        return self.classes[resource_class].offered - self.claimed[resource_class]

    def grants(self, asked: Counter[str]) -> bool:
        return all(
            n <= min(self.left(name), self.classes[name].max_unit) for name, n in asked.items()
        )


def resources(group: Group) -> Counter[str]:
    """What Nova claims for the group, by resource class, including turns."""
    turns = int(group.get(profile_keys.TURNS, 0))
    return profile_keys.amounts(group) + Counter({TURN: turns})


def state(members: Sequence[Member], offered: Mapping[str, Availability] | None = None) -> Hashable:
    """A key that is equal for two providers only if the same instances fit on both.

    `offered` is `available(members)`, from a caller that has worked that out already.
    """
    offered = offered or available(members)
    if _units_are_interchangeable(members):
        return frozenset((name, each.offered, each.max_unit) for name, each in offered.items())
    places = tuple(
        (
            *(m.resource_class, len(m.bound), m.blocked_units, m.withheld, m.moving),
            tuple(replace(shape, handles=()) for shape in m.shapes),
            *(m.uses, m.link and (m.link.topology, m.link.index, m.link.sets)),
        )
        for m in members
    )
    return frozenset(offered.items()), places


def count(groups: Sequence[Group], suppliers: Sequence[Supplier]) -> int:
    """How many instances with these groups fit on one host's suppliers, which this fills up."""
    needs, wanted = _needs(groups, suppliers)
    if len(needs) == 1 and (known := _count_single_shapes(*needs[0])) is not None:
        return known
    booted = 0
    while claims := _assign(needs, wanted):
        if not all(_units_are_interchangeable(supplier.members) for supplier in claims):
            if not all(_bind(supplier, asked) for supplier, asked in claims.items()):
                break
            booted += 1
            continue
        # A device can have millions of units, so they are not counted one by one.
        rounds = min(s.left(name) // n for s, asked in claims.items() for name, n in asked.items())
        for supplier, asked in claims.items():
            supplier.claimed.update({name: n * rounds for name, n in asked.items()})
        booted += rounds
    return booted


def add_one(groups: Sequence[Group], suppliers: Sequence[Supplier]) -> bool:
    """Bind one imaginary instance with these groups on the suppliers. False if it does not fit."""
    claims = _assign(*_needs(groups, suppliers))
    return bool(claims) and all(_bind(supplier, asked) for supplier, asked in claims.items())


def _needs(
    groups: Sequence[Group], suppliers: Sequence[Supplier]
) -> tuple[list[tuple[Counter[str], list[Supplier]]], Counter[Supplier]]:
    """Each group's amounts and suppliers, and for each supplier how many groups could use it."""
    needs = [
        (resources(group), [supplier for supplier in suppliers if number in supplier.suits])
        for number, group in enumerate(groups)
    ]
    # Place first the groups that the fewest suppliers can serve. Each group goes to the supplier
    # that the fewest groups could use, which leaves the others for the remaining groups.
    needs.sort(key=lambda need: (len(need[1]), -need[0].total()))
    return needs, Counter(supplier for _, fitting in needs for supplier in fitting)


def _units_are_interchangeable(members: Sequence[Member]) -> bool:
    """Whether the number of instances that fit is the same, whichever free units a bind takes."""
    return not members[0].grouped or all(
        not m.shapes and m.link and m.link.topology == linked.NEARBY for m in members
    )


def _count_single_shapes(asked: Counter[str], suppliers: Sequence[Supplier]) -> int | None:
    """A shortcut for a profile of one vGPU, or None where the shortcut does not apply.

    Such instances fill all the room for their shape, so they can be counted without being placed.
    """
    if asked.total() != 2 or asked[TURN] != 1:
        return None
    [name] = asked.keys() - {TURN}
    shapes = (s for supplier in suppliers for m in supplier.members for s in m.shapes)
    overlap = any(
        later - start < shape.size
        for shape in shapes
        if shape.resource_class == name
        for start, later in itertools.pairwise(sorted(shape.starts))
    )
    if overlap or any(
        supplier.claimed or name in _whole_classes(supplier) for supplier in suppliers
    ):
        return None
    return sum(supplier.classes[name].offered for supplier in suppliers)


def _assign(
    needs: Sequence[tuple[Counter[str], Sequence[Supplier]]], wanted: Mapping[Supplier, int]
) -> dict[Supplier, Counter[str]]:
    """What one more instance would claim from each supplier. Empty if it does not fit."""
    claims: dict[Supplier, Counter[str]] = {}
    for asked, fitting in needs:
        preferred = sorted(fitting, key=wanted.__getitem__)
        able = (s for s in preferred if s.grants(claims[s] + asked if s in claims else asked))
        if not (supplier := next(able, None)):
            return {}
        claims[supplier] = claims.get(supplier, Counter()) + asked
    return claims


def _bind(supplier: Supplier, asked: Counter[str]) -> bool:
    for name in asked.keys() - {TURN}:
        if not (chosen := choose(supplier.members, name, asked[name])):
            return False
        supplier.members = after_bind(supplier.members, chosen)
        supplier.placed += len(chosen)
    supplier.classes = available(supplier.members)
    return True


def _whole_classes(supplier: Supplier) -> set[str]:
    return {member.resource_class for member in supplier.members if not member.shapes}
