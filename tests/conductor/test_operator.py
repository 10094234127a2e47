"""An operator's commands while the agent, Placement or the database is down."""

import threading
from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Conflict, NoAnswer, Unavailable
from accel_agent.db.models import Host, now
from tests.support.constants import GROUP
from tests.support.hosts import (
    CHIPS,
    GPU_A,
    GPU_B,
    A,
    B,
    assert_settled,
    chip,
    chip_node,
    clear,
    disable,
    enable,
    gpu_node,
    holds,
)
from tests.support.proxy import Drop


def test_with_the_agent_down_the_conductor_withholds_and_never_releases(cloud):
    node = gpu_node(cloud, A, B)
    node.tree.set_aer(B, fatal=1)
    node.sync()
    node.wire.down = True

    effect = disable(node, GPU_A)
    assert effect.applied
    assert "withheld by the conductor" in effect.note
    for effect in (enable(node, GPU_A), clear(node, GPU_B)):
        assert not effect.applied
        assert "waits for the agent" in effect.note
    cloud.conductor.sweep()
    assert node.offered() == {GPU_A: 0, GPU_B: 0}
    node.sync()
    assert_settled(node, {GPU_A: 1, GPU_B: 1})


def test_with_the_agent_down_one_disabled_chip_closes_its_group(cloud):
    node = chip_node(cloud)
    node.wire.down = True
    assert disable(node, chip(0)).applied
    assert node.offered() == {GROUP: 0}
    node.sync()
    assert node.offered() == {GROUP: 3}


def test_a_sweep_finishes_a_disable_that_found_the_agent_and_placement_down(cloud, caplog):
    node = gpu_node(cloud, A, B)
    node.wire.down = True
    cloud.proxy.hook = lambda request: Drop()
    assert not cloud.operations.set_host_disabled(node.name, "rack 7").applied

    cloud.conductor = cloud.new_conductor()
    for _ in range(3):
        cloud.conductor.sweep()
    assert "Placement cannot be reached" in cloud.conductor.status()
    assert caplog.text.count("Finishing stored changes failed") == 1

    cloud.proxy.reset()
    cloud.conductor.sweep()
    assert node.offered() == {GPU_A: 0, GPU_B: 0}
    assert cloud.conductor.status() == "serving"
    cloud.proxy.reset()
    cloud.conductor.sweep()
    assert cloud.proxy.requests == []


def test_a_disabled_host_covers_new_cards_and_its_enable_keeps_single_disables(cloud):
    node = gpu_node(cloud, A)
    disable(node, GPU_A)
    cloud.operations.set_host_disabled(node.name, "")
    node.tree.add_gpu(B)
    node.sync()
    assert node.offered() == {GPU_A: 0, GPU_B: 0}
    cloud.operations.set_host_disabled(node.name, None)
    assert node.offered() == {GPU_A: 0, GPU_B: 1}


@pytest.mark.parametrize("after", [False, True], ids=["request lost", "answer lost"])
def test_a_purge_that_placement_cuts_off_keeps_the_record_and_can_be_repeated(cloud, after):
    node = gpu_node(cloud, A, B)
    node.tree.remove(A)
    node.sync()
    uuid, node.wire.down = node.devices()[GPU_A].uuid, True
    cloud.proxy.hook = lambda request: Drop(after=after) if request.method == "DELETE" else None
    with pytest.raises(Unavailable):
        cloud.operations.purge_device(uuid)
    assert holds(node) == {GPU_A: {"missing"}}

    cloud.proxy.reset()
    assert "SIGHUP" in cloud.operations.purge_device(uuid).note
    assert_settled(node, {GPU_B: 1})


def test_nothing_is_purged_that_is_allocated_or_would_be_offered_again(cloud):
    node = gpu_node(cloud, A, B)
    instance = node.claim(GPU_A)
    node.tree.remove(A)
    disable(node, GPU_B)
    with pytest.raises(Conflict, match=instance):
        cloud.operations.purge_device(node.devices()[GPU_A].uuid)
    with pytest.raises(Conflict, match="would be offered again"):
        cloud.operations.purge_device(node.devices()[GPU_B].uuid)
    with pytest.raises(Conflict):
        cloud.operations.delete_host(node.name)
    assert_settled(node, {GPU_A: 0, GPU_B: 0})


def test_a_group_goes_with_its_last_chip(cloud):
    node = chip_node(cloud)
    for address in CHIPS:
        node.tree.remove(address)
    node.sync()
    for row in node.devices().values():
        assert GROUP in node.providers()
        cloud.operations.purge_device(row.uuid)
    assert_settled(node, {})


def test_a_host_delete_that_stops_halfway_can_be_repeated(cloud):
    node = chip_node(cloud)
    node.wire.down = True
    cloud.proxy.reset()
    cloud.proxy.hook = lambda request: Drop() if len(cloud.proxy.writes) > 2 else None
    with pytest.raises(Unavailable):
        cloud.operations.delete_host(node.name)
    assert len(node.devices()) == 4

    cloud.proxy.reset()
    assert cloud.operations.delete_host(node.name).applied
    assert cloud.host(node.name) is None
    assert list(cloud.placement.tree(node.root_uuid)) == [node.name]


def test_a_transaction_that_timed_out_is_not_committed_later(cloud):
    node = gpu_node(cloud)
    entered, thawed = threading.Event(), threading.Event()

    def slow(session):
        session.execute(sa.update(Host).values(disabled_reason="too late"))
        entered.set()
        thawed.wait()

    with pytest.raises(Unavailable, match="does not answer"):
        cloud.database.transact(slow, timeout=0.05)
    entered.wait()
    thawed.set()
    # SQLite makes this wait for the end of the other transaction.
    assert cloud.host(node.name).disabled_reason is None


def test_a_sweep_applies_every_stored_disable_before_it_waits_for_any_agent(cloud):
    frozen, other = gpu_node(cloud, A), gpu_node(cloud, A)
    cloud.proxy.hook = lambda request: Drop()
    for node in (frozen, other):
        assert not cloud.operations.set_host_disabled(node.name, "").applied
    cloud.proxy.reset()
    seen = []

    def freeze(method, deliver):
        seen.append([node.offered() for node in (frozen, other)])
        raise NoAnswer("frozen")

    frozen.wire.hook = freeze
    cloud.conductor.sweep()
    assert seen == [[{GPU_A: 0}] * 2]


def test_times_from_a_clock_that_was_a_year_ahead_put_nothing_off(cloud):
    living, dead = gpu_node(cloud, A), gpu_node(cloud, A)
    ahead = now() + timedelta(days=365)
    cloud.execute(sa.update(Host).values(audit_due_at=ahead, last_report=ahead, last_seen=ahead))
    assert not cloud.host(dead.name).alive
    living.sync()
    assert cloud.host(living.name).audit_due_at < now() + timedelta(days=1)

    cloud.clock.advance(3600)
    dead.wire.down = True
    cloud.conductor.sweep()
    assert (living.offered(), dead.offered()) == ({GPU_A: 1}, {GPU_A: 0})
