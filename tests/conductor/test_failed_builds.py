"""A failed build, a restart or a stopped agent costs its own units at most, and a restore more."""

import pytest

from accel_agent.common.errors import AccelError, Conflict
from accel_agent.rpc.messages import Target
from tests.support import as_nova, gpu_hosts
from tests.support.cloud import new_uuid
from tests.support.constants import GROUP
from tests.support.hosts import GPU_A, A, B, holds, vouch
from tests.support.steps import grants, node_with, settle

POOL = "gpu_group_10de_1eb8"
CARDS = [f"0000:{bus}:00.0" for bus in ("18", "28", "38", "48")]
#: Hosts with four units on one provider: their cards, configuration, provider and class.
HOSTS = {
    "pool": (lambda t: list(map(t.add_gpu, CARDS)), "[gpu]\npool = true\n", POOL, "PGPU"),
    "vgpus": (lambda t: t.add_vgpu_parent(A), f"[gpu]\nvgpu_types={A}=nvidia-222\n", GPU_A, "VGPU"),
    "chips": (lambda t: t.add_neuron("inf1", 4), "", GROUP, "CUSTOM_INFERENTIA"),
}


@pytest.fixture(params=HOSTS)
def node(request, api):
    add, config, provider, resource_class = HOSTS[request.param]
    node = node_with(api.cloud, add, config)
    node.provider, node.profile = provider, api.new_profile({f"resources:{resource_class}": 1})
    return node


def outlast_builds(cloud):
    cloud.conductor.sweep()
    cloud.clock.advance(3600)
    cloud.conductor.sweep()


def unit_of(server):
    return server.addresses[0], server.requests[0]["attach_handle_uuid"]


@pytest.mark.parametrize("restart", [False, True])
def test_a_failed_builds_claim_takes_only_its_own_unit(api, cloud, node, restart):
    as_nova.boot(api, node, node.profile)
    as_nova.claim(api, node, node.profile)
    if restart:
        cloud.conductor = cloud.new_conductor()
    outlast_builds(cloud)
    assert (holds(node), grants(node, node.provider, 2)) == ({}, True)


def test_a_failed_builds_claim_does_not_keep_a_pools_only_turn(api, cloud):
    with gpu_hosts.stand_ins():
        node = as_nova.start(api, gpu_hosts.t4s, count=1)
        profile = api.new_profile({"resources:CUSTOM_VGPU_T4_4Q": 1})
        failed = as_nova.claim(api, node, profile)
        outlast_builds(cloud)
        server = as_nova.claim(api, node, profile)
        assert server
        assert not as_nova.claim(api, node, profile), "one turn is lent, and no more"
        for each in (failed, server):
            cloud.placement.release(each.uuid)
        cloud.conductor.sweep()
        assert as_nova.on_offer(node)[POOL]["CUSTOM_GPU_TURN"] == 1


def test_two_builds_bind_across_a_restart(api, cloud, node):
    as_nova.delete(api, as_nova.boot(api, node, node.profile))
    servers = [as_nova.claim(api, node, node.profile) for _ in range(2)]
    cloud.conductor = cloud.new_conductor()
    assert len({unit_of(as_nova.bind(api, server)) for server in servers}) == 2
    assert holds(node) == {}


@pytest.mark.parametrize("conductor", ["restarted", "running", "another"])
@pytest.mark.parametrize("moment", ["before", "during"])
def test_a_restore_gives_nothing_out_twice(api, cloud, node, conductor, moment):
    backups, bystander = [cloud.backup()], cloud.conductor

    def back_up(method, deliver):
        reply = deliver()
        backups.append(cloud.backup())
        return reply

    if conductor == "another":
        cloud.conductor = cloud.new_conductor()
    node.wire.hook = back_up if moment == "during" else None
    forgotten = as_nova.boot(api, node, node.profile)
    node.wire.hook = None
    # Twice, since the first recovery must not make the backup look current.
    for _ in range(2):
        cloud.restore(backups[-1], restart=conductor == "restarted")
        if conductor == "another":
            cloud.conductor = bystander
        if server := as_nova.claim(api, node, node.profile):
            as_nova.bind(api, server, status=409)
            as_nova.delete(api, server)
        settle(node)
        assert as_nova.on_offer(node) == {}

    cloud.placement.release(forgotten.uuid)
    cloud.conductor.sweep()
    assert grants(node, node.provider, 4)


