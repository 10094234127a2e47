"""A provider's features, the words of each refusal, and what pools add to a profile."""

from dataclasses import replace

import pytest

from accel_agent.common import names
from accel_agent.units import Member, matching
from accel_agent.units.matching import Features
from tests.units.model import EXCLUSIVE, card, chain, changed, fabric, shaped

SINGLE = Member(resource_class="PGPU", total=2, traits=("CUSTOM_A",))
FABRIC = Features.of([replace(each, traits=(names.FABRIC,)) for each in fabric()])
POOL = [card("gpu0", traits=("CUSTOM_A", "CUSTOM_B")), card("gpu1", traits=("CUSTOM_A",))]
GPU = {"resources:PGPU": "1"}


@pytest.mark.parametrize(
    ("members", "most", "shapes", "sizes"),
    [
        ([SINGLE], {"PGPU": 2}, [], []),
        ([replace(SINGLE, withheld=True, shapes=EXCLUSIVE)], {"PGPU": 2}, [], []),
        (chain([0, None]), {"PGPU": 1}, [], []),
        (fabric(), {"PGPU": 8}, [], [1, 2, 4, 8]),
        (shaped(*[EXCLUSIVE[1:2]] * 2), {"CUSTOM_HALF": 4}, ["CUSTOM_HALF"], []),
    ],
)
def test_the_features_of_a_provider(members, most, shapes, sizes):
    features = Features.of(members)
    assert (features.most, sorted(features.shapes), sorted(features.sizes)) == (most, shapes, sizes)


@pytest.mark.parametrize(
    ("changes", "traits"),
    [
        ({}, {"CUSTOM_A", "CUSTOM_ACCEL_SOME_CUSTOM_B"}),
        ({1: {"missing": True}}, {"CUSTOM_A", "CUSTOM_B"}),
        ({0: {"missing": True}, 1: {"missing": True}}, {"CUSTOM_A", "CUSTOM_ACCEL_SOME_CUSTOM_B"}),
    ],
)
def test_a_pools_traits_are_those_of_its_present_cards(changes, traits):
    assert Features.of(changed(POOL, changes)).traits == {names.MANAGED, *traits}


@pytest.mark.parametrize(
    ("group", "count", "reason"),
    [
        (GPU | {"trait:CUSTOM_A": "required", "trait:CUSTOM_B": "forbidden"}, 2, None),
        ({"resources:FPGA": "1", "trait:CUSTOM_B": "required"}, 1, "its resource class is PGPU"),
        (GPU | {"trait:CUSTOM_B": "required"}, 3, "it lacks the trait CUSTOM_B"),
        (GPU | {"trait:CUSTOM_A": "forbidden"}, 1, "it has the trait CUSTOM_A"),
        (
            GPU | {f"resources:{names.TURN}": "1"},
            1,
            "it is not a pool of vGPU sizes, so it has no CUSTOM_GPU_TURN",
        ),
        (GPU, 3, "it gives one instance at most 2"),
        ({"resources:PGPU": "3"}, None, None),
    ],
)
def test_a_refusal_gives_the_first_reason(group, count, reason):
    refusal = matching.refusal(group, Features.of([SINGLE]), count)
    assert (refusal and refusal.reason) == reason


@pytest.mark.parametrize(("mixed", "is_added"), [("CUSTOM_B", True), ("CUSTOM_C", False)])
def test_a_forbidden_trait_keeps_a_group_off_pools_in_which_some_cards_have_it(mixed, is_added):
    group = GPU | {"trait:CUSTOM_B": "forbidden"}
    pool = replace(Features.of(POOL[1:]), mixed=frozenset([mixed]))
    added = {"trait:CUSTOM_ACCEL_SOME_CUSTOM_B": "forbidden"} if is_added else {}
    assert matching.as_read([group], [pool]) == [group | added]


@pytest.mark.parametrize(
    ("count", "required", "is_off"),
    [(4, True, False), (3, False, True), (3, True, True), (16, True, False)],
)
def test_the_counts_that_a_fabric_cannot_bind(count, required, is_off):
    traits = {f"trait:{names.FABRIC}": "required"} if required else {}
    groups = [GPU | traits] * count
    why = f"a fabric of PGPU has no partition of {count}: it has only sets of 1, 2, 4, 8"
    assert matching.off_fabric(groups, [FABRIC]) == (why if is_off else None)
