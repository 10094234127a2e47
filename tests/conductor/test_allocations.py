"""No unit goes to two instances: not after a restore, a rename, or a lost allocation."""

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Conflict, Unavailable
from accel_agent.conductor import allocations
from accel_agent.db.models import Attachment, Host, now
from accel_agent.placement.client import Placement
from accel_agent.records import leftovers
from tests.support.cloud import new_uuid, unique
from tests.support.constants import GROUP
from tests.support.hosts import GPU_A, A, chip_node, clear, edit, holds, serial, vouch
from tests.support.steps import fall_silent, grants, node_with, reconfigure, settle


def vgpu_node(cloud):
    config = f"[gpu]\nvgpu_types = {A}=nvidia-222\n"
    return node_with(cloud, lambda tree: tree.add_vgpu_parent(A), config)


def bind(node, name, instance, resource_class, amount=1):
    requests = node.cloud.new_requests({f"resources:{resource_class}": amount})
    node.cloud.operations.bind(node.targets(requests, node.providers()[name].uuid, instance))


SHARED = pytest.mark.parametrize(
    ("make", "name", "resource_class"),
    [(chip_node, GROUP, "CUSTOM_INFERENTIA"), (vgpu_node, GPU_A, "VGPU")],
    ids=["chips", "vgpus"],
)


@SHARED
@pytest.mark.parametrize("restart", [True, False], ids=["restarted", "still running"])
def test_a_restored_database_gives_out_nothing_that_may_be_held(
    cloud, make, name, resource_class, restart
):
    node = make(cloud)
    backup = cloud.backup()
    forgotten = node.boot(name, 2)
    cloud.restore(backup, restart)

    with pytest.raises(Conflict, match=forgotten) as refusal:
        bind(node, name, second := node.claim(name), resource_class)
    assert second in str(refusal.value)
    cloud.placement.release(second)
    assert not grants(node, name)

    cloud.placement.release(forgotten)
    cloud.conductor.sweep()
    assert grants(node, name, 4)


def test_a_sweep_notices_a_restore_on_a_host_whose_backup_shows_no_use(cloud):
    name, node = f"fpga_{A}", node_with(cloud, lambda tree: tree.add_fpga(A))
    backup = cloud.backup()
    forgotten = node.boot(name)
    cloud.restore(backup, restart=False)
    cloud.conductor.sweep()
    cloud.placement.release(forgotten)
    assert not grants(node, name)


def test_a_build_in_progress_survives_a_restart_of_the_conductor(cloud):
    node = chip_node(cloud)
    instance = node.claim(GROUP, 2)
    cloud.conductor = cloud.new_conductor()
    cloud.conductor.sweep()
    bind(node, GROUP, instance, "CUSTOM_INFERENTIA", 2)
    assert (holds(node), grants(node, GROUP, 2)) == ({}, True)


@pytest.mark.parametrize("still_held", [False, True])
def test_a_restored_database_neither_offers_nor_erases_a_later_tenants_card(
    cloud, eraser, still_held
):
    name, cleaner = f"fpga_{A}", f"[hardware]\nclean_command = fpga={eraser.path}\n"
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    if still_held:
        node.delete(node.boot(name))
    backup = cloud.backup()
    vouch(node, name)
    instance = node.boot(name)
    if not still_held:
        node.delete(instance)
    node.config = cleaner * still_held
    node.keep_agent()
    cloud.restore(backup)
    settle(node)
    assert ("dirty" in holds(node)[name], grants(node, name), eraser.runs) == (True, False, 0)


@pytest.mark.parametrize("noticed_by", ["sweep", "bind"])
def test_a_leftover_request_fails_at_most_one_build(cloud, noticed_by):
    node = node_with(cloud, lambda tree: tree.add_gpu(A))
    gone = node.boot(GPU_A)
    cloud.placement.release(gone)
    if noticed_by == "sweep":
        cloud.conductor.sweep()
    else:
        with pytest.raises(Conflict, match="audit"):
            bind(node, GPU_A, second := node.claim(GPU_A), "PGPU")
        cloud.placement.release(second)
    settle(node)
    assert not grants(node, GPU_A)
    assert len(cloud.requests(instance_uuid=gone)) == 1

    cloud.operations.unbind((cloud.requests(instance_uuid=gone)[0].uuid,), True)
    assert grants(node, GPU_A)


def test_only_the_leftovers_own_unit_is_withheld(cloud, api):
    node = vgpu_node(cloud)
    cloud.placement.release(node.boot(GPU_A))
    cloud.conductor.sweep()
    assert (grants(node, GPU_A, 4), grants(node, GPU_A, 3)) == (False, True)
    [row] = api.get("/accel/capacity", host=node.name)["capacity"]
    assert (row["used"], row["withheld"], row["free"]) == (0, 1, 3)


def test_a_lost_allocation_can_be_restored(cloud):
    node = node_with(cloud, lambda tree: tree.add_gpu(A))
    instance = node.boot(GPU_A)
    cloud.placement.release(instance)
    cloud.conductor.sweep()
    edit(cloud.placement, node.providers()[GPU_A].uuid, "inventories", {"PGPU": {"total": 1}})
    assert node.claim(GPU_A, instance=instance)
    cloud.conductor.sweep()
    assert holds(node) == {}


def test_sweeps_ask_about_a_few_hosts_each_and_reach_them_all(cloud, monkeypatch):
    monkeypatch.setattr(allocations, "HOSTS_A_SWEEP", 2)
    idle, *nodes = (node_with(cloud, lambda tree: tree.add_gpu(A)) for _ in range(4))
    for node in nodes:
        cloud.placement.release(node.boot(GPU_A))
    for withheld in (2, 3):
        cloud.proxy.reset()
        cloud.conductor.sweep()
        assert sum(bool(holds(node)) for node in nodes) == withheld
        assert not any(idle.devices()[GPU_A].uuid in path for _, path in cloud.proxy.requests)


