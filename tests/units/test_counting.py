"""Counting how many vGPUs fit, without placing each."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from accel_agent import units
from accel_agent.common.names import TURN
from accel_agent.units import fit
from accel_drivers import Shape
from tests.units import model

OVERLAPPING = (Shape("CUSTOM_2G", 2, "mig", size=2, starts=(0, 1, 2)), model.SMALL_MIG[0])
MENUS = [model.EXCLUSIVE, (model.WHOLE, *model.MIG), model.SMALL_MIG, OVERLAPPING]


@pytest.mark.parametrize("menu", MENUS)
def test_the_count_is_that_of_binding_one_after_another(menu):
    dice = random.Random(1)
    for _ in range(30):
        cards = [replace(each, moving=dice.random() < 0.1) for each in model.shaped(*[menu] * 3)]
        for shape in dice.choices(menu, k=dice.randrange(8)):
            cards = units.after_bind(cards, units.choose(cards, shape.resource_class, 1) or ())
        cards = [replace(each, uses=each.uses[dice.randrange(2) :]) for each in cards]
        name = dice.choice(menu).resource_class
        group = {f"resources:{name}": "1", f"resources:{TURN}": "1"}
        counted = fit.count([group], [fit.Supplier(cards, [0], Counter())])

        bound = 0
        while model.grants(cards, [], name, 1):
            cards, bound = units.after_bind(cards, units.choose(cards, name, 1)), bound + 1
        assert counted == bound


def test_the_turn_of_a_failed_build_does_not_block_the_pool():
    [card] = model.shaped(model.EXCLUSIVE)
    failed = [("CUSTOM_HALF", 1)]
    assert not model.grants([card], failed, "CUSTOM_QUARTER", 1)

    cards = [replace(card, stale_turns=1)]
    assert model.grants(cards, failed, "CUSTOM_QUARTER", 1)
    assert not model.grants(cards, [*failed, ("CUSTOM_QUARTER", 1)], "CUSTOM_HALF", 1)
    assert units.available(cards)[TURN].reserved == units.available([card])[TURN].reserved - 1
