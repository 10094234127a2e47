"""Where instances of several profiles fit together."""

from collections import Counter

import pytest

from accel_agent.units import packing
from accel_agent.units.matching import Features
from tests.units.model import EXCLUSIVE, card, chain, changed, fabric, shaped

BOUND = {"bound": ("PGPU",)}


def provider(members, claimed=0):
    return packing.Provider(members, Features.of(members), +Counter(PGPU=claimed))


def cards(count):
    return [provider([card(f"gpu{n}", grouped=False, link=None)]) for n in range(count)]


def pool(count, claimed=0):
    return [provider([card(f"gpu{n}") for n in range(count)], claimed)]


def ask(*amounts, count=1, hosts="ab", cpus=1, name="PGPU"):
    groups = [{f"resources:{name}": str(amount)} for amount in amounts]
    return packing.Demand(groups, count, list(hosts), Counter(VCPU=cpus))


HALF, QUARTER = {"name": "CUSTOM_HALF"}, {"name": "CUSTOM_QUARTER"}


@pytest.mark.parametrize(
    ("hosts", "demands", "expected"),
    [
        pytest.param({"a": cards(4), "b": cards(1)}, [ask(1)], ["b"], id="fullest-host"),
        pytest.param({"a": cards(1)}, [ask(1, count=2)], ["a together"], id="one-card-for-two"),
        pytest.param({"a": cards(1)}, [ask(1, 1)], ["accelerators"], id="too-few"),
        pytest.param({"a": cards(2)}, [ask(1, hosts="b")], ["accelerators"], id="not-allowed"),
        pytest.param({"a": pool(2, claimed=1)}, [ask(2)], ["accelerators"], id="claimed"),
        pytest.param({"a": cards(2)}, [ask(1, cpus=9)], ["host_resources"], id="cpus"),
        pytest.param({"a": cards(2)}, [ask(1, count=2, cpus=5)], ["a together"], id="cpus-add-up"),
        pytest.param(
            {"a": cards(2), "b": cards(3)}, [ask(1, count=2, cpus=5)], ["a b"], id="cpus-spread"
        ),
        pytest.param(
            {"a": cards(1), "b": cards(1)}, [ask(1), ask(1, hosts="a")], ["b", "a"], id="pinned"
        ),
        pytest.param(
            {"a": pool(4), "b": pool(5)}, [ask(3), ask(2, count=3)], ["b", "a a b"], id="second-try"
        ),
        pytest.param(
            {"a": pool(4), "b": pool(5)},
            [ask(3), ask(2, count=3), ask(8)],
            ["b", "a a b", "accelerators"],
            id="second-try-beside-a-hopeless-one",
        ),
        pytest.param(
            {"a": [provider(changed(chain(range(4)), {1: BOUND}))]},
            [ask(1), ask(2), ask(3)],
            ["a", "a", "accelerators"],
            id="chain-with-a-gap",
        ),
        pytest.param(
            {"a": [provider(fabric())]},
            [ask(4), ask(2, count=3)],
            ["a", "a a together"],
            id="fabric",
        ),
        pytest.param(
            {"a": [provider(shaped(EXCLUSIVE))]},
            [ask(1, **QUARTER), ask(1, **HALF)],
            ["together", "a"],
            id="sizes-that-share-no-card",
        ),
    ],
)
def test_the_places(hosts, demands, expected):
    plan = packing.pack(demands, hosts, lambda demand, host: {"VCPU": 8})
    found = [[p.host or p.shortage for p in plan if p.demand is demand] for demand in demands]
    assert [" ".join(places) for places in found] == expected


def test_only_hosts_that_are_tried_are_asked_for_their_room_and_each_once():
    hosts, asked = {name: cards(2) for name in "abcdef"}, []

    def room(demand, host):
        asked.append(host)
        return {} if host == "a" else {"VCPU": 8}

    plan = packing.pack([ask(1, count=3, hosts=hosts)], hosts, room)
    assert ([place.host for place in plan], asked) == (["b", "b", "c"], ["a", "b", "c"])
