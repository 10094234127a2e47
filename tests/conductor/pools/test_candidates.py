"""Placement offers a profile only what its bind accepts, whenever the profile was made."""

import pytest

from tests.support import as_nova, gpu_hosts
from tests.support.api import set_attribute
from tests.support.constants import PGPU, POOLED
from tests.support.steps import cost, restart_agent

pytestmark = pytest.mark.usefixtures("stand_ins")

NOT_WORN = PGPU | {"trait:CUSTOM_WORN": "forbidden"}


def with_gpus(api, count, config=""):
    node = api.cloud.add_node()
    for number in range(count):
        node.tree.add_gpu(f"0000:1{number}:00.0")
    restart_agent(node, config)
    return node


def fits(api, profile):
    return api.get(f"/accel/profiles/{profile}/fit")["hosts"]


def test_no_candidate_splits_an_instance_between_a_fabric_and_another_gpu(api):
    profile, plain = api.new_profile(*[PGPU] * 4), with_gpus(api, 4)
    mixed = as_nova.start(api, gpu_hosts.hgx)
    mixed.tree.add_gpu("0000:e1:00.0")
    mixed.sync()
    fabric = mixed.providers()["gpu_group_10de_2330"].uuid

    used = {
        uuid for each in as_nova.candidates(api, mixed, profile) for uuid in each["allocations"]
    }
    assert used == {mixed.root_uuid, fabric}
    assert fits(api, profile) == {mixed.name: 2, plain.name: 1}
    assert as_nova.boot(api, mixed, profile)
    assert as_nova.boot(api, plain, profile)


def test_a_profile_never_gets_the_card_of_a_pool_whose_trait_it_forbids(api):
    api.cloud.placement.put("/traits/CUSTOM_WORN")
    node, sound = with_gpus(api, 3, POOLED), with_gpus(api, 1, POOLED)
    profile = api.new_profile(NOT_WORN)
    granted = [as_nova.claim(api, node, profile) for _ in range(3)]
    worn, *others = sorted(node.devices().items())
    set_attribute(api, worn[1], "trait9", "CUSTOM_WORN")
    node.sync()

    got = {address for server in granted[:2] for address in as_nova.bind(api, server).addresses}
    assert got == {row.spec.address for _, row in others}
    assert "it has the trait CUSTOM_WORN" in as_nova.bind(api, granted[2], status=409)

    for server in granted:
        as_nova.delete(api, server)
    as_nova.finish_releases(node)
    assert (as_nova.claim(api, node, profile), fits(api, profile)) == (None, {sound.name: 1})
    assert as_nova.boot(api, sound, profile)
    assert as_nova.boot(api, node, api.new_profile({"resources:PGPU": 3}))


def test_novas_read_of_a_profile_costs_two_statements(api):
    as_nova.start(api, gpu_hosts.t4s)
    name = api.new_profile({"resources:CUSTOM_GPU_WHOLE": 1})
    spent = cost(api.cloud, lambda: api.get("/device_profiles", name=name))
    assert (spent["sql"], spent["http"]) == (2, 0)
