"""How the scheduler filter puts a claim together. These modules of the wheel need no Nova."""

import itertools

import pytest

from accel_agent.common import names
from accel_agent_nova import tree
from accel_agent_nova.claims import Choices, Group

ONE, SIZE = {"PGPU": 1}, {"CUSTOM_HALF": 1, names.TURN: 1}


def summary(room, traits=(), parent="root"):
    resources = {name: {"capacity": amount, "used": 0} for name, amount in room.items()}
    return {"resources": resources, "traits": list(traits), "parent_provider_uuid": parent}


def cards(*nodes, parent="root", room=ONE):
    traits = ([] if node is None else [f"{names.NUMA}{node}"] for node in nodes)
    return {f"gpu{n}": summary(room, each, parent) for n, each in enumerate(traits)}


def pool(rooms, *traits, classes=ONE):
    """`rooms` has each node's free units. The pool has as many cards on each as the largest."""
    room = dict.fromkeys(classes, sum(rooms))
    room |= {names.node_class(n, name): free for n, free in enumerate(rooms) for name in classes}
    members = cards(*list(range(len(rooms))) * max(rooms), parent="pool", room={})
    return {"pool": summary(room, [names.BY_NODE, *traits]), **members}


def choices(providers, asked, offered, isolate=False, by_node=True, memory=64):
    """`offered` has each candidate's provider for each group."""
    groups = [Group(f"_{n}", each) for n, each in enumerate(asked)]
    candidates = []
    for chosen in offered:
        held = {"root": {"MEMORY_MB": 64}}
        for uuid, resources in zip(chosen, asked, strict=True):
            share = held.setdefault(uuid, {})
            share.update({name: share.get(name, 0) + resources[name] for name in resources})
        mappings = {"": ["root"], **{f"_{n}": [uuid] for n, uuid in enumerate(chosen)}}
        allocations = {uuid: {"resources": share} for uuid, share in held.items()}
        candidates.append({"allocations": allocations, "mappings": mappings})
    found = tree.parse({"root": summary({"MEMORY_MB": memory}, parent=None), **providers})
    return Choices(groups, isolate, candidates, found, by_node=by_node)


def held(claim):
    shares = {uuid: each["resources"] for uuid, each in claim.candidate["allocations"].items()}
    assert shares.pop("root") == {"MEMORY_MB": 64}
    assert {uuid for [uuid] in claim.candidate["mappings"].values()} == {"root", *shares}
    return shares


def test_it_finds_a_set_that_placements_shortened_list_lacks():
    providers = cards(*[0] * 8) | cards(*[0] * 4, room={"PGPU": 0})
    first_few = itertools.islice(itertools.permutations(sorted(providers), 4), 2)
    claim = choices(providers, [ONE] * 4, first_few).claim()
    assert held(claim) == {f"gpu{n}": ONE for n in range(4, 8)}


def test_a_card_suits_a_group_by_its_class_and_traits():
    [card] = tree.parse({"gpu": summary(ONE, ["CUSTOM_A"])}).values()
    assert Group("", ONE, required={"CUSTOM_A"}, forbidden={"CUSTOM_B"}).suits(card)
    others = Group("", SIZE), Group("", ONE, {"CUSTOM_B"}), Group("", ONE, forbidden={"CUSTOM_A"})
    assert not any(group.suits(card) for group in others)


def test_a_group_for_any_card_leaves_the_special_one_alone():
    providers = cards(0, 0) | {"gpu0": summary({"PGPU": 1, "CUSTOM_SPECIAL": 1})}
    special = {"PGPU": 1, "CUSTOM_SPECIAL": 1}
    found = choices(providers, [ONE, special], [("gpu1", "gpu0"), ("gpu0", "gpu0")])
    assert [held(found.claim()) for _ in range(20)] == [{"gpu0": special, "gpu1": ONE}] * 20


@pytest.mark.parametrize(
    ("offered", "options", "claimed"),
    [
        ([("gpu0", "gpu0")], {}, {"gpu0": {"PGPU": 2}}),
        ([("gpu0", "gpu0")], {"isolate": True}, None),
        ([("gpu0", "gpu0")], {"memory": 63}, None),
        # No candidate takes two of gpu0, so its max_unit may be 1.
        ([("gpu0", "gone")], {}, None),
    ],
)
def test_two_groups_on_one_provider(offered, options, claimed):
    claim = choices(cards(0, room={"PGPU": 2}), [ONE, ONE], offered, **options).claim()
    assert (claim and held(claim)) == claimed


