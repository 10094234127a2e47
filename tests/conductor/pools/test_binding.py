"""Pools on real Placement, from the driver's scan to the guest's addresses."""

import os
import random
from collections import Counter

import pytest

from tests.support import as_nova, gpu_hosts
from tests.support.as_driver import start_driver
from tests.support.cloud import new_uuid

pytestmark = pytest.mark.usefixtures("stand_ins")

STEPS = int(os.environ.get("ACCEL_TEST_STEPS", "30"))
TURN, WHOLE = "CUSTOM_GPU_TURN", "CUSTOM_GPU_WHOLE"
SMALL, LARGE = "CUSTOM_VGPU_T4_4Q", "CUSTOM_VGPU_T4_8Q"
THIRD, HALF = "CUSTOM_VGPU_L40S_16Q", "CUSTOM_VGPU_L40S_24Q"
MIG = [f"CUSTOM_VGPU_A100_{size}" for size in ("1_5C", "2_10C", "3_20C")]
T4S, H100S = "gpu_group_10de_1eb8", "gpu_group_10de_2330"


def ask(name, amount=1):
    return {f"resources:{name}": amount}


def modules(node, server):
    return sorted(node.host.cards[address]["module"] for address in server.addresses)


def test_a_fabric_gives_partitions_and_activates_them_for_as_long_as_they_are_held(api):
    node = as_nova.start(api, gpu_hosts.hgx)
    assert as_nova.on_offer(node) == {H100S: {"PGPU": 8}}
    one = as_nova.boot(api, node, api.new_profile(ask("PGPU")))
    two = as_nova.boot(api, node, api.new_profile(ask("PGPU"), ask("PGPU")))
    assert [modules(node, server) for server in (one, two)] == [[1], [2, 4]]
    assert sorted(node.host.fabric.active) == [[1], [2, 4]]
    assert as_nova.on_offer(node) == {H100S: {"PGPU": 4}}
    [row] = api.get("/accel/capacity", host=node.name)["capacity"]
    assert (row["free"], row["largest"], row["sets"]) == (5, 4, {"1": 5, "2": 2, "4": 1, "8": 0})

    for server in (one, two):
        as_nova.delete(api, server)
    as_nova.finish_releases(node)
    assert (node.host.fabric.active, as_nova.on_offer(node)) == ([], {H100S: {"PGPU": 8}})


def test_a_cards_place_on_the_fabric_is_remembered_while_it_is_on_vfio(api):
    node = as_nova.start(api, gpu_hosts.hgx)
    for address in node.host.cards:
        node.tree.bind(address, "vfio-pci")
    node.sync()
    assert modules(node, as_nova.boot(api, node, api.new_profile(ask("PGPU", 2)))) == [1, 3]

    api.cloud.lose_database()
    node.sync()
    assert as_nova.on_offer(node) == {}
    assert all("place on the fabric is unknown" in row.reasons() for row in node.devices().values())


def test_a_profile_of_a_size_that_no_partition_has_keeps_off_the_fabric(api):
    earlier = api.new_profile(ask("PGPU", 3))
    node = as_nova.start(api, gpu_hosts.hgx)
    assert as_nova.claim(api, node, api.new_profile(ask("PGPU", 2), ask("PGPU"))) is None
    assert as_nova.claim(api, node, earlier) is None
    assert "only sets of 1, 2, 4, 8" in api.get(f"/accel/profiles/{earlier}/fit")["problems"][-1]
    by_hand = as_nova.Server(new_uuid(), earlier, node, [node.providers()[H100S].uuid])
    assert "only sets of 1, 2, 4, 8" in as_nova.bind(api, by_hand, status=409)


def test_an_emptied_card_takes_another_size_or_goes_whole(api):
    node = as_nova.start(api, gpu_hosts.t4s, count=1)
    empty = {T4S: {WHOLE: 1, SMALL: 4, LARGE: 2, TURN: 1}}
    for name, beside in ((SMALL, 3), (LARGE, 1), (WHOLE, 0)):
        assert as_nova.on_offer(node) == empty
        server = as_nova.boot(api, node, api.new_profile(ask(name)))
        assert as_nova.on_offer(node) == ({T4S: {name: beside, TURN: beside}} if beside else {})
        [request] = server.requests
        size = name.rpartition("_")[2]
        assert node.host.mdevs == ({request["attach_handle_uuid"]: f"T4-{size}"} if beside else {})
        as_nova.delete(api, server)
        as_nova.finish_releases(node)
    assert (as_nova.on_offer(node), node.host.mdevs) == (empty, {})


def test_a_shapes_profile_gets_its_turns_although_it_is_older_than_the_pool(api):
    earlier = api.new_profile(ask(SMALL))
    node = as_nova.start(api, gpu_hosts.t4s)
    profile = api.get(f"/device_profiles/{api.new_profile(ask(SMALL, 2))}")["device_profile"]
    assert profile["groups"] == [{f"resources:{SMALL}": "2", f"resources:{TURN}": "2"}]
    assert len(as_nova.boot(api, node, api.new_profile(*profile["groups"])).requests) == 2
    assert api.get(f"/accel/profiles/{earlier}/fit")["fits"] == 6
    server = as_nova.boot(api, node, earlier)
    assert {SMALL: 1, TURN: 1} in api.cloud.placement.allocations(server.uuid).values()
    body = [{"name": "uneven", "groups": [ask(SMALL, 2) | ask(TURN)]}]
    assert f"as many of {TURN}" in api.expect(400, "POST", "/device_profiles", body)


