"""Every order of claims, cancellations, binds and releases on small pools.

An unbound unit keeps its place until its release ends, so the search need not tell it from a
bound one: the offer beyond what is bound is the same.
"""

import itertools

import pytest

from accel_agent import units
from accel_agent.common.names import TURN
from tests.units import model
from tests.units.model import EXCLUSIVE, MIG, SMALL_MIG, WHOLE, fabric, shaped

QUAD = ((0, 1, 2, 3), (0, 2), (1, 3), (0,), (1,), (2,), (3,))
POOLS = {
    "exclusive sizes": (shaped(*[EXCLUSIVE] * 3), (1,)),
    "several units a claim": (shaped(*[EXCLUSIVE] * 2), (1, 2)),
    "one size": (shaped(*[EXCLUSIVE[2:]] * 2), (1, 3)),
    "A100": (shaped(MIG), (1, 2)),
    "two A30s": (shaped(SMALL_MIG, SMALL_MIG), (1,)),
    "MIG on one card only": (shaped(SMALL_MIG, EXCLUSIVE[:2], EXCLUSIVE[:2]), (1,)),
    "fabric": (fabric(QUAD), (1, 2, 4)),
}


def search(cards, amounts, *, with_turns=True):
    """Yields each granted claim that fails to bind, and each lone one that is wrongly refused."""
    kinds = list(itertools.product(sorted(units.available(cards).keys() - {TURN}), amounts))
    seen, states = set(), [(cards, ())]
    while states:
        cards, waiting = states.pop()
        key = tuple(card.uses for card in cards), waiting
        if key in seen:
            continue
        seen.add(key)
        for kind in kinds:
            if model.grants(cards, waiting, *kind, with_turns=with_turns):
                states.append((cards, tuple(sorted((*waiting, kind)))))
            elif not waiting and kind[1] == 1 and model.bind(cards, *kind):
                yield "refused", kind, key
        for kind in set(waiting):
            others = list(waiting)
            others.remove(kind)
            states.append((cards, tuple(others)))
            if bound := model.bind(cards, *kind):
                states.append((bound[0], tuple(others)))
            else:
                yield "unbindable", kind, key
        for card in cards:
            states += [(model.release(cards, card.address, use), waiting) for use in set(card.uses)]


@pytest.mark.parametrize("name", POOLS)
def test_every_granted_claim_binds_and_no_lone_claim_that_fits_is_refused(name):
    assert next(search(*POOLS[name]), None) is None


@pytest.mark.parametrize("name", ["exclusive sizes", "A100", "two A30s"])
def test_without_turns_a_granted_claim_fails_to_bind(name):
    assert next(search(*POOLS[name], with_turns=False))[0] == "unbindable"


def test_on_a_whole_board_claims_within_the_offer_bind_as_partitions_in_any_order():
    sizes = [
        c for n in range(1, 9) for c in itertools.product((1, 2, 4, 8), repeat=n) if sum(c) <= 8
    ]
    for free in range(1, 256):
        cards = [c for n, c in enumerate(fabric()) if free >> n & 1]
        offered = units.available(cards)["PGPU"].offered
        for claims in (each for each in sizes if sum(each) == offered):
            now = cards
            for count in claims:
                now, taken = model.bind(now, "PGPU", count)
                assert tuple(int(uuid[-1]) for uuid, _ in taken) in model.PARTITIONS


def test_a_unit_goes_to_an_open_card_and_spares_the_larger_shapes():
    cards, taken = shaped(MIG, MIG), []
    for name in ("CUSTOM_1G", "CUSTOM_2G", "CUSTOM_4G", "CUSTOM_3G"):
        cards, [(uuid, use)] = model.bind(cards, name, 1)
        taken.append((uuid, use.start))
    assert taken == [("gpu0", 6), ("gpu0", 4), ("gpu0", 0), ("gpu1", 4)]


def test_totals_stay_and_bound_units_are_never_reserved():
    cards = shaped(EXCLUSIVE, EXCLUSIVE)
    totals = {name: each.total for name, each in units.available(cards).items()}
    for name in ("CUSTOM_HALF", WHOLE.resource_class):
        cards, _ = model.bind(cards, name, 1)
    now = units.available(cards)
    assert {name: each.total for name, each in now.items()} == totals
    assert {name: each.total - each.reserved for name, each in now.items()} == {
        "CUSTOM_GPU_WHOLE": 1,
        "CUSTOM_HALF": 2,
        "CUSTOM_QUARTER": 0,
        TURN: 3,
    }
