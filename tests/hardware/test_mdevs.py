import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Conflict
from accel_agent.db.models import Host
from accel_agent.hardware.state import HostState
from tests.hardware.fakes import Kernel
from tests.support.constants import OTHER_INSTANCE, TOKEN
from tests.support.processes import job_threads, render_config, wait_until

GPU = "0000:3b:00.0"
FOREIGN = "0f0f0f0f-0000-4000-8000-000000000000"
SECTIONS = {"gpu": {"vgpu_types": f"{GPU}=nvidia-222"}, "hardware": {"manage_mdevs": True}}


@pytest.fixture
def kernel(bench, monkeypatch):
    bench.tree.add_vgpu_parent(GPU, capacity=2)
    bench.start(**SECTIONS)
    return Kernel(bench.tree, monkeypatch)


def test_nothing_is_written_until_it_is_enabled(bench, kernel):
    bench.start(gpu=SECTIONS["gpu"])
    bench.tree.add_mdev(GPU, FOREIGN)
    bindings = (bench.binding(), bench.binding(unit=1, pending=TOKEN))
    assert not bench.prepare(bench.directive(bindings=bindings, spare_mdevs=(FOREIGN,)))
    bench.wait_until_idle()
    assert kernel.writes == []


def test_a_bind_replaces_the_last_tenants_mdev(bench, kernel):
    binding = bench.binding(pending=TOKEN)
    bench.tree.add_mdev(GPU, binding.handle_uuid)
    assert bench.prepare(bench.directive(bindings=(binding,)))
    assert (kernel.writes, kernel.mdevs) == (["remove", "create"], {binding.handle_uuid})


def test_an_mdev_is_made_on_the_vf_of_its_unit(bench, monkeypatch):
    bench.tree.add_vgpu_parent(GPU, capacity=2, vfs=4)
    bench.start(**SECTIONS)
    Kernel(bench.tree, monkeypatch)
    binding = bench.binding(unit=1, pending=TOKEN)
    bench.prepare(bench.directive(bindings=(binding,)))
    assert bench.scan().devices[0].instances == {binding.handle_uuid: "0000:3b:00.5"}


def test_a_full_card_fails_the_bind(bench, kernel):
    for other in (FOREIGN, FOREIGN.replace("f", "e")):
        bench.tree.add_mdev(GPU, other)
    with pytest.raises(Conflict, match="no room for another") as raised:
        bench.prepare(bench.directive(bindings=(bench.binding(pending=TOKEN),)))
    assert raised.type is Conflict


def test_bound_mdevs_return_after_a_reboot_and_then_cost_nothing(bench, kernel):
    directive = bench.directive(bindings=(bench.binding(), bench.binding(unit=1)))
    bench.reconcile(directive)
    assert kernel.mdevs == {binding.handle_uuid for binding in directive.bindings}
    bench.ask(directive)
    assert (job_threads(), kernel.writes) == ([], ["create", "create"])


@pytest.mark.parametrize("new_type", ["nvidia-233", "absent", None])
def test_units_on_the_old_terms_are_served_while_the_offer_changes(bench, kernel, new_type):
    stopped, claimed = bench.binding(), bench.binding(OTHER_INSTANCE, 1, pending=TOKEN)
    old = bench.directive(moving=True)
    bench.tree.add_mdev_type(GPU, "nvidia-233", "GRID T4-8Q", 0)
    bench.start(**SECTIONS | {"gpu": {"vgpu_types": f"{GPU}={new_type}"} if new_type else {}})
    bench.ask(replace(old, bindings=(stopped,)))
    assert (bench.waits_for(), kernel.mdevs) == ("", {stopped.handle_uuid})
    assert bench.prepare(replace(old, bindings=(stopped, claimed)))
    assert kernel.mdevs == {stopped.handle_uuid, claimed.handle_uuid}
    bench.reconcile(replace(old, spare_mdevs=tuple(kernel.mdevs)))
    assert kernel.mdevs == set()


def test_a_swapped_card_gets_no_mdev(bench, kernel):
    bench.reconcile(bench.directive(bindings=(bench.binding(),), changed=True))
    assert kernel.writes == []