def test_another_tools_mdev_closes_its_card(api):
    node = as_nova.start(api, gpu_hosts.t4s, count=1)
    [address], uuid = node.host.cards, new_uuid()
    node.tree.add_mdev(address, uuid, "nvidia-232")
    node.sync()
    assert as_nova.on_offer(node) == {}
    assert uuid in node.devices()[f"gpu_{address}"].holds["foreign"]


def test_a_whole_card_that_keeps_data_is_not_taken_as_erased_by_its_release(api):
    def desktop(tree):
        host = gpu_hosts.GpuHost(tree, shapes="10de:1e30=T4-4Q")
        host.add("0000:18:00.0", "10de:1e30", types=gpu_hosts.T4_TYPES)
        return host.record()

    node = as_nova.start(api, desktop)
    as_nova.delete(api, as_nova.boot(api, node, api.new_profile(ask(SMALL))))
    as_nova.finish_releases(node)
    as_nova.delete(api, as_nova.boot(api, node, api.new_profile(ask(WHOLE))))
    node.sync()
    [card] = node.devices().values()
    assert (as_nova.on_offer(node), "keeps its tenant's data" in card.holds["dirty"]) == ({}, True)
    api.cloud.operations.clear_devices((card.uuid,), True, True, False)
    as_nova.finish_releases(node)
    assert as_nova.on_offer(node)["gpu_group_10de_1e30"][WHOLE] == 1


class Traffic:
    """Servers in all stages of Nova's life cycle, each advanced one stage at a time."""

    def __init__(self, api, node, profiles, check):
        self.api, self.node, self.profiles, self.check = api, node, profiles, check
        self.random = random.Random(1)
        self.claimed, self.bound, self.unbound = [], [], []
        self.done = Counter()

    def step(self):
        stages = [(self.bind, self.claimed), (self.release, self.unbound)]
        stages += [(self.unbind, self.bound)] * (self.random.random() < 0.6)
        stages += [(self.cancel, self.claimed)] * (self.random.random() < 0.2)
        action, servers = self.random.choice([(None, None), *(s for s in stages if s[1])])
        if action:
            action(servers.pop(self.random.randrange(len(servers))))
            self.done[action.__name__] += 1
        elif server := as_nova.claim(self.api, self.node, self.random.choice(self.profiles)):
            self.claimed.append(server)
            self.done["claim"] += 1
        elif not (self.claimed or self.bound or self.unbound):
            # No loop runs here to publish a release that has ended since the last pass.
            as_nova.finish_releases(self.node)
            assert as_nova.on_offer(self.node)

    def bind(self, server):
        self.bound.append(as_nova.bind(self.api, server))
        self.check(self.node, self.bound)

    def unbind(self, server):
        as_nova.unbind(self.api, server)
        self.unbound.append(server)

    def release(self, server):
        self.api.cloud.placement.release(server.uuid)
        self.node.sync()

    cancel = release


def on_partitions(node, servers):
    held = [modules(node, server) for server in servers]
    assert all(each in node.host.fabric.active for each in held)
    assert len({module for each in held for module in each}) == sum(map(len, held))


def on_their_own_units(node, servers):
    requests = [request for server in servers for request in server.requests]
    mdevs = [r["attach_handle_uuid"] for r in requests if r["attach_handle_type"] == "MDEV"]
    assert len(set(mdevs)) == len(mdevs)
    assert set(mdevs) <= node.host.mdevs.keys()
    cards = Counter(address for server in servers for address in server.addresses)
    whole = (s for s in servers if s.requests[0]["attach_handle_type"] == "PCI")
    for address in (address for server in whole for address in server.addresses):
        assert (cards[address], node.host.cards[address].mdevs) == (1, [])


def on_their_own_vfs(node, servers):
    handles = [each.handle for row in node.devices().values() for each in row.bindings]
    assert len({each.address for each in handles}) == sum(len(s.requests) for s in servers)
    for handle in handles:
        if handle.whole_card:
            assert node.host.cards[handle.address].vfs == []
        else:
            assert f"nvidia-{node.host.typed_vfs[handle.address]}" == handle.mdev_type


@pytest.mark.timeout(600 + 5 * STEPS)
@pytest.mark.parametrize(
    ("builder", "options", "asks", "check"),
    [
        (gpu_hosts.hgx, {}, [ask("PGPU", n) for n in (1, 1, 2, 2, 4, 8)], on_partitions),
        (
            gpu_hosts.t4s,
            {"count": 3},
            [*map(ask, (SMALL, LARGE, WHOLE)), ask(SMALL, 2)],
            on_their_own_units,
        ),
        (gpu_hosts.a100s, {"count": 2}, list(map(ask, MIG)), on_their_own_units),
        pytest.param(
            gpu_hosts.l40s,
            {"count": 2, "shapes": "10de:26b9=L40S-16Q+L40S-24Q"},
            [*map(ask, (THIRD, HALF, WHOLE)), ask(THIRD, 2)],
            on_their_own_vfs,
            marks=pytest.mark.slow,
        ),
    ],
    ids=["fabric", "sizes", "MIG", "typed VFs"],
)
def test_every_granted_claim_binds(api, builder, options, asks, check):
    node = as_nova.start(api, builder, **options)
    if check is on_their_own_vfs:
        start_driver(api, node)
        node.sync()
    empty = as_nova.on_offer(node)
    traffic = Traffic(api, node, [api.new_profile(group) for group in asks], check)
    while traffic.done.total() < STEPS:
        traffic.step()
    for server in traffic.claimed:
        traffic.bind(server)
    for server in traffic.bound:
        traffic.unbind(server)
    for server in traffic.unbound:
        traffic.release(server)
    as_nova.finish_releases(node)
    print(dict(traffic.done))
    assert traffic.done["bind"]
    assert (as_nova.on_offer(node), node.host.mdevs, node.host.typed_vfs) == (empty, {}, {})
