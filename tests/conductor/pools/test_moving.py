"""Cards join and leave a pool while instances run."""

from dataclasses import replace

import pytest

from accel_agent.records import pools
from accel_drivers import Device, Link
from tests.support import as_nova, gpu_hosts
from tests.support.constants import PGPU
from tests.support.processes import render_config, wait_until
from tests.support.steps import restart_agent

POOL, POOLED = "gpu_group_10de_1eb8", "[gpu]\npool = true\n"
CARDS = [f"0000:{bus}:00.0" for bus in ("18", "28", "38", "48")]


@pytest.fixture
def node(api):
    node = api.cloud.add_node()
    for number, address in enumerate(CARDS):
        node.tree.add_gpu(address, numa_node=number % 2)
    node.sync()
    return node


@pytest.fixture
def watched(api, node):
    """After each of the agent's writes, no more is offered than there are cards."""
    offers = []

    def look(request):
        if request.method == "PUT" and "inventories" in request.path:
            offers.append(sum(node.offered().values()))

    api.cloud.proxy.after_hook = look
    yield
    assert offers
    assert max(offers) <= len(CARDS)


def pooled(node):
    return sorted(row.spec.address for row in node.devices().values() if row.group_uuid)


def allocations(node, *servers):
    return [node.cloud.placement.allocations(server.uuid) for server in servers]


@pytest.mark.usefixtures("watched")
def test_a_host_with_guests_becomes_a_pool_and_back(api, node):
    profile = api.new_profile(PGPU)
    running, building = as_nova.boot(api, node, profile), as_nova.claim(api, node, profile)
    before = allocations(node, running, building)

    restart_agent(node, POOLED)
    assert as_nova.on_offer(node) == {POOL: {"PGPU": 2}}
    as_nova.bind(api, building)
    assert set(pooled(node)).isdisjoint(running.addresses + building.addresses)
    assert f"joins {POOL}" in node.devices()[f"gpu_{running.addresses[0]}"].reasons()
    assert allocations(node, running, building) == before
    as_nova.delete(api, running)
    node.sync()
    assert as_nova.on_offer(node) == {POOL: {"PGPU": 3}}

    in_pool, late = as_nova.boot(api, node, profile), as_nova.claim(api, node, profile)
    restart_agent(node, "")
    assert list(as_nova.on_offer(node)) == []
    as_nova.bind(api, late)
    [free] = set(CARDS) - {*building.addresses, *in_pool.addresses, *late.addresses}
    assert as_nova.on_offer(node) == {f"gpu_{free}": {"PGPU": 1}}
    for server in (building, in_pool, late):
        as_nova.delete(api, server)
    node.sync()
    assert as_nova.on_offer(node) == {f"gpu_{address}": {"PGPU": 1} for address in CARDS}
    assert not any(row.holds for row in node.devices().values())


def test_a_pair_comes_from_one_numa_node(api, node):
    restart_agent(node, POOLED)
    profile = api.new_profile({"resources:PGPU": 2})
    assert [as_nova.boot(api, node, profile).addresses for _ in "ab"] == [CARDS[::2], CARDS[1::2]]


@pytest.mark.parametrize("config", ["", POOLED])
@pytest.mark.parametrize("lost", [False, True])
def test_a_database_that_never_knew_the_pool_offers_none_of_its_cards(api, node, config, lost):
    cloud, backup = api.cloud, api.cloud.backup()
    restart_agent(node, POOLED)
    server = as_nova.boot(api, node, api.new_profile(PGPU))
    cloud.restore(backup)
    if lost:
        cloud.lose_database()
    restart_agent(node, config)
    node.sync()
    assert as_nova.on_offer(node) == {}
    cloud.placement.release(server.uuid)
    node.sync()
    assert sum(offer["PGPU"] for offer in as_nova.on_offer(node).values()) == len(CARDS)


@pytest.mark.usefixtures("stand_ins")
def test_a_vgpu_outlives_the_removal_of_its_size_and_a_reboot(api):
    node = as_nova.start(api, gpu_hosts.t4s)
    server = as_nova.boot(api, node, api.new_profile({"resources:CUSTOM_VGPU_T4_4Q": 1}))
    mdevs, hardware = node.host.mdevs, render_config({"hardware": {"driver_work": "gpu"}})
    node.host.reboot()
    restart_agent(node, hardware)
    wait_until(lambda: node.host.mdevs == mdevs, 60, "its mdev")
    [other] = node.host.cards.keys() - server.addresses
    assert as_nova.on_offer(node) == {f"gpu_{other}": {"PGPU": 1}}

    as_nova.delete(api, server)
    as_nova.finish_releases(node)
    assert (node.host.mdevs, len(as_nova.on_offer(node))) == ({}, 2)


def test_links_are_remembered_until_all_cards_can_be_read_again():
    def scan(*peers):
        ids = {"driver": "gpu", "bus": "pci", "kind": "GPU", "vendor_id": "", "product_id": ""}
        card = Device(address="", resource_class="PGPU", **ids)
        return {
            name: replace(card, address=name, link=Link(POOL, "nearby", 2, peers=reached))
            for name, reached in zip("ab", peers, strict=True)
        }

    linked = scan(("b",), ("a",))
    assert pools.completed(scan((), None), linked) == linked
    assert pools.completed(scan((), ()), linked) == scan((), ())