def test_an_older_removal_cannot_undo_a_newer_bind(bench, kernel):
    binding = bench.binding(pending=TOKEN)
    bench.tree.add_mdev(GPU, binding.handle_uuid)
    kernel.may_remove.clear()
    for _ in range(3):
        bench.ask(bench.directive(spare_mdevs=(binding.handle_uuid,)))
        wait_until(lambda: kernel.writes)
    threading.Timer(0.1, kernel.may_remove.set).start()
    assert bench.prepare(bench.directive(bindings=(binding,)))
    bench.wait_until_idle()
    assert (kernel.writes, kernel.mdevs) == (["remove", "create"], {binding.handle_uuid})


def test_a_delayed_bind_leaves_the_next_holders_mdev(bench, kernel, monkeypatch):
    bench.tree.add_mdev(GPU, FOREIGN)
    kernel.may_remove.clear()
    late, holder = bench.binding(pending=TOKEN), bench.binding(OTHER_INSTANCE)
    bench.tree.add_mdev(GPU, holder.handle_uuid)
    bench.ask(bench.directive(bindings=(late,), spare_mdevs=(FOREIGN,)))
    wait_until(lambda: kernel.writes)
    # The bind has read its directives by the time that it asks for the device's lock.
    asks_for_lock, locked = threading.Event(), HostState.locked
    monkeypatch.setattr(HostState, "locked", lambda *a: asks_for_lock.set() or locked(*a))
    with ThreadPoolExecutor() as pool:
        bind = pool.submit(bench.hardware.prepare, TOKEN)
        wait_until(asks_for_lock.is_set)
        bench.ask(bench.directive(bindings=(holder,)))
        kernel.may_remove.set()
        with pytest.raises(Conflict, match="the bind was undone"):
            bind.result()
    assert (kernel.writes, kernel.mdevs) == (["remove"], {holder.handle_uuid})


def test_a_bind_that_fails_half_way_leaves_no_mdev(bench, kernel):
    bench.tree.add_mdev(GPU, FOREIGN)
    bindings = tuple(bench.binding(unit=unit, pending=TOKEN) for unit in (0, 1))
    with pytest.raises(Conflict, match="no room for another"):
        bench.prepare(bench.directive(bindings=bindings))
    assert (kernel.writes, kernel.mdevs) == (["create", "create", "remove"], {FOREIGN})


def test_a_lasting_failure_is_logged_once_and_tried_again(bench, kernel, caplog):
    directive = bench.directive(bindings=(bench.binding(),))
    for other in (FOREIGN, FOREIGN.replace("f", "e")):
        bench.tree.add_mdev(GPU, other)
    bench.ask(directive)
    wait_until(lambda: len(kernel.writes) > 3)
    assert caplog.text.count("no room for another") == 1
    bench.tree.remove_mdev(FOREIGN)
    wait_until(lambda: directive.bindings[0].handle_uuid in kernel.mdevs)


def test_ours_goes_at_the_unbind_and_another_tools_stays(cloud, monkeypatch):
    node, name = cloud.add_node(config=render_config(SECTIONS)), f"gpu_{GPU}"
    node.tree.add_vgpu_parent(GPU)
    node.tree.add_mdev(GPU, FOREIGN)
    kernel = Kernel(node.tree, monkeypatch)
    node.keep_agent()
    node.sync()
    instance = node.boot(name)
    assert kernel.mdevs == {
        FOREIGN,
        cloud.requests(instance_uuid=instance)[0].attachment.handle_uuid,
    }
    node.delete(instance)
    wait_until(lambda: not job_threads())
    assert kernel.mdevs == {FOREIGN}
    node.sync()
    assert node.offered() == {name: 3}


def test_work_that_keeps_failing_shows_on_the_host(cloud, monkeypatch):
    def warnings():
        node.sync()
        return [text for each in cloud.database.transact(verdicts) for text in each["warnings"]]

    def verdicts(session):
        return session.scalars(sa.select(Host.verdicts)).one()

    node = cloud.add_node(config=render_config(SECTIONS))
    node.tree.add_vgpu_parent(GPU, capacity=1)
    kernel = Kernel(node.tree, monkeypatch)
    node.keep_agent()
    node.sync()
    node.boot(f"gpu_{GPU}")
    node.tree.remove_mdev(*kernel.mdevs)
    node.tree.add_mdev(GPU, FOREIGN)
    wait_until(warnings)
    assert "no room for another" in warnings()[0]
    node.tree.remove_mdev(FOREIGN)
    wait_until(lambda: not warnings())
