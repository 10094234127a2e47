"""The faults that were measured on Cyborg 17, most of which leave it wrong for good."""

import threading

import pytest

from accel_agent.common.errors import AccelError, HostRefused, NoAnswer, Unavailable
from accel_drivers.drivers.fpga import FpgaDriver
from accel_drivers.drivers.gpu import GpuDriver
from tests.support.cloud import new_uuid, unique
from tests.support.hosts import (
    A100,
    GPU_A,
    GPU_B,
    GPU_C,
    A,
    B,
    C,
    assert_settled,
    delete_tree,
    disable,
    edit,
    enable,
    gpu_node,
    holds,
    uuids,
)
from tests.support.proxy import Drop


def swap(node, address=A):
    node.tree.remove(address)
    node.tree.add_gpu(address, A100)


def test_one_address_on_two_hosts_is_two_devices(cloud):
    one, other = gpu_node(cloud, A), gpu_node(cloud, A)
    one.tree.remove(A)
    one.sync()
    assert (one.offered(), other.offered()) == ({GPU_A: 0}, {GPU_A: 1})


def test_a_second_machine_with_the_same_name_is_refused_and_harms_nothing(cloud):
    first = gpu_node(cloud, A)
    root = unique()
    second = cloud.add_node(first.name, root_name=root, config=f"[agent]\nroot_provider = {root}\n")
    second.tree.add_gpu(A)
    cloud.proxy.reset()

    with pytest.raises(HostRefused, match=f"{first.name}.*not {root}"):
        second.sync()
    second.tree.remove(A)
    with pytest.raises(HostRefused):
        second.sync()

    assert cloud.proxy.writes == []
    assert root in cloud.host(first.name).last_error
    assert_settled(first, {GPU_A: 1})


@pytest.mark.parametrize("answered", range(6))
def test_a_first_report_cut_off_from_placement_is_finished_by_the_next(cloud, answered):
    node = cloud.add_node()
    node.tree.add_gpu(A)
    cloud.proxy.hook = lambda request: Drop() if request.number > answered else None
    with pytest.raises(Unavailable, match="Placement cannot be reached"):
        node.sync()
    assert "Placement cannot be reached" in cloud.host(node.name).last_error

    cloud.proxy.reset()
    node.sync()
    assert_settled(node, {GPU_A: 1})
    assert not cloud.host(node.name).failing


def test_a_deleted_provider_comes_back_with_its_uuid(cloud):
    node = gpu_node(cloud, A)
    before = uuids(node)
    cloud.placement.delete(f"/resource_providers/{before[GPU_A]}")
    node.sync()
    assert uuids(node) == before
    assert_settled(node, {GPU_A: 1})


@pytest.mark.parametrize(
    ("part", "value"),
    [
        ("inventories", {"PGPU": {"total": 7}}),
        ("inventories", {"PGPU": {"total": 1, "max_unit": 1, "allocation_ratio": 4.0}}),
        ("inventories", {"VGPU": {"total": 1}}),
        ("inventories", {}),
        ("traits", []),
    ],
)
def test_edits_to_a_provider_are_undone(cloud, part, value):
    node = gpu_node(cloud, A)
    before = node.providers()[GPU_A]
    edit(cloud.placement, before.uuid, part, value)
    node.sync()
    after = node.providers()[GPU_A]
    assert (after.inventories, after.traits) == (before.inventories, before.traits)


def test_an_added_trait_is_removed_and_the_log_says_how_to_set_one(cloud, caplog):
    node = gpu_node(cloud, A)
    before = node.providers()[GPU_A]
    edit(cloud.placement, before.uuid, "traits", [*before.traits, "HW_CPU_X86_AVX"])
    node.sync()
    assert node.providers()[GPU_A].traits == before.traits
    [line] = [line for line in caplog.messages if "HW_CPU_X86_AVX" in line]
    assert "`traits` option" in line


def test_an_allocated_card_that_vanishes_is_withheld_and_stops_no_other(cloud):
    node = gpu_node(cloud, A)
    instance = node.claim(GPU_A)
    node.tree.remove(A)
    node.tree.add_gpu(B)
    node.sync()
    cloud.placement.release(instance)
    assert node.claim(GPU_A) is None
    assert_settled(node, {GPU_A: 0, GPU_B: 1})


def test_a_card_that_is_bound_without_an_allocation_vanishes_and_returns(cloud):
    node = gpu_node(cloud, A)
    instance = node.boot(GPU_A)
    cloud.placement.release(instance)
    node.tree.remove(A)
    node.sync()
    cloud.conductor.sweep()
    assert node.offered() == {GPU_A: 0}

    node.tree.add_gpu(A)
    node.sync()
    assert [binding.instance_uuid for binding in node.devices()[GPU_A].bindings] == [instance]
    assert (holds(node), node.offered()) == ({GPU_A: {"leftover"}}, {GPU_A: 0})
    cloud.operations.unbind(tuple(request.uuid for request in cloud.requests()), True)
    assert_settled(node, {GPU_A: 1})