@pytest.mark.parametrize(
    ("nodes", "allowed", "used"),
    [
        ((0, 1, 1), {1}, {1}),
        ((0, 1, 1), {0}, None),
        ((0, 0, 0, 1), {0, 1}, {0, 1}),
        ((0, None), {0}, None),
        ((0, None), {0, None}, {0, None}),
        ((0, 0, None), {0, None}, {0}),
    ],
)
def test_two_single_cards_on_the_allowed_nodes(nodes, allowed, used):
    providers = cards(*nodes)
    claim = choices(providers, [ONE, ONE], itertools.permutations(providers, 2)).claim(allowed)
    assert (claim and claim.nodes) == used


FABRIC = (names.FABRIC, names.span_trait(4, (0, 1)), names.span_trait(4, (2, 3)))


@pytest.mark.parametrize(
    ("providers", "count", "allowed", "taken"),
    [
        (pool([4, 2]), 2, {0}, {0: 2}),
        (pool([4, 2]), 3, {1}, None),
        (pool([4, 2]), 4, {0, 1}, {0: 2, 1: 2}),
        (pool([4, 1]), 4, {0, 1}, {0: 3, 1: 1}),
        # A guest without a policy takes the tightest node, or as few nodes as it can.
        (pool([4, 2]), 2, None, {1: 2}),
        (pool([2, 4]), 5, None, {0: 1, 1: 4}),
        (pool([2, 2, 2, 2], *FABRIC), 2, {2, 3}, {2: 2}),
        (pool([2, 2, 2, 2], *FABRIC), 4, {2, 3}, {2: 2, 3: 2}),
        (pool([2, 2, 2, 2], *FABRIC), 4, {1, 2}, None),
        (pool([1, 2, 2, 2], *FABRIC), 4, None, {2: 2, 3: 2}),
        (pool([1, 2, 2, 1], *FABRIC), 4, None, None),
    ],
)
def test_a_pool_is_claimed_by_node(providers, count, allowed, taken):
    claim = choices(providers, [ONE] * count, [["pool"] * count]).claim(allowed)
    if taken is None:
        assert claim is None
    else:
        on_nodes = {names.node_class(node, "PGPU"): amount for node, amount in taken.items()}
        assert (held(claim), claim.nodes) == ({"pool": {"PGPU": count, **on_nodes}}, set(taken))


def test_a_size_takes_its_nodes_turn_too():
    providers = pool([2, 2], classes=SIZE)
    providers["pool"]["resources"][names.node_class(0, names.TURN)]["used"] = 2
    on_node = {names.node_class(1, name): 1 for name in SIZE}
    assert held(choices(providers, [SIZE], [["pool"]]).claim()) == {"pool": SIZE | on_node}


def test_a_pool_that_is_not_claimed_by_node_needs_a_guest_on_all_its_nodes():
    found = choices(pool([2, 2]), [ONE], [["pool"]], by_node=False)
    assert (found.claim({0}), held(found.claim({0, 1}))) == (None, {"pool": ONE})


@pytest.mark.parametrize(
    ("asked", "capacity", "used", "may_grow"),
    [
        (ONE, {"PGPU": 4}, {"PGPU": 4}, False),
        (ONE, {"PGPU": 3}, {"PGPU": 3}, True),
        (SIZE, {"CUSTOM_HALF": 8, names.TURN: 4}, {names.TURN: 4}, True),
        (SIZE, {"CUSTOM_HALF": 8, names.TURN: 8}, {"CUSTOM_HALF": 8, names.TURN: 8}, False),
    ],
)
def test_whether_binds_may_make_room_on_a_full_pool(asked, capacity, used, may_grow):
    providers = pool([2, 2]) | {"pool": summary(capacity)}
    for name, amount in used.items():
        providers["pool"]["resources"][name]["used"] = amount
    found = choices(providers, [asked], [["pool"]])
    assert (found.claim(), found.may_grow) == (None, may_grow)
