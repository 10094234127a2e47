"""What other people and services do to our providers, and what only an audit can see."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Conflict, NoAnswer, Unavailable
from accel_agent.db.models import Attribute, Host, now
from accel_agent.records import uuids as derived
from tests.support.cloud import new_uuid, unique
from tests.support.constants import GROUP
from tests.support.hosts import (
    GPU_A,
    GPU_B,
    SERVER_ERROR,
    A,
    B,
    add_provider,
    assert_settled,
    chip,
    chip_node,
    disable,
    edit,
    enable,
    gpu_node,
    holds,
    uuids,
)


@pytest.mark.parametrize("rename", [False, True], ids=["same name", "renamed"])
@pytest.mark.parametrize("parent", ["root", "sibling", "another host", "none"])
def test_a_renamed_or_moved_provider_is_put_back_with_its_allocation(cloud, rename, parent):
    node, other = gpu_node(cloud, A, B), cloud.add_node()
    before, instance = uuids(node), node.claim(GPU_A)
    parents = {"root": node.root_uuid, "sibling": before[GPU_B], "another host": other.root_uuid}
    name = unique() if rename else f"{GPU_A}@{node.name}"
    body = {"name": name, "parent_provider_uuid": parents.get(parent)}
    cloud.placement.put(f"/resource_providers/{before[GPU_A]}", body)

    other.sync()
    assert other.devices() == {}
    node.sync()
    providers = node.providers()
    assert {name: provider.uuid for name, provider in providers.items()} == before
    assert providers[GPU_A].parent == node.root_uuid
    assert cloud.placement.allocations(instance) == {before[GPU_A]: {"PGPU": 1}}


@pytest.mark.parametrize("audit", ["asked for", "due"])
def test_an_audit_finds_a_forgery_with_the_same_generation(cloud, audit):
    node = gpu_node(cloud, A)
    real = node.providers()[GPU_A]
    cloud.placement.delete(f"/resource_providers/{real.uuid}")
    add_provider(cloud.placement, real.name, real.parent, real.uuid)
    edit(cloud.placement, real.uuid, "traits", sorted(real.traits))
    edit(cloud.placement, real.uuid, "inventories", {"PGPU": {"total": 7}})
    node.sync()
    assert node.offered() == {GPU_A: 7}

    if audit == "due":
        overdue = sa.update(Host).values(audit_due_at=now() - timedelta(seconds=1))
        cloud.database.transact(lambda session: session.execute(overdue))
        node.sync()
    else:
        cloud.operations.sync_host(node.name, True)
    assert_settled(node, {GPU_A: 1})
    assert len(cloud.proxy.requests) == 1


def test_a_provider_made_anew_is_not_mistaken_for_the_one_before(cloud):
    node = gpu_node(cloud)
    cloud.operations.set_host_disabled(node.name, "")
    node.tree.add_gpu(A)
    node.sync()
    cloud.placement.delete(f"/resource_providers/{uuids(node)[GPU_A]}")
    node.wire.down = True
    cloud.operations.set_host_disabled(node.name, None)
    node.wire.down = False

    def lose_the_outcome(method, deliver):
        if method == "confirm" and cloud.proxy.writes:
            raise NoAnswer("the conductor did not answer in time")
        return deliver()

    cloud.proxy.reset()
    cloud.reports.hook = lose_the_outcome
    with pytest.raises(NoAnswer):
        node.sync()
    cloud.reports.hook = None
    # It is now open, at the very generation at which its predecessor was confirmed as closed.
    assert disable(node, GPU_A).applied
    assert node.offered() == {GPU_A: 0}


def test_a_generation_conflict_starts_the_pass_again_but_not_for_ever(cloud):
    node = gpu_node(cloud, A)
    uuid, conflicts = uuids(node)[GPU_A], [20]

    def write_first(request):
        if request.method == "PUT" and conflicts[0]:
            conflicts[0] -= 1
            edit(cloud.placement, uuid, "inventories", {"PGPU": {"total": 1}})

    cloud.proxy.hook = write_first
    node.tree.remove(A)
    with pytest.raises(Conflict, match="8 tries"):
        node.sync()
    conflicts[0] = 1
    node.sync()
    assert node.offered() == {GPU_A: 0}


def test_an_error_on_one_provider_stops_no_other_and_is_recorded_against_its_device(cloud):
    node = gpu_node(cloud, A)
    uuid = uuids(node)[GPU_A]
    edit(cloud.placement, uuid, "traits", [])
    node.tree.add_gpu(B)
    cloud.proxy.hook = lambda request: SERVER_ERROR if f"{uuid}/traits" in request.path else None

    with pytest.raises(Unavailable, match=f"{GPU_A}.*it broke"):
        cloud.operations.sync_host(node.name, False)
    assert "it broke" in node.devices()[GPU_A].reasons()
    assert node.offered() == {GPU_A: 0, GPU_B: 1}

    cloud.proxy.reset()
    node.sync()
    assert holds(node) == {}
    assert_settled(node, {GPU_A: 1, GPU_B: 1})


def test_a_uuid_that_is_someone_elses_is_given_up(cloud):
    node = cloud.add_node()
    [uuid] = cloud.database.transact(
        lambda session: derived.for_providers(session, node.name, [f"pci:{A}"]).values()
    )
    stranger = unique()
    cloud.placement.create_root(stranger, uuid)
    before = cloud.placement.tree(uuid)
    node.tree.add_gpu(A)
    node.sync()

    assert cloud.placement.tree(uuid) == before
    assert holds(node) == {}
    assert_settled(node, {GPU_A: 1})


def test_a_strangers_provider_is_left_alone_although_it_is_named_like_ours(cloud):
    node = cloud.add_node()
    add_provider(cloud.placement, f"nic_eth0@{node.name}", node.root_uuid)
    cloud.proxy.reset()
    node.sync()
    assert (node.devices(), cloud.proxy.writes) == ({}, [])


def test_a_name_that_is_someone_elses_is_reported_until_it_is_free(cloud):
    node = cloud.add_node()
    squatter = add_provider(cloud.placement, f"{GPU_A}@{node.name}")
    node.tree.add_gpu(A)
    node.tree.add_gpu(B)
    assert list(node.sync().failures) == [f"{GPU_A}@{node.name}"]
    assert "already exists" in node.devices()[GPU_A].reasons()
    assert node.offered() == {GPU_B: 1}

    cloud.placement.delete(f"/resource_providers/{squatter}")
    node.sync()
    assert_settled(node, {GPU_A: 1, GPU_B: 1})


@pytest.mark.parametrize("suffix", ["0000:3B:00.0", "pci_0000_3b_00_0"])
def test_a_card_that_nova_offers_too_is_withheld_naming_novas_provider(cloud, suffix):
    node = gpu_node(cloud, A, B)
    rival = add_provider(cloud.placement, f"{node.name}_{suffix}", node.root_uuid)
    cloud.proxy.reset()
    node.sync()
    assert f"{node.name}_{suffix}" in node.devices()[GPU_A].reasons()
    assert node.offered() == {GPU_A: 0, GPU_B: 1}
    assert not any(rival in path for _, path in cloud.proxy.writes)

    cloud.placement.delete(f"/resource_providers/{rival}")
    node.sync()
    assert holds(node) == {}
    assert node.offered() == {GPU_A: 1, GPU_B: 1}


def test_vgpus_are_withheld_while_nova_has_mdevs_of_its_own_on_another_card(cloud):
    node = gpu_node(cloud, B)
    node.tree.add_gpu(A)
    node.tree.add_mdev_type(A, "nvidia-222", "GRID T4-1B", 4)
    node.config = f"[gpu]\nvgpu_types = {A}=nvidia-222\n"
    add_provider(cloud.placement, f"{node.name}_0000:D8:00.0", node.root_uuid)
    node.sync()
    assert node.offered() == {GPU_A: 4, GPU_B: 1}

    rival = add_provider(cloud.placement, f"{node.name}_pci_0000_d9_00_0", node.root_uuid)
    node.sync()
    assert node.offered() == {GPU_A: 0, GPU_B: 1}
    assert "resource_classes" in node.devices()[GPU_A].reasons()

    cloud.placement.delete(f"/resource_providers/{rival}")
    node.sync()
    assert node.offered() == {GPU_A: 4, GPU_B: 1}


def test_a_class_that_changes_under_an_allocation_waits_for_its_end(cloud):
    node = gpu_node(cloud, A)
    instance = node.claim(GPU_A)
    node.config = "[gpu]\nresource_classes = 10de=CUSTOM_SMALL_GPU\n"
    node.sync()
    assert "CUSTOM_SMALL_GPU once it is free" in node.devices()[GPU_A].holds["moving"]
    assert node.providers()[GPU_A].inventories["PGPU"]["reserved"] == 1

    cloud.placement.release(instance)
    node.sync()
    assert list(node.providers()[GPU_A].inventories) == ["CUSTOM_SMALL_GPU"]
    assert_settled(node, {GPU_A: 1})


def break_up(cloud, node):
    """Give every chip a class of its own, which takes it out of the group."""
    rows = [
        Attribute(uuid=new_uuid(), device_id=row.id, by_operator=True, key="rc", value="CUSTOM_ONE")
        for row in node.devices().values()
    ]
    cloud.database.transact(lambda session: session.add_all(rows))
    node.sync()


def test_a_group_that_broke_up_is_withheld_and_serves_again_even_after_a_rename(cloud):
    node = chip_node(cloud)
    before = uuids(node)
    node.name += ".example.org"
    node.sync()
    break_up(cloud, node)
    assert node.offered() == {GROUP: 0, **{chip(index): 1 for index in range(4)}}

    undo = sa.delete(Attribute).where(Attribute.by_operator)
    cloud.database.transact(lambda session: session.execute(undo))
    node.sync()
    assert uuids(node) == before
    assert_settled(node, {GROUP: 4})


def test_deleting_a_host_leaves_no_broken_up_group_behind(cloud):
    node = chip_node(cloud)
    break_up(cloud, node)
    cloud.operations.delete_host(node.name)
    assert node.providers() == {}


@pytest.mark.parametrize("moment", ["traits", "inventories"])
def test_a_disable_between_a_read_and_its_write_survives(cloud, moment):
    node = gpu_node(cloud, A)
    disable(node, GPU_A)
    node.wire.down = True
    enable(node, GPU_A)
    seen = []

    def interfere(request):
        if request.path.endswith(moment) and (moment == "traits" or request.method == "PUT"):
            cloud.proxy.hook = None
            seen.append(disable(node, GPU_A).applied)
            cloud.proxy.after_hook = lambda _: seen.append(node.offered() == {GPU_A: 0})

    cloud.proxy.hook = interfere
    node.sync()
    assert len(seen) > 1
    assert all(seen)
    assert holds(node) == {GPU_A: {"disabled"}}


def test_a_disable_while_the_provider_is_being_made_survives(cloud):
    node = cloud.add_node()
    node.tree.add_gpu(A)
    node.wire.down = True

    def interfere(request):
        if request.path.endswith("inventories"):
            cloud.proxy.hook = None
            disable(node, GPU_A)

    cloud.proxy.hook = interfere
    node.sync()
    assert node.offered() == {GPU_A: 0}