def test_a_driver_that_raises_keeps_its_devices_and_stops_no_other(cloud, monkeypatch):
    node = cloud.add_node()
    node.tree.add_fpga(B)
    node.sync()
    monkeypatch.setattr(FpgaDriver, "discover", lambda *_: 1 / 0)
    node.tree.add_gpu(A)
    node.sync()

    assert_settled(node, {GPU_A: 1, f"fpga_{B}": 1})
    [failed] = [v for v in cloud.host(node.name).verdicts if v["status"] == "failed"]
    assert failed["driver"] == "fpga"
    assert "ZeroDivisionError" in failed["detail"]


def test_a_driver_that_hangs_stops_no_other_and_takes_one_thread(cloud, monkeypatch):
    node = cloud.add_node(config="[agent]\nscan_timeout = 2\n")
    agent = node.keep_agent()
    node.tree.add_gpu(A)
    entered, freed = [], threading.Event()
    monkeypatch.setattr(FpgaDriver, "discover", lambda *_: entered.append(1) or freed.wait())
    try:
        for _ in range(4):
            node.sync()
    finally:
        freed.set()
    assert len(entered) == 1
    assert node.offered() == {GPU_A: 1}
    assert "driver fpga failed" in agent.status()


def test_an_empty_scan_loses_nothing_that_an_operator_set(cloud, monkeypatch):
    node = gpu_node(cloud, A, B, config="[gpu]\ntraits = 10de=CUSTOM_RACK_7\n")
    disable(node, GPU_A)
    before, aggregate = uuids(node), new_uuid()
    edit(cloud.placement, before[GPU_B], "aggregates", [aggregate])

    with monkeypatch.context() as patch:
        patch.setattr(GpuDriver, "discover", lambda *_: [])
        node.sync()
        assert node.offered() == {GPU_A: 0, GPU_B: 0}
    node.sync(audit=True)

    assert uuids(node) == before
    assert "CUSTOM_RACK_7" in node.providers()[GPU_B].traits
    found = cloud.placement.get(f"/resource_providers/{before[GPU_B]}/aggregates")
    assert found["aggregates"] == [aggregate]
    assert_settled(node, {GPU_A: 0, GPU_B: 1})


def test_a_missing_root_is_waited_for_and_never_made(cloud):
    node = cloud.add_node()
    node.tree.add_gpu(A)
    delete_tree(cloud.placement, node.root_uuid)
    with pytest.raises(Unavailable, match=f"no root provider named {node.name}"):
        node.sync()
    assert cloud.proxy.writes == []
    assert cloud.host(node.name).failing

    node.root_uuid = cloud.placement.create_root(node.name)
    node.sync()
    assert_settled(node, {GPU_A: 1})


@pytest.mark.parametrize("old_root", ["deleted", "renamed"])
def test_a_new_root_gets_the_providers_with_disabled_ones_still_disabled(cloud, old_root):
    node = gpu_node(cloud, A, B)
    disable(node, GPU_A)
    before = uuids(node)
    if old_root == "deleted":
        delete_tree(cloud.placement, node.root_uuid)
    else:
        cloud.placement.put(f"/resource_providers/{node.root_uuid}", {"name": unique()})
    node.root_uuid = cloud.placement.create_root(node.name)

    node.sync()
    assert uuids(node) == before
    assert_settled(node, {GPU_A: 0, GPU_B: 1})


def test_a_root_under_the_full_name_is_found_or_the_error_says_what_to_set(cloud, monkeypatch):
    name = unique()
    node = cloud.add_node(name, root_name=f"{name}.example.org")
    node.tree.add_gpu(A)
    monkeypatch.setattr("socket.getfqdn", lambda: "localhost")
    with pytest.raises(Unavailable, match=rf"named {name}.*\[agent\] root_provider") as error:
        node.sync()
    assert "localhost" not in str(error.value)

    monkeypatch.setattr("socket.getfqdn", lambda: f"{name}.example.org")
    node.sync()
    assert_settled(node, {GPU_A: 1})


@pytest.mark.parametrize("root_too", [False, True])
def test_a_renamed_host_keeps_its_providers_bindings_and_disabled_state(cloud, root_too):
    node = gpu_node(cloud, A, B)
    instance = node.boot(GPU_A)
    disable(node, GPU_B)
    before, short = uuids(node), node.name

    node.name = f"{short}.example.org"
    if root_too:
        cloud.placement.put(f"/resource_providers/{node.root_uuid}", {"name": node.name})
    node.sync()

    assert uuids(node) == before
    assert cloud.host(short) is None
    assert cloud.placement.allocations(instance) == {before[GPU_A]: {"PGPU": 1}}
    assert node.devices()[GPU_A].bindings[0].instance_uuid == instance
    assert_settled(node, {GPU_A: 1, GPU_B: 0})


