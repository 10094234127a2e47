"""The counts of one provider, for each sort of provider."""

from dataclasses import astuple

import pytest

from accel_agent import units
from accel_agent.common.names import TURN
from accel_agent.units import Member, Use
from tests.units.model import EXCLUSIVE, card, chain, changed, fabric, shaped

BOUND = {"bound": ("PGPU",)}
POOL = [card(f"gpu{n}") for n in range(4)]
HALF = Use(resource_class="CUSTOM_HALF")


def single(**fields):
    return [Member(resource_class="PGPU", total=4, **fields)]


@pytest.mark.parametrize(
    ("members", "counts"),
    [
        # The counts are total, bound, free, offered, max_unit and reserved.
        (single(), (4, 0, 4, 4, 4, 0)),
        (single(**BOUND, blocked_units=1), (4, 1, 2, 2, 4, 1)),
        (single(**BOUND, withheld=True), (4, 1, 0, 0, 4, 3)),
        (single(moving=True), (4, 0, 0, 0, 4, 4)),
        (single(bound=("PGPU",) * 5), (4, 5, 0, 0, 4, 0)),
        (changed(POOL, {1: BOUND, 2: {"withheld": True}}), (4, 1, 2, 2, 4, 1)),
        (changed(POOL, {0: {"moving": True}, 1: {"blocked_units": 1}}), (4, 0, 2, 2, 4, 2)),
        (changed(chain(range(4)), {1: BOUND}), (4, 1, 3, 2, 4, 1)),
        (chain([0, 1, None, 3]), (4, 0, 4, 4, 1, 0)),
        (changed(fabric(), {0: BOUND}), (8, 1, 7, 4, 8, 3)),
        (changed(fabric(), {0: BOUND, 4: {"withheld": True}}), (8, 1, 6, 2, 8, 5)),
    ],
)
def test_the_counts_of_whole_units(members, counts):
    [(name, found)] = units.available(members).items()
    assert (name, (*astuple(found), found.reserved)) == ("PGPU", counts)


@pytest.mark.parametrize(
    ("changes", "offered"),
    [
        # On offer are whole cards, halves, quarters and turns.
        ({}, (2, 4, 8, 2)),
        ({0: {"uses": (HALF,), "bound": ("CUSTOM_HALF",)}}, (1, 3, 4, 1)),
        # A released unit keeps its place until it is clean.
        ({0: {"uses": (HALF,)}}, (1, 3, 4, 1)),
        # Once only one shape fits, turns limit nothing.
        ({0: {"uses": (HALF,)}, 1: {"uses": (HALF,)}}, (0, 2, 0, 2)),
        ({0: {"withheld": True}}, (1, 2, 4, 1)),
        ({0: {"moving": True}, 1: {"withheld": True}}, (0, 0, 0, 0)),
        ({0: {"stale_turns": 1}}, (2, 4, 8, 3)),
    ],
)
def test_the_offer_of_two_cards_with_shapes(changes, offered):
    found = units.available(changed(shaped(EXCLUSIVE, EXCLUSIVE), changes))
    assert list(found) == [*(shape.resource_class for shape in EXCLUSIVE), TURN]
    assert [each.total for each in found.values()] == [2, 4, 8, 14]
    assert tuple(each.offered for each in found.values()) == offered


@pytest.mark.parametrize(
    ("members", "totals"), [(POOL, {"PGPU": 3, "CUSTOM_A": 1}), (chain(range(4)), {"PGPU": 4})]
)
def test_only_a_pool_has_several_classes(members, totals):
    found = units.available(changed(members, {3: {"resource_class": "CUSTOM_A"}}))
    assert {name: each.total for name, each in found.items()} == totals


@pytest.mark.parametrize(
    ("members", "sets"),
    [
        (single(), {}),
        (changed(POOL, {0: BOUND}), {1: 3, 2: 1, 4: 0}),
        (changed(chain(range(4)), {1: {"moving": True}}), {1: 3, 2: 1, 4: 0}),
        (chain([0, None]), {}),
        (changed(fabric(), {0: {"withheld": True}}), {1: 7, 2: 3, 4: 1, 8: 0}),
    ],
)
def test_the_sets_that_fit(members, sets):
    assert units.sets_that_fit(members, "PGPU") == sets


def test_each_bound_unit_has_a_turn_even_if_its_class_is_unknown():
    assert units.count_bound(["CUSTOM_HALF", "CUSTOM_HALF", None]) == {"CUSTOM_HALF": 2, TURN: 3}
