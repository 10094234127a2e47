"""A card's offer changes once it is free, and a claim that was granted binds on the old terms."""

import pytest

from tests.support import as_nova, gpu_hosts
from tests.support.api import REQUESTS
from tests.support.constants import GROUP
from tests.support.hosts import GPU_A, A, chip, chip_node, holds
from tests.support.processes import render_config
from tests.support.steps import node_with, reconfigure, restart_agent

SMALL, LARGE = (f"[gpu]\nvgpu_types = {A}=nvidia-{number}\n" for number in (222, 234))
RENAMED = "[gpu]\nresource_classes = 10de=CUSTOM_OTHER\n"
#: What each configuration offers of a free card.
OFFERS = {SMALL: {"VGPU": 4}, LARGE: {"VGPU": 1}, "": {"PGPU": 1}, RENAMED: {"CUSTOM_OTHER": 1}}


def add_card(tree):
    tree.add_vgpu_parent(A)
    tree.add_mdev_type(A, "nvidia-234", name="GRID T4-16Q", available=1)


@pytest.mark.parametrize(
    ("before", "after"),
    [(LARGE, SMALL), (SMALL, LARGE), ("", SMALL), (SMALL, ""), ("", RENAMED)],
    ids=["smaller", "larger", "whole to vgpus", "vgpus to whole", "class"],
)
@pytest.mark.parametrize("holder", ["stopped guest", "claim"])
def test_a_card_keeps_its_terms_until_it_is_free(api, cloud, before, after, holder):
    node = node_with(cloud, add_card, before)
    [resource_class] = OFFERS[before]
    profile = api.new_profile({f"resources:{resource_class}": 1})
    server = as_nova.claim(api, node, profile)
    if holder == "claim":
        reconfigure(node, after)
        assert as_nova.on_offer(node) == {}
    [request] = as_nova.bind(api, server).requests
    asked = request["attach_handle_info"].get("asked_type")
    assert asked == {SMALL: "nvidia-222", LARGE: "nvidia-234", "": None}[before]

    reconfigure(node, after)
    assert (as_nova.on_offer(node), holds(node)) == ({}, {GPU_A: {"moving"}})
    assert api.get(REQUESTS, instance=server.uuid)["arqs"] == [request]
    as_nova.delete(api, server)
    node.sync()
    assert (as_nova.on_offer(node), holds(node)) == ({GPU_A: OFFERS[after]}, {})


def test_an_operators_class_waits_for_the_claims_on_a_chips_group(api, cloud):
    node = chip_node(cloud)
    server = as_nova.claim(api, node, api.new_profile({"resources:CUSTOM_INFERENTIA": 4}))
    body = {"deployable_id": node.devices()[chip(1)].id, "key": "rc", "value": "CUSTOM_ONE"}
    attribute = api.expect(201, "POST", "/attributes", body)
    assert len(as_nova.bind(api, server).addresses) == 4
    as_nova.delete(api, server)
    node.sync()
    assert as_nova.on_offer(node) == {GROUP: {"CUSTOM_INFERENTIA": 2}, chip(1): {"CUSTOM_ONE": 1}}

    server = as_nova.claim(api, node, api.new_profile({"resources:CUSTOM_ONE": 1}))
    api.expect(204, "DELETE", f"/attributes/{attribute['uuid']}")
    as_nova.delete(api, as_nova.bind(api, server))
    node.sync()
    assert as_nova.on_offer(node) == {GROUP: {"CUSTOM_INFERENTIA": 4}}


def test_a_claim_binds_on_a_card_that_is_leaving_its_shapes(api):
    with gpu_hosts.stand_ins():
        node = as_nova.start(api, gpu_hosts.t4s, count=1)
        profile = api.new_profile({"resources:CUSTOM_VGPU_T4_4Q": 1})
        as_nova.boot(api, node, profile)
        server = as_nova.claim(api, node, profile)
        restart_agent(node, render_config({"hardware": {"driver_work": "gpu"}}))
        as_nova.bind(api, server)
        assert len(node.host.mdevs) == 2
