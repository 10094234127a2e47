"""Pools that are offered by NUMA node, claimed as our scheduler filter claims them."""

import pytest

from accel_agent.common import names
from accel_agent_nova import tree
from accel_agent_nova.claims import Choices, Group
from tests.support import as_driver, as_nova, gpu_hosts
from tests.support.cloud import new_uuid
from tests.support.steps import restart_agent

POOL = "gpu_group_10de_1eb8"
ADDRESSES = [f"0000:{bus}:00.0" for bus in ("1a", "1b", "8a", "8b")]
ON_0, ON_1 = (names.node_class(node, "PGPU") for node in (0, 1))


def offer_by_node(cloud, value):
    cloud.conf.set_override("pools_by_numa_node", value, "conductor")
    cloud.conductor = cloud.new_conductor()


@pytest.fixture
def node(cloud):
    offer_by_node(cloud, True)
    node = cloud.add_node()
    for number, address in enumerate(ADDRESSES):
        node.tree.add_gpu(address, "10de:1eb8", numa_node=number // 2)
    restart_agent(node, "[gpu]\npool = true\n")
    return node


def claim(api, node, count, **on_nodes):
    instance, pool = new_uuid(), node.provider(POOL).uuid
    if api.cloud.placement.claim(instance, {pool: {"PGPU": count, **on_nodes}}):
        return as_nova.Server(instance, api.new_profile({"resources:PGPU": count}), node, [pool])
    return None


def test_binds_obey_their_allocations_and_the_reports_count_each_card_once(api, node):
    assert as_nova.on_offer(node) == {POOL: {"PGPU": 4, ON_0: 2, ON_1: 2}}
    assert names.BY_NODE in node.provider(POOL).traits
    assert f"{names.NUMA}1" in node.provider(f"gpu_{ADDRESSES[2]}").traits
    one, two = claim(api, node, 1, **{ON_1: 1}), claim(api, node, 2, **{ON_0: 1, ON_1: 1})
    assert claim(api, node, 1, **{ON_1: 1}) is None
    [row] = api.get("/accel/capacity", host=node.name)["capacity"]
    assert (row["resource_class"], row["free"]) == ("PGPU", 1)

    assert as_nova.bind(api, one).addresses == ADDRESSES[2:3]
    assert as_nova.bind(api, two).addresses == [ADDRESSES[0], ADDRESSES[3]]
    assert as_nova.on_offer(node) == {POOL: {"PGPU": 1, ON_0: 1}}
    # A forced host skips the filter, so its claim names no node.
    assert as_nova.bind(api, claim(api, node, 1)).addresses == ADDRESSES[1:2]
    api.cloud.conductor.sweep()
    assert (as_nova.on_offer(node), api.get("/accel/audit")["findings"]) == ({}, [])
    assert [each.resource_class for each in api.cloud.attachments()] == ["PGPU"] * 4
    as_nova.delete(api, one)
    assert as_nova.on_offer(node) == {POOL: {"PGPU": 1, ON_1: 1}}


def test_a_bind_is_refused_sooner_than_given_another_nodes_card(api, node):
    server = claim(api, node, 2, **{ON_1: 2})
    api.cloud.operations.set_device_disabled(node.devices()[f"gpu_{ADDRESSES[3]}"].uuid, "a fan")
    refusal = as_nova.bind(api, server, status=409)
    assert f"claimed, 2 on NUMA node 1; gpu_{ADDRESSES[3]} is withheld" in refusal


def test_a_bound_units_node_class_is_never_reserved_or_dropped(api, node):
    server = as_nova.bind(api, claim(api, node, 1, **{ON_1: 1}))
    node.wire.down = True
    api.cloud.operations.set_host_disabled(node.name, "repairs")
    stock = node.provider(POOL).inventories
    assert [stock[name]["reserved"] for name in ("PGPU", ON_0, ON_1)] == [3, 2, 1]

    node.wire.down = False
    api.cloud.operations.set_host_disabled(node.name, None)
    offer_by_node(api.cloud, False)
    node.sync()
    assert names.BY_NODE not in node.provider(POOL).traits
    other = claim(api, node, 1)
    requests = api.cloud.new_requests({"resources:PGPU": 1})
    api.cloud.proxy.reset()
    api.cloud.operations.bind(node.targets(requests, other.providers[0], other.uuid))
    assert ("GET", f"/allocations/{other.uuid}") not in api.cloud.proxy.requests
    as_nova.delete(api, server)
    assert as_nova.on_offer(node)[POOL]["PGPU"] == 3


def test_our_driver_gets_no_leftover_card_from_another_node_than_the_claimed_one(api, node):
    as_driver.start_driver(api, node)
    guest, pool = as_driver.Guest(api), node.provider(POOL).uuid
    guest.node, guest.profile = node, api.new_profile({"resources:PGPU": 1})
    for on_node, address in ((ON_1, ADDRESSES[2]), (ON_0, ADDRESSES[0])):
        assert api.cloud.placement.claim(guest.uuid, {pool: {"PGPU": 1, on_node: 1}})
        assert guest.start() == [address]
    assert as_nova.on_offer(node) == {POOL: {"PGPU": 3, ON_0: 1, ON_1: 2}}


@pytest.mark.usefixtures("stand_ins")
def test_the_filters_own_claims_on_a_fabric_all_bind_on_their_nodes(api):
    offer_by_node(api.cloud, True)
    node, placement = as_nova.start(api, gpu_hosts.hgx), api.cloud.placement
    nodes = {address: number // 4 for number, address in enumerate(node.host.cards)}

    def choose(profile, count, allowed):
        query = {"in_tree": node.root_uuid, "resources": "MEMORY_MB:1", "limit": 1}
        found = tree.parse(placement.get("/allocation_candidates", **query)["provider_summaries"])
        groups, candidates = [Group("_0", {"PGPU": count})], as_nova.candidates(api, node, profile)
        return Choices(groups, False, candidates, found, by_node=True).claim(allowed)

    assert choose(api.new_profile({"resources:PGPU": 8}), 8, {0, 1}).nodes == {0, 1}
    waiting = []
    for count, number in ((1, 1), (4, 0), (2, 1)):
        profile, instance = api.new_profile({"resources:PGPU": count}), new_uuid()
        claimed = choose(profile, count, {number}).candidate
        resources = {uuid: share["resources"] for uuid, share in claimed["allocations"].items()}
        assert placement.claim(instance, resources)
        server = as_nova.Server(instance, profile, node, claimed["mappings"]["_0"])
        waiting.append((server, [number] * count))
    assert choose(api.new_profile({"resources:PGPU": 1}), 1, {0}) is None
    for server, expected in waiting:
        assert [nodes[address] for address in as_nova.bind(api, server).addresses] == expected


def test_host_show_says_what_the_filter_found_missing(api, node):
    def problems():
        return api.get(f"/accel/hosts/{node.name}")["host"]["scheduler_problems"]

    assert problems() == []
    placement, traits = api.cloud.placement, [names.LACKS_NETWORKS, names.LACKS_BY_NODE]
    for trait in traits:
        placement.put(f"/traits/{trait}")
    path = f"/resource_providers/{node.root_uuid}/traits"
    placement.put(path, placement.get(path) | {"traits": traits})
    networks, pools = problems()
    assert ("accel-numa<n>" in networks, "pools_by_numa_node" in pools) == (True, True)
