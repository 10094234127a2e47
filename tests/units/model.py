"""Pools as plain members, for the pure code that says what is free."""

from dataclasses import replace

from accel_agent import units
from accel_agent.common.names import TURN
from accel_drivers import Link, Shape, linked

WHOLE = Shape("CUSTOM_GPU_WHOLE", 1, "whole")
EXCLUSIVE = (WHOLE, Shape("CUSTOM_HALF", 2, "half"), Shape("CUSTOM_QUARTER", 4, "quarter"))
#: The slices of an A100 or H100.
MIG = (
    Shape("CUSTOM_1G", 7, "mig", size=1, starts=tuple(range(7))),
    Shape("CUSTOM_2G", 3, "mig", size=2, starts=(0, 2, 4)),
    Shape("CUSTOM_3G", 2, "mig", size=4, starts=(0, 4)),
    Shape("CUSTOM_4G", 1, "mig", size=4, starts=(0,)),
)
#: Those of an A30.
SMALL_MIG = (
    Shape("CUSTOM_1G", 4, "mig", size=1, starts=(0, 1, 2, 3)),
    Shape("CUSTOM_2G", 2, "mig", size=2, starts=(0, 2)),
    Shape("CUSTOM_4G", 1, "mig", size=4, starts=(0,)),
)
#: The partitions of an HGX H100, by index.
PARTITIONS = (
    *(tuple(range(8)), (0, 1, 2, 3), (4, 5, 6, 7), (0, 2), (1, 3), (4, 6), (5, 7)),
    *((index,) for index in range(8)),
)


def card(address, *, shapes=(), peers=None, sets=(), index=None, **fields):
    topology = linked.LISTED if sets else linked.NEARBY
    usual = {
        "key": f"pci:{address}",
        "resource_class": "CUSTOM_GPU_WHOLE" if shapes else "PGPU",
        "grouped": True,
        "link": Link("gpu_group_10de_20b0", topology, 8, index, sets, peers),
        "shapes": shapes,
    }
    return units.Member(**usual | fields)


def fabric(sets=PARTITIONS):
    return tuple(card(f"gpu{n}", sets=sets, index=n) for n in range(max(map(len, sets))))


def chain(indices):
    """Linked chips with these indices, of which None is an unknown one."""
    links = (Link("chips", linked.CHAIN, len(indices), index) for index in indices)
    return tuple(card(f"chip{n}", link=link) for n, link in enumerate(links))


def changed(members, changes):
    """`changes` has new values of fields, by the position of a member."""
    return [replace(member, **changes.get(n, {})) for n, member in enumerate(members)]


def shaped(*menus):
    return tuple(card(f"gpu{n}", shapes=menu) for n, menu in enumerate(menus))


def grants(cards, waiting, resource_class, count, *, with_turns=True):
    """Whether Placement would grant a claim, while the claims `waiting` are not yet bound."""
    offers = units.available(cards)
    claims = [*waiting, (resource_class, count)]
    asked = {resource_class: sum(n for name, n in claims if name == resource_class)}
    if with_turns and TURN in offers:
        asked[TURN] = sum(n for _, n in claims)
    return all(name in offers and n <= offers[name].offered for name, n in asked.items())


def bind(cards, resource_class, count):
    """The cards afterwards, and what was taken; or None."""
    if not (chosen := units.choose(cards, resource_class, count)):
        return None
    after = (
        replace(each, uses=tuple(sorted(each.uses, key=repr)))
        for each in units.after_bind(cards, chosen)
    )
    return tuple(after), [(member.address, use) for member, use in chosen]


def release(cards, address, use):
    def without(each):
        uses, bound = list(each.uses), list(each.bound)
        uses.remove(use)
        bound.remove(use.resource_class)
        return replace(each, uses=tuple(uses), bound=tuple(bound))

    return tuple(without(each) if each.address == address else each for each in cards)