def test_two_first_reports_at_once_make_each_device_once(cloud):
    node = cloud.add_node()
    for address in (A, B, C):
        node.tree.add_gpu(address)

    def overtake(request):
        if request.method == "POST":
            cloud.proxy.hook = None
            node.sync()

    cloud.proxy.hook = overtake
    node.sync()
    assert_settled(node, {GPU_A: 1, GPU_B: 1, GPU_C: 1})


@pytest.mark.parametrize("timed_out", [1, 2, 3])
def test_a_call_that_timed_out_and_arrives_after_the_next_pass_changes_nothing(cloud, timed_out):
    node = cloud.add_node()
    node.tree.add_gpu(A)
    late = []

    def delay(method, deliver):
        if len(cloud.reports.calls) != timed_out:
            return deliver()
        late.append(deliver)
        raise NoAnswer("the conductor did not answer in time")

    cloud.reports.hook = delay
    with pytest.raises(NoAnswer):
        node.sync()
    swap(node)
    node.tree.add_gpu(B)
    node.sync()
    before = cloud.host(node.name).confirmed

    late.pop()()
    assert holds(node) == {}
    assert node.devices()[GPU_A].spec.identity == A100
    assert cloud.host(node.name).confirmed == before
    assert_settled(node, {GPU_A: 1, GPU_B: 1})


def test_a_free_card_that_is_swapped_is_updated_and_stays_disabled(cloud, caplog):
    node = gpu_node(cloud, A)
    disable(node, GPU_A)
    before = uuids(node)
    swap(node)
    node.sync()

    assert uuids(node) == before
    assert "CUSTOM_NVIDIA_20B0" in node.providers()[GPU_A].traits
    assert "owns its traits" not in caplog.text
    assert_settled(node, {GPU_A: 0})
    enable(node, GPU_A)
    assert node.offered() == {GPU_A: 1}


def test_a_swap_while_placement_is_down_reaches_it_later(cloud):
    node = gpu_node(cloud, A)
    swap(node)
    cloud.proxy.hook = lambda request: Drop() if request.method == "PUT" else None
    with pytest.raises(AccelError):
        node.sync()
    assert node.devices()[GPU_A].spec.identity == A100

    cloud.proxy.reset()
    node.sync()
    assert "CUSTOM_NVIDIA_20B0" in node.providers()[GPU_A].traits
    assert_settled(node, {GPU_A: 1})


def test_a_disabled_card_stays_so_through_restarts_and_replugging(cloud):
    node = gpu_node(cloud, A)
    disable(node, GPU_A)
    cloud.conductor = cloud.new_conductor()
    assert_settled(node, {GPU_A: 0})
    node.tree.remove(A)
    node.sync()
    node.tree.add_gpu(A)
    node.sync()
    assert node.devices()[GPU_A].reasons() == "disabled: maintenance"
    assert_settled(node, {GPU_A: 0})


def test_a_disabled_card_whose_count_grows_stays_reserved(cloud):
    node = cloud.add_node(config=f"[gpu]\nvgpu_types = {A}=nvidia-222\n")
    node.tree.add_vgpu_parent(A, capacity=1)
    node.sync()
    disable(node, GPU_A)
    node.tree.add_mdev_type(A, "nvidia-222", "GRID T4-4Q", 2, 2)
    node.sync()
    stock = node.providers()[GPU_A].inventories["VGPU"]
    assert (stock["total"], stock["reserved"]) == (2, 2)


def test_a_disable_while_placement_is_down_is_applied_later(cloud):
    node = gpu_node(cloud, A)
    cloud.proxy.hook = lambda request: Drop()
    effect = disable(node, GPU_A)
    assert not effect.applied
    assert "Placement cannot be reached" in effect.note

    cloud.proxy.reset()
    node.sync()
    assert_settled(node, {GPU_A: 0})


def test_a_disable_after_a_rename_hits_that_device_and_no_other(cloud):
    node = gpu_node(cloud, A)
    node.name += ".example.org"
    node.sync()
    other = gpu_node(cloud, A)
    assert disable(node, GPU_A).applied
    assert (node.offered(), other.offered()) == ({GPU_A: 0}, {GPU_A: 1})


def test_a_wiped_database_is_rebuilt_and_releases_nothing(cloud):
    pulled = "0000:d8:00.0"
    node = gpu_node(cloud, A, B, C, pulled)
    disable(node, GPU_A)
    node.boot(GPU_B)
    before = uuids(node)

    cloud.lose_database()
    node.tree.remove(pulled)
    node.sync()

    assert {name: row.uuid for name, row in node.devices().items()} == before
    assert holds(node) == {GPU_A: {"recovered"}, GPU_B: {"allocated"}, f"gpu_{pulled}": {"missing"}}
    assert_settled(node, {GPU_A: 0, GPU_B: 0, GPU_C: 1, f"gpu_{pulled}": 0})


def test_a_huawei_ascend_gets_a_provider_named_after_its_host(cloud):
    node = cloud.add_node()
    node.tree.add_pci(A, "19e5:d100", "120000")
    node.sync()
    assert node.providers()[f"pci_{A}"].name == f"pci_{A}@{node.name}"
    assert_settled(node, {f"pci_{A}": 1})
