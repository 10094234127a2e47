"""Cards that leave, fail, move or are swapped, and scans that cannot be trusted."""

import pytest

from accel_agent.common.errors import Conflict, NoAnswer
from tests.support.constants import GROUP
from tests.support.hosts import (
    A100,
    CHIPS,
    GPU_A,
    GPU_B,
    GPU_C,
    A,
    B,
    C,
    assert_settled,
    chip_node,
    clear,
    disable,
    gpu_node,
    holds,
    serial,
    uuids,
)

PORT, OTHER_PORT = "0000:00:01.0", "0000:00:02.0"
OLD, NEW = "0000:03:00.0", "0000:04:00.0"


@pytest.mark.parametrize("hold", ["boot", "claim"])
@pytest.mark.parametrize("other", [{"ids": A100}, serial(2)], ids=["model", "serial"])
def test_a_held_card_that_is_swapped_is_withheld_until_cleared(cloud, hold, other):
    node = cloud.add_node()
    node.tree.add_gpu(A, **serial(1))
    node.sync()
    instance = getattr(node, hold)(GPU_A)
    node.tree.remove(A)
    node.tree.add_gpu(A, **other)

    [directive] = node.sync().devices
    assert directive.changed
    assert "swapped while held" in directive.withheld
    node.delete(instance)
    assert_settled(node, {GPU_A: 0})
    clear(node, GPU_A)
    assert node.offered() == {GPU_A: 1}


def test_when_buses_renumber_and_a_disk_takes_a_bound_gpus_address_both_are_withheld(cloud):
    node = cloud.add_node()
    node.tree.add_gpu(OLD, port=PORT)
    node.sync()
    instance = node.boot(f"gpu_{OLD}")
    node.tree.remove(OLD)
    node.tree.add_pci(OLD, "144d:a808", "010802", port=OTHER_PORT, driver="nvme")
    node.tree.add_gpu(NEW, port=PORT)

    node.sync()
    for row in node.devices().values():
        assert f"moved from pci:{OLD} to pci:{NEW}" in row.reasons()
        assert node.claim(row.name) is None
    node.delete(instance)
    assert_settled(node, {f"gpu_{OLD}": 0, f"gpu_{NEW}": 0})
    clear(node, f"gpu_{NEW}")
    assert node.offered() == {f"gpu_{OLD}": 0, f"gpu_{NEW}": 1}


def test_when_buses_renumber_no_tenant_is_given_anothers_gpu_of_the_same_model(cloud):
    first, node = "0000:02:00.0", cloud.add_node()
    node.tree.add_gpu(first, port=OTHER_PORT)
    node.tree.add_gpu(OLD, port=PORT)
    node.sync()
    instances = [node.boot(f"gpu_{first}"), node.boot(f"gpu_{OLD}")]
    node.tree.remove(first)
    node.tree.remove(OLD)
    node.tree.add_gpu(OLD, port=OTHER_PORT)
    node.tree.add_gpu(NEW, port=PORT)

    assert [directive.changed for directive in node.sync().devices] == [True] * 3
    assert [node.claim(name) for name in node.devices()] == [None] * 3
    for instance in instances:
        node.delete(instance)
    assert set(node.offered().values()) == {0}


def test_a_disable_follows_a_card_that_moves_but_not_its_model(cloud):
    node = cloud.add_node()
    node.tree.add_gpu(A, **serial(1))
    node.sync()
    disable(node, GPU_A)
    node.tree.remove(A)
    node.tree.add_gpu(B, **serial(1))
    node.tree.add_gpu(C, **serial(2))
    node.sync()
    assert holds(node) == {GPU_A: {"disabled", "missing"}, GPU_B: {"disabled"}}
    assert_settled(node, {GPU_A: 0, GPU_B: 0, GPU_C: 1})


def test_a_card_that_moves_keeps_its_old_fault_beside_a_new_one(cloud):
    node = cloud.add_node()
    node.tree.add_gpu(A, **serial(1))
    node.tree.set_aer(A, fatal=1)
    node.sync()
    node.tree.remove(A)
    node.tree.add_gpu(B, **serial(1))
    node.tree.set_aer(B, fatal=2)
    node.sync()
    assert node.devices()[GPU_B].faults == ["1 fatal PCIe error", "2 fatal PCIe errors"]


def test_no_gpus_excluded_gpus_and_an_unreadable_bus_are_three_answers(cloud):
    def verdict(node):
        return next(v for v in cloud.host(node.name).verdicts if v["driver"] == "gpu")

    none, excluded = gpu_node(cloud), gpu_node(cloud, A, config="[gpu]\nexclude = 10de\n")
    blind = gpu_node(cloud, A, B)
    bus = blind.tree.path / "sys/bus/pci/devices"
    bus.rename(bus.with_name("hidden"))
    cloud.proxy.reset()
    blind.sync()

    assert (verdict(none)["status"], verdict(none)["detail"]) == ("ok", "no devices")
    assert "1 excluded" in verdict(excluded)["detail"]
    assert verdict(blind)["status"] == "failed"
    assert cloud.proxy.writes == []
    assert holds(blind) == {}