def renamed(cloud):
    """A host with a bound GPU gets another name, and Nova a new root beside the old one."""
    node = cloud.add_node()
    node.tree.set_machine_id(unique())
    node.tree.add_gpu(A)
    node.sync()
    instance, former = node.boot(GPU_A), node.name
    node.name = unique()
    node.root_uuid = cloud.placement.create_root(node.name)
    node.sync()
    return node, former, instance


def test_a_renamed_host_is_withheld_whatever_else_is_cleared(cloud):
    node, former, _ = renamed(cloud)
    assert not grants(node, GPU_A)
    assert f"host identify {node.name} --same-as {former}" in node.devices()[GPU_A].reasons()
    with pytest.raises(Conflict, match="machine ID"):
        bind(node, GPU_A, new_uuid(), "PGPU")
    cloud.operations.clear_host(node.name)
    clear(node, GPU_A)
    assert not grants(node, GPU_A)


def test_a_renamed_host_is_still_in_doubt_after_a_restore_that_loses_its_record(cloud):
    node = node_with(cloud, lambda tree: (tree.set_machine_id(unique()), tree.add_gpu(A)))
    node.boot(GPU_A)
    backup, node.name = cloud.backup(), unique()
    node.root_uuid = cloud.placement.create_root(node.name)
    reconfigure(node, node.config)
    cloud.restore(backup)
    node.sync()
    clear(node, GPU_A)
    assert (holds(node), grants(node, GPU_A)) == ({GPU_A: {"duplicate-host"}}, False)


def test_identifying_a_rename_moves_the_providers_with_their_allocations(cloud, api):
    node, former, instance = renamed(cloud)
    fall_silent(cloud, Host.name == former)
    api.expect(200, "POST", f"/accel/hosts/{node.name}/identify", {"same_as": former})
    assert cloud.host(former) is None
    assert list(cloud.placement.allocations(instance)) == [node.providers()[GPU_A].uuid]
    assert (holds(node), grants(node, GPU_A)) == ({}, False)
    node.delete(instance)
    assert node.boot(GPU_A)


def test_a_clone_is_offered_once_it_is_identified_and_also_after_the_database_is_lost(cloud, api):
    node, _, _ = renamed(cloud)
    other = node_with(cloud, lambda tree: tree.set_machine_id(unique()))
    path = f"/accel/hosts/{node.name}/identify"
    assert "same machine ID" in api.expect(409, "POST", path, {"same_as": other.name})
    api.expect(200, "POST", path, {"same_as": None})
    assert grants(node, GPU_A)

    clone = cloud.add_node(root=node.tree.path)
    cloud.lose_database()
    clone.sync()
    node.sync()
    assert grants(node, GPU_A)


def test_a_wrong_path_to_placement_is_not_an_absent_provider(cloud):
    node = node_with(cloud, lambda tree: tree.add_gpu(A))
    node.claim(GPU_A)
    uuid = node.devices()[GPU_A].uuid
    wrong = cloud.read_config(f"[placement]\nendpoint_override = {cloud.proxy.url}/placement\n")
    cloud.placement_client = Placement(wrong)
    cloud.conductor = cloud.new_conductor()
    node.wire.down = True
    with pytest.raises(Unavailable, match="path of its endpoint"):
        cloud.operations.purge_device(uuid)
    effect = cloud.operations.set_device_disabled(uuid, "fan")
    assert (effect.applied, "path of its endpoint" in effect.note) == (False, True)


def test_a_renamed_host_with_a_dirty_card_is_identified_and_nothing_is_erased(cloud, eraser):
    def add(tree):
        tree.set_machine_id(unique())
        tree.add_fpga(A, **serial(1))

    node = node_with(cloud, add, f"[hardware]\nclean_command = fpga={eraser.path}\n")
    instance, former = node.boot(f"fpga_{A}"), node.name
    fall_silent(cloud)
    node.name = unique()
    node.root_uuid = cloud.placement.create_root(node.name)
    reconfigure(node, node.config)
    cloud.operations.identify_host(node.name, former)
    settle(node)
    assert eraser.runs == 0
    node.delete(instance)
    settle(node)
    assert (eraser.runs, grants(node, f"fpga_{A}")) == (1, True)


def test_a_leftover_is_freed_only_once_its_domain_has_stayed_away(cloud, monkeypatch):
    node = node_with(cloud, lambda tree: tree.add_gpu(A))
    instance = node.boot(GPU_A)
    cloud.placement.release(instance)
    cloud.conductor.sweep()
    monkeypatch.setattr(node.agent._hardware, "without_domain", lambda asked: asked & gone)
    long_ago = now() - leftovers.DOMAIN_ABSENCE

    def after_a_while():
        timed = Attachment.domainless_since.is_not(None)
        cloud.execute(sa.update(Attachment).where(timed).values(domainless_since=long_ago))
        node.sync()
        return len(cloud.requests(instance_uuid=instance))

    gone = set()
    # Two hard reboots, each of which undefines the domain for a moment.
    for _ in range(2):
        gone.add(instance)
        assert after_a_while() == 1
        gone.clear()
        assert after_a_while() == 1
    gone.add(instance)
    assert (after_a_while(), after_a_while()) == (1, 0)
    cloud.conductor.sweep()
    assert grants(node, GPU_A)
