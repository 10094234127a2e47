"""Deleting with neighbours down, and requests that Nova or a dead conductor left behind."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.db.models import Attachment, DeviceRow, now
from accel_agent.records.holds import Hold
from tests.support.api import message_of
from tests.support.cloud import new_uuid
from tests.support.constants import FPGA, GPU, GROUP, OTHER_GPU, PGPU, THIRD_GPU
from tests.support.hosts import offered, provider_of, taken
from tests.support.proxy import Answer

NAME, OTHER_NAME = f"gpu_{GPU}", f"gpu_{OTHER_GPU}"
TWO_CHIPS = {"resources:CUSTOM_INFERENTIA": 2}


def test_a_plain_card_is_released_without_asking_anyone(cloud, api, gpu_node):
    instance = gpu_node.boot(NAME)
    cloud.proxy.reset()
    gpu_node.wire.calls.clear()
    api.delete(instance)
    assert (cloud.requests(), cloud.proxy.requests, gpu_node.wire.calls) == ([], [], [])


def test_with_the_agent_down_a_delete_commits_and_the_group_is_withheld(cloud, api, neuron_node):
    node = neuron_node()
    instance = node.boot(GROUP, 2)
    node.wire.down = True
    api.delete(instance)
    assert (taken(node), offered(node, GROUP)) == ([], 0)
    cloud.conductor.sweep()
    assert offered(node, GROUP) == 0

    node.sync()
    assert offered(node, GROUP) == 4


@pytest.mark.parametrize(("agent_down", "after_the_sweep"), [(False, 3), (True, 1)])
def test_with_placement_down_a_delete_commits_and_a_sweep_follows(
    cloud, api, neuron_node, agent_down, after_the_sweep
):
    node = neuron_node()
    first, _ = node.boot(GROUP), node.boot(GROUP)
    cloud.proxy.hook = lambda request: Answer(503)
    node.wire.down = agent_down
    api.delete(first)
    assert len(taken(node)) == 1
    cloud.conductor.sweep()
    assert offered(node, GROUP) == 4

    cloud.proxy.reset()
    cloud.new_conductor().sweep()
    # The revisions show the new conductor that no binding was lost, so the allocation that Nova
    # has yet to delete does not close the group.
    assert offered(node, GROUP) == after_the_sweep
    cloud.placement.release(first)
    cloud.new_conductor().sweep()
    assert offered(node, GROUP) == after_the_sweep


def test_requests_that_nova_never_deleted_stay_until_the_audit_frees_them(cloud, api, gpu_node):
    gone, running = gpu_node.boot(NAME), gpu_node.boot(OTHER_NAME)
    cloud.placement.release(gone)
    gpu_node.sync(audit=True)
    cloud.conductor.sweep()
    assert (list(gpu_node.devices()[NAME].holds), gpu_node.claim(NAME)) == ([Hold.LEFTOVER], None)
    assert "openstack accel audit" in message_of(api.bind_new(new_uuid(), gpu_node, NAME, PGPU))

    findings = {finding["instance_uuid"]: finding["problem"] for finding in api.findings()}
    assert findings == {gone: "leftover"}
    bound = [request.uuid for request in cloud.requests(state="Bound")]
    api.send("POST", "/accel/audit/free", {"requests": bound})
    assert taken(gpu_node) == [OTHER_NAME]
    assert cloud.placement.allocations(running)
    assert api.addresses(gpu_node.boot(NAME)) == [GPU]


@pytest.mark.parametrize("address", [GPU, OTHER_GPU])
def test_an_instance_that_binds_again_loses_its_leftovers(cloud, api, gpu_node, address):
    instance = gpu_node.boot(NAME)
    gpu_node.claim(f"gpu_{address}", instance=instance)
    assert api.bind_new(instance, gpu_node, f"gpu_{address}", PGPU).status_code == 202
    assert api.addresses(instance) == [address]
    assert len(cloud.requests()) == 1


def test_leftover_chips_make_room_for_the_instances_new_set(api, neuron_node):
    node = neuron_node()
    instance = node.boot(GROUP, 3)
    node.claim(GROUP, 2, instance)
    assert api.bind_new(instance, node, GROUP, TWO_CHIPS).status_code == 202
    assert api.addresses(instance) == node.chips[:2]


def test_leftovers_go_although_an_evacuated_instance_is_allocated_on_both_hosts(
    cloud, api, gpu_node
):
    instance = gpu_node.boot(NAME)
    gpu_node.wire.down = True
    target, name = cloud.add_node(), f"gpu_{THIRD_GPU}"
    target.tree.add_gpu(THIRD_GPU)
    target.sync()
    both = cloud.placement.allocations(instance) | {provider_of(target, name): {"PGPU": 1}}
    assert cloud.placement.claim(instance, both)
    assert api.bind_new(instance, target, name, PGPU).status_code == 202
    assert api.addresses(instance) == [THIRD_GPU]


def test_requests_that_are_not_leftovers_survive_another_bind(cloud, api, gpu_node):
    instance = new_uuid()
    claim = {provider_of(gpu_node, name): {"PGPU": 1} for name in (NAME, OTHER_NAME)}
    assert cloud.placement.claim(instance, claim)
    # The third has no allocation, as when an admin binds by hand.
    for address in (GPU, OTHER_GPU, THIRD_GPU):
        assert api.bind_new(instance, gpu_node, f"gpu_{address}", PGPU).status_code == 202
    misdirected = dict.fromkeys(api.create(PGPU), provider_of(gpu_node, NAME))
    assert api.bind(instance, "elsewhere", misdirected).status_code == 409
    assert api.addresses(instance) == [GPU, OTHER_GPU, THIRD_GPU]


class Death(BaseException):
    """No handler of the conductor's runs."""


