"""A pool that is offered by NUMA node."""

import itertools
from collections import Counter
from dataclasses import replace

import pytest

from accel_agent import units
from accel_agent.common.names import BY_NODE, TURN, node_class
from accel_agent.units import nodes
from tests.units.model import EXCLUSIVE, card, chain, changed, fabric, shaped


def on_nodes(members, *numbers):
    return [replace(each, numa_node=n) for each, n in zip(members, numbers, strict=True)]


PLAIN = on_nodes([card(f"gpu{n}") for n in range(4)], 0, 0, 1, 1)
FABRIC = on_nodes(fabric(), 0, 0, 0, 0, 1, 1, 1, 1)
SIZES = on_nodes(shaped(EXCLUSIVE, EXCLUSIVE, EXCLUSIVE), 0, 0, 1)
CLAIMED = {"bound": ("PGPU",), "node_claims": ((0, "PGPU"),)}


@pytest.mark.parametrize(
    ("members", "traits"),
    [
        (PLAIN, {BY_NODE}),
        (SIZES, {BY_NODE}),
        (FABRIC, {BY_NODE, f"{BY_NODE}_8_ON_0_1"}),
        (
            on_nodes(fabric(), 0, 1, 0, 1, 2, 3, 2, 3),
            {BY_NODE, *(f"{BY_NODE}_{s}" for s in ("4_ON_0_1", "4_ON_2_3", "8_ON_0_1_2_3"))},
        ),
        # The partition (0, 1, 2, 3) has half of each node.
        (on_nodes(fabric(), 0, 0, 1, 1, 0, 0, 1, 1), set()),
        (on_nodes(PLAIN, 1, 1, 1, 1), set()),
        (on_nodes(PLAIN, 0, 0, 1, None), set()),
        (changed(on_nodes(PLAIN, 0, 0, 1, None), {3: {"missing": True}}), {BY_NODE}),
        (on_nodes(chain(range(4)), 0, 0, 1, 1), set()),
    ],
)
def test_which_providers_can_be_offered_by_node(members, traits):
    assert nodes.traits(members) == traits
    assert bool(nodes.available_by_node(members)) == bool(traits)


@pytest.mark.parametrize(
    ("members", "stock"),
    [
        (PLAIN, {0: (2, 0), 1: (2, 0)}),
        (changed(PLAIN, {0: CLAIMED}), {0: (2, 0), 1: (2, 0)}),
        # This card's allocation lacks the node's class, so only `reserved` keeps it from others.
        (changed(PLAIN, {0: {"bound": ("PGPU",)}}), {0: (2, 1), 1: (2, 0)}),
        (changed(PLAIN, {3: {"withheld": True}}), {0: (2, 0), 1: (2, 1)}),
        (changed(FABRIC, {0: CLAIMED}), {0: (4, 1), 1: (4, 0)}),
    ],
)
def test_each_nodes_total_and_reserved(members, stock):
    found = nodes.available_by_node(members)
    assert {name: (each.total, each.reserved) for name, each in found.items()} == {
        node_class(node, "PGPU"): counts for node, counts in stock.items()
    }


def test_each_node_has_turns_of_its_own():
    found = nodes.available_by_node(SIZES)
    assert [found[node_class(node, TURN)].offered for node in (0, 1)] == [2, 1]


def test_an_allocation_names_its_nodes():
    resources = {"PGPU": 3, node_class(0, "PGPU"): 1, node_class(12, "PGPU"): 2}
    assert nodes.claimed({**resources, node_class(1, TURN): 3}, "PGPU") == {0: 1, 12: 2}


@pytest.mark.parametrize(
    ("members", "amounts", "cards"),
    [
        (PLAIN, {1: 1}, [2]),
        (PLAIN, {0: 1, 1: 2}, [0, 2, 3]),
        (changed(PLAIN, {2: {"withheld": True}}), {1: 2}, None),
        (PLAIN, {2: 1}, None),
        (FABRIC, {1: 2}, [4, 6]),
        (FABRIC, {0: 4, 1: 4}, list(range(8))),
        (FABRIC, {0: 2, 1: 2}, None),
    ],
)
def test_a_bind_takes_the_claimed_nodes_or_nothing(members, amounts, cards):
    chosen = nodes.choose_by_node(members, "PGPU", amounts)
    assert (chosen and [int(member.address[3:]) for member, _ in chosen]) == cards


@pytest.mark.parametrize("pool", [PLAIN, FABRIC])
def test_all_that_the_nodes_grant_together_binds_in_any_order(pool):
    claims = [(node, count) for node in (0, 1) for count in (1, 2, 4)]
    for held in range(4):
        members = changed(pool, {held: {"bound": ("PGPU",)}})
        room = nodes.available_by_node(members)
        for waiting in itertools.product(claims, repeat=3):
            asked = sum((Counter({node: count}) for node, count in waiting), Counter())
            if all(asked[node] <= room[node_class(node, "PGPU")].offered for node in asked):
                after = members
                for node, count in waiting:
                    chosen = nodes.choose_by_node(after, "PGPU", {node: count})
                    assert chosen, waiting
                    after = units.after_bind(after, chosen)