def test_a_restore_closes_a_pool_whose_bound_card_joined_after_the_backup(api, cloud):
    node = node_with(cloud, lambda tree: tree.add_gpu(CARDS[0]), "[gpu]\npool = true\n")
    profile = api.new_profile({"resources:PGPU": 1})
    as_nova.boot(api, node, profile)
    backup = cloud.backup()
    for address in CARDS[1:3]:
        node.tree.add_gpu(address)
    node.sync()
    forgotten = as_nova.boot(api, node, profile)
    cloud.restore(backup)
    settle(node)
    cloud.conductor.sweep()
    assert as_nova.on_offer(node) == {}
    cloud.placement.release(forgotten.uuid)
    cloud.conductor.sweep()
    assert as_nova.on_offer(node) == {POOL: {"PGPU": 2}}


def test_neither_a_failed_bind_nor_a_filter_opens_what_a_restore_has_closed(api, cloud, node):
    backup = cloud.backup()
    forgotten = as_nova.boot(api, node, node.profile)
    cloud.restore(backup)
    node.wire.down = True
    as_nova.bind(api, forgotten, status=503)
    node.wire.down = False
    api.expect(200, "POST", "/accel/maintenance/clear", {"filters": {"host": node.name}})
    cloud.conductor.sweep()
    settle(node)
    assert as_nova.on_offer(node) == {}
    as_nova.bind(api, forgotten)
    assert grants(node, node.provider, 3)


def test_a_conductor_that_dies_in_a_bind_leaves_nothing_to_clear(api, cloud, monkeypatch):
    name = f"fpga_{A}"
    node = node_with(cloud, lambda tree: tree.add_fpga(A))

    def die(method, deliver):
        deliver()
        raise SystemExit

    node.wire.hook, instance = die, node.claim(name)
    requests = cloud.new_requests({"resources:FPGA": 1})
    with pytest.raises(SystemExit):
        cloud.conductor.operations.bind(node.targets(requests, node.devices()[name].uuid, instance))
    node.wire.hook, cloud.conductor = None, cloud.new_conductor()
    settle(node)
    node.delete(instance)
    settle(node)
    assert (holds(node), grants(node, name)) == ({}, True)


@pytest.mark.parametrize("answer_lost", [False, True])
def test_a_bind_that_meets_a_stopped_agent_heals_by_itself(drive_host, answer_lost):
    node, name = drive_host("S1"), f"nvme_{A}"
    if holds(node):
        vouch(node, name)

    def stop(method, deliver):
        if answer_lost:
            deliver()
        return {"error": "NoAnswer", "message": "the agent did not answer in time"}

    node.wire.hook, instance = stop, node.claim(name)
    requests = node.cloud.new_requests({"resources:CUSTOM_NVME_144D_A80A": 1})
    with pytest.raises(AccelError):
        node.cloud.operations.bind(node.targets(requests, node.devices()[name].uuid, instance))
    node.wire.hook = None
    node.delete(instance)
    settle(node)
    assert (holds(node), grants(node, name), node.drive.writes) == ({}, True, [])


def test_only_the_dead_card_is_blamed_whatever_its_name_contains(cloud):
    node = node_with(cloud, lambda tree: (tree.add_gpu(A), tree.add_gpu(B)))
    rows, instance = node.devices(), new_uuid()
    dead = rows[f"gpu_{B}"]
    words = f"{GPU_A}0 has fallen off the bus"
    reply = {"error": "Conflict", "message": words, "error_code": "device_dead"}
    node.wire.hook = lambda method, deliver: (
        reply | {"devices": [dead.uuid]} if method == "prepare" else deliver()
    )
    requests = cloud.new_requests({"resources:PGPU": 1}, {"resources:PGPU": 1})
    with pytest.raises(Conflict):
        cloud.operations.bind(
            tuple(
                Target(
                    request_uuid=r, instance_uuid=instance, provider_uuid=d.uuid, hostname=node.name
                )
                for r, d in zip(requests, rows.values(), strict=True)
            )
        )
    assert holds(node) == {dead.name: {"fault"}}
