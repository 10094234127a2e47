"""Only a look proves that a card is at its address."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Conflict, Unavailable
from accel_agent.db.models import DeviceRow, now
from accel_drivers.drivers.gpu import GpuDriver
from tests.support.api import NOVA_COMPUTE, REQUESTS
from tests.support.constants import NOWHERE
from tests.support.hosts import GPU_A, GPU_B, A, B, gpu_node, holds, serial
from tests.support.proxy import Answer
from tests.support.steps import addresses, fall_silent, grants, settle

UNAUTHORISED = Answer(401, {"error": {"code": 401}})


@pytest.fixture
def fail_driver(monkeypatch):
    def discover(self, machine):
        raise RuntimeError("the driver is broken")

    return lambda: monkeypatch.setattr(GpuDriver, "discover", discover)


def put_drive_in_place(node):
    node.tree.remove(A)
    node.tree.add_pci(A, "144d:a80a", "010802", driver="nvme")


def start(api, instance):
    """The status of the call with which nova-compute starts a guest."""
    headers = {"X-Auth-Token": "admin"} | NOVA_COMPUTE
    return api.send("GET", REQUESTS, headers=headers, params={"instance": instance}).status_code


def test_a_failed_driver_binds_nothing(cloud, fail_driver):
    node = gpu_node(cloud, A)
    fail_driver()
    put_drive_in_place(node)
    with pytest.raises(Conflict) as refusal:
        node.boot(GPU_A)
    assert refusal.value.error_code == "device_withheld"
    assert (holds(node), node.offered()) == ({GPU_A: {"unseen"}}, {GPU_A: 0})


def test_a_failed_drivers_bound_cards_are_checked_by_their_ids(api, cloud, fail_driver):
    node = gpu_node(cloud, A, B)
    replaced, untouched = node.boot(GPU_A), node.boot(GPU_B)
    fail_driver()
    put_drive_in_place(node)
    node.sync()
    assert (addresses(api, replaced), addresses(api, untouched)) == ([NOWHERE], [B])


def test_a_failed_drivers_free_cards_are_withheld_after_a_silence(cloud, fail_driver, monkeypatch):
    node = gpu_node(cloud, A)
    fail_driver()
    node.sync()
    assert grants(node, GPU_A)
    cloud.execute(sa.update(DeviceRow).values(unseen_since=now() - timedelta(seconds=191)))
    node.sync()
    assert not grants(node, GPU_A)
    monkeypatch.undo()
    node.sync()
    assert (holds(node), grants(node, GPU_A)) == ({}, True)


def refused_pass(node):
    node.cloud.proxy.hook = lambda request: UNAUTHORISED
    with pytest.raises(Unavailable):
        node.sync()
    node.cloud.proxy.reset()


def test_an_agent_that_placement_refuses_keeps_its_guests_startable(api, cloud):
    node = cloud.add_node()
    node.tree.add_gpu(A, **serial(1))
    node.tree.add_gpu(B)
    node.sync()
    instance = node.boot(GPU_A)
    fall_silent(cloud)
    refused_pass(node)
    cloud.conductor.sweep()
    assert (start(api, instance), addresses(api, instance)) == (200, [A])
    assert api.get(f"/accel/instances/{instance}")["problems"] == []
    assert not grants(node, GPU_B)

    node.tree.remove(A)
    node.tree.add_gpu(A, **serial(2))
    refused_pass(node)
    assert addresses(api, instance) == [NOWHERE]
    node.tree.remove(A)
    node.tree.add_gpu(A, **serial(1))
    settle(node)
    assert (addresses(api, instance), holds(node)) == ([A], {})


def test_an_agents_sighting_lasts_no_longer_than_a_report(api, cloud):
    node = gpu_node(cloud, A)
    instance = node.boot(GPU_A)
    node.wire.down = True
    fall_silent(cloud)
    refused_pass(node)
    cloud.execute(sa.text("UPDATE hosts SET last_sighting = '2020-01-01 00:00:00'"))
    cloud.conductor.sweep()
    assert start(api, instance) == 503


@pytest.mark.parametrize("command", ["host clear", "device clear --host"])
def test_one_command_vouches_for_a_silent_host_and_keeps_its_identity(api, cloud, command):
    node = cloud.add_node()
    node.tree.set_machine_id(node.name)
    for address in (A, B):
        node.tree.add_gpu(address)
    node.sync()
    instances = node.boot(GPU_A), node.boot(GPU_B)
    fall_silent(cloud)
    for _ in range(2):
        if command == "host clear":
            api.expect(200, "POST", f"/accel/hosts/{node.name}/clear")
        else:
            api.expect(200, "POST", "/accel/maintenance/clear", {"filters": {"host": node.name}})
    assert [start(api, instance) for instance in instances] == [200, 200]
    assert [addresses(api, instance) for instance in instances] == [[A], [B]]

    node.tree.set_machine_id("reinstalled")
    with pytest.raises(Conflict, match="another machine"):
        node.sync()
    api.expect(200, "POST", f"/accel/hosts/{node.name}/clear")
    node.sync()
    assert holds(node) == {}


def test_a_complaint_that_a_report_has_overtaken_is_dropped(api, cloud):
    node, delayed = gpu_node(cloud, A), []

    def delay(method, deliver):
        if method != "complain":
            return deliver()
        delayed.append(deliver)
        return {"result": None}

    cloud.reports.hook = delay
    refused_pass(node)
    node.sync()
    delayed.pop()()
    assert api.get(f"/accel/hosts/{node.name}")["host"]["agent"] == "alive"