def die_in_a_bind(node, name, group):
    def die(method, deliver):
        node.wire.hook = None
        deliver()
        raise Death

    instance = node.claim(name, next(iter(group.values())))
    targets = node.targets(node.cloud.new_requests(group), provider_of(node, name), instance)
    node.wire.hook = die
    with pytest.raises(Death):
        node.cloud.operations.bind(targets)
    return instance


def let_bind_timeout_pass(cloud):
    past = now() - timedelta(seconds=cloud.conf.bind_timeout + 120)

    def backdate(session):
        session.execute(sa.update(Attachment).values(created_at=past))
        cards = DeviceRow.programming_since.is_not(None)
        session.execute(sa.update(DeviceRow).where(cards).values(programming_since=past))

    cloud.database.transact(backdate)


def test_a_sweep_gives_up_the_bind_of_a_dead_conductor_and_no_other(cloud, api, neuron_node):
    node = neuron_node()
    running = node.boot(GROUP)
    instance = die_in_a_bind(node, GROUP, TWO_CHIPS)
    survivor = cloud.new_conductor()
    survivor.sweep()
    assert [r["state"] for r in api.list(instance).json["arqs"]] == ["BindStarted"] * 2

    let_bind_timeout_pass(cloud)
    survivor.sweep()
    assert api.bound(instance) == []
    assert api.addresses(running) == node.chips[:1]
    assert offered(node, GROUP) == 4


def test_a_half_bound_request_is_a_leftover_too(api, gpu_node):
    instance = die_in_a_bind(gpu_node, NAME, PGPU)
    assert api.bind_new(instance, gpu_node, NAME, PGPU).status_code == 202
    assert api.addresses(instance) == [GPU]


def test_a_card_whose_programming_nobody_saw_end_waits_for_an_operator(cloud, api, fpga_node):
    name = f"fpga_{FPGA}"
    group = {"resources:FPGA": 1, "accel:bitstream_id": new_uuid()}
    fpga_node.delete(die_in_a_bind(fpga_node, name, group))
    assert offered(fpga_node, name) == 0

    let_bind_timeout_pass(cloud)
    cloud.new_conductor().sweep()
    assert list(fpga_node.devices()[name].holds) == [Hold.FAULT]
    assert offered(fpga_node, name) == 0