def test_removed_cards_are_withheld_after_one_pass_and_return_as_they_were(cloud):
    node = gpu_node(cloud, A, B, C)
    instance = node.boot(GPU_A)
    disable(node, GPU_B)
    before = uuids(node)
    for address in (A, B, C):
        node.tree.remove(address)
    node.sync()

    assert [node.claim(name) for name in (GPU_A, GPU_B, GPU_C)] == [None] * 3
    bound = node.devices()[GPU_A]
    assert (bound.state, bound.bindings[0].instance_uuid) == ("missing", instance)
    for address in (A, B, C):
        node.tree.add_gpu(address)
    node.sync()
    assert uuids(node) == before
    assert_settled(node, {GPU_A: 1, GPU_B: 0, GPU_C: 1})


def test_a_gpu_that_falls_off_the_bus_is_withheld_until_it_answers_again(cloud):
    node = gpu_node(cloud, A, B)
    node.tree.set_responding(A, False)
    node.tree.set_responding(B, False)
    node.tree.set(B, {"power/runtime_status": "suspended", "power_state": "D3cold"})
    [vf] = node.tree.add_vfs(node.tree.add_gpu(C, "8086:56c0"), 1)
    node.config = f"[gpu]\ninclude = 10de,{vf}\n"
    node.sync()
    assert "fallen off the bus" in node.devices()[GPU_A].reasons()
    assert node.offered() == {GPU_A: 0, GPU_B: 1, f"gpu_{vf}": 1}

    node.tree.set_responding(A, True)
    node.sync()
    assert node.offered()[GPU_A] == 1


def test_a_lasting_fault_outlives_its_counter_and_unknown_health_is_no_fault(cloud):
    node = gpu_node(cloud, A, B)
    node.tree.set_aer(A, fatal=1)
    (node.tree.path / node.tree.directory(B) / "config").unlink()
    node.sync()
    node.tree.set_aer(A, fatal=0)
    node.sync()

    assert node.devices()[GPU_B].spec.health.state == "unknown"
    assert node.devices()[GPU_A].reasons() == "1 fatal PCIe error"
    assert_settled(node, {GPU_A: 0, GPU_B: 1})
    clear(node, GPU_A)
    assert node.offered() == {GPU_A: 1, GPU_B: 1}


def test_a_cleared_fault_is_held_again_only_if_it_gets_worse(cloud):
    node = gpu_node(cloud, A)
    node.tree.set_aer(A, fatal=1)
    node.sync()
    clear(node, GPU_A)
    node.tree.add_gpu(B)
    node.sync()
    assert holds(node) == {}
    node.tree.set_aer(A, fatal=2)
    node.sync()
    assert holds(node) == {GPU_A: {"fault"}}


def test_a_typo_in_a_selector_keeps_the_binding_and_admits_a_new_device(cloud, caplog):
    node = gpu_node(cloud, A, config="[gpu]\ninclude = 10de\n")
    instance = node.boot(GPU_A)
    node.config = "[gpu]\ninclude = 10ed\n"
    node.tree.add_fpga(B)
    node.sync()

    assert f"{GPU_A}@{node.name} is withheld although it is bound" in caplog.text
    assert "10ed" in str(cloud.host(node.name).verdicts)
    assert node.claim(GPU_A) is None
    with pytest.raises(Conflict, match=instance):
        cloud.operations.purge_device(node.devices()[GPU_A].uuid)
    node.delete(instance)
    assert cloud.requests() == []
    assert node.offered() == {GPU_A: 0, f"fpga_{B}": 1}


def test_without_the_conductor_a_pass_withholds_and_never_creates_or_releases(cloud):
    node = gpu_node(cloud, A, B)
    node.tree.remove(B)
    node.sync()
    cloud.reports.down = True
    node.tree.remove(A)
    node.tree.add_gpu(B)
    node.tree.add_gpu(C)
    with pytest.raises(NoAnswer):
        node.sync()
    assert node.offered() == {GPU_A: 0, GPU_B: 0}

    cloud.reports.down = False
    node.tree.add_gpu(A)
    node.sync()
    assert_settled(node, {GPU_A: 1, GPU_B: 1, GPU_C: 1})


def test_without_the_conductor_a_missing_chip_closes_its_group(cloud):
    node = chip_node(cloud)
    cloud.reports.down = True
    node.tree.remove(CHIPS[0])
    with pytest.raises(NoAnswer):
        node.sync()
    assert node.offered() == {GROUP: 0}
    cloud.reports.down = False
    node.sync()
    assert_settled(node, {GROUP: 3})
