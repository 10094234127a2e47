"""Nothing dirty is handed on, and nothing is erased but the card that a tenant had."""

import pytest

from accel_agent.common import names
from accel_agent.common.errors import Conflict
from accel_drivers.testing import FUNCTION_ID
from tests.support.hosts import GPU_A, A, B, clean, clear, disable, enable, holds, serial, vouch
from tests.support.steps import grants, node_with, reconfigure, settle

FPGA, DRIVE = f"fpga_{A}", f"pci_{A}"
DRIVES = "[pci]\ninclude = 144d:a80a\n"
QUICKASSIST = "[pci]\ninclude = 8086:4940\n"
ECC_OFF = f'{{"{A}": {{"ecc_off": 1}}}}'


def add_drive(tree, number=None, driver="vfio-pci", address=A):
    files = {"nvme/nvme0/serial": f"S{number}"} if number and driver == "nvme" else {}
    tree.add_pci(address, "144d:a80a", "010802", driver=driver, files=files)


def enrolled(node, name=DRIVE):
    vouch(node, name)
    return node


def cleaner(driver, eraser):
    return f"[hardware]\nclean_command = {driver}={eraser.path}\n"


def use(node, name, **profile):
    node.delete(node.boot(name, **profile))
    settle(node)


@pytest.mark.parametrize(
    ("name", "add", "config"),
    [
        (FPGA, lambda tree: tree.add_fpga(A), ""),
        (
            FPGA,
            lambda tree: tree.add_fpga(A, files={"reset": ""}),
            "[hardware]\nreset_drivers=fpga",
        ),
        (DRIVE, add_drive, DRIVES),
        (GPU_A, lambda tree: tree.add_gpu(A, "10de:2684"), ""),
    ],
    ids=["fpga", "only reset", "drive", "gpu without ecc"],
)
def test_a_card_that_keeps_data_is_withheld_until_an_operator_vouches(cloud, name, add, config):
    node = enrolled(node_with(cloud, add, config + "\n"), name)
    use(node, name)
    assert not grants(node, name)
    reason = node.devices()[name].reasons()
    assert all(way in reason for way in ("clean_command", "--data-erased", "reuse_uncleaned"))

    clear(node, name)
    assert holds(node) == {name: {"dirty"}}
    assert "taken to be gone" in vouch(node, name).note
    settle(node)
    assert grants(node, name)
    assert names.DIRTY not in node.providers()[name].traits


def test_a_data_centre_gpu_returns_at_once_and_its_use_is_history(cloud):
    node = node_with(cloud, lambda tree: tree.add_gpu(A))
    first = node.boot(GPU_A)
    node.delete(first)
    second = node.boot(GPU_A)
    ended, current = cloud.attachments()
    assert (ended.instance_uuid, ended.device_id, ended.request_id) == (first, None, None)
    assert ended.bound_at <= ended.unbound_at <= ended.ended_at
    assert (current.instance_uuid, current.ended_at) == (second, None)


@pytest.mark.parametrize("config", ["", "[hardware]\nreset_drivers = gpu\n"], ids=["", "reset"])
def test_a_gpu_whose_tenant_turned_ecc_off_is_dirty_once_that_shows(cloud, config):
    node = node_with(cloud, lambda t: t.add_gpu(A, driver="nvidia", files={"reset": ""}), config)
    use(node, GPU_A)
    node.tree.record_answer("nvml", ECC_OFF)
    node.sync()
    assert holds(node) == {GPU_A: {"dirty"}}


@pytest.mark.parametrize("way_out", ["cleaner", "opt-out"])
def test_a_cleaner_or_the_opt_out_ends_the_hold_too(cloud, eraser, way_out):
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    use(node, FPGA)
    ways = {"cleaner": cleaner("fpga", eraser), "opt-out": "[fpga]\nreuse_uncleaned = 8086\n"}
    reconfigure(node, ways[way_out])
    use(node, FPGA)
    assert (grants(node, FPGA), eraser.runs) == (True, 2 if way_out == "cleaner" else 0)


def test_a_function_is_not_believed_after_a_guest_had_the_card(cloud):
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    trait = f"{names.FUNCTION}INTEL_{FUNCTION_ID.upper()}"
    assert trait in node.providers()[FPGA].traits
    use(node, FPGA, **{"accel:function_id": FUNCTION_ID})
    vouch(node, FPGA)
    assert trait not in node.providers()[FPGA].traits

    cloud.lose_database()
    node.sync()
    assert trait not in node.providers()[FPGA].traits
    with pytest.raises(Conflict, match="program_fpgas is off"):
        node.boot(FPGA, **{"accel:function_id": FUNCTION_ID})


def test_the_hosts_own_drive_is_not_erased_after_the_database_is_lost(cloud, eraser):
    node = node_with(cloud, lambda t: add_drive(t, 1, "nvme"), DRIVES + cleaner("pci", eraser))
    cloud.lose_database()
    node.sync()
    enable(node, DRIVE)
    settle(node)
    assert (holds(node), eraser.runs) == ({DRIVE: {"driver", "new"}}, 0)


def test_a_dirty_card_stays_dirty_when_the_database_is_lost(cloud):
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    use(node, FPGA)
    cloud.lose_database()
    node.sync()
    enable(node, FPGA)
    assert (holds(node), grants(node, FPGA)) == ({FPGA: {"dirty"}}, False)


def test_a_bound_card_stays_disabled_when_the_database_is_lost(cloud):
    node = node_with(cloud, lambda tree: tree.add_gpu(A))
    instance = node.boot(GPU_A)
    disable(node, GPU_A)
    cloud.lose_database()
    node.sync()
    node.delete(instance)
    node.sync()
    assert holds(node) == {GPU_A: {"recovered"}}


@pytest.mark.parametrize("tenants_serial", [None, 1])
def test_a_drive_of_the_hosts_at_a_dirty_drives_address_is_not_erased(
    cloud, eraser, tenants_serial
):
    config = f"[pci]\ninclude = 144d:a80a{f', {A}' if tenants_serial else ''}\n"
    driver = "nvme" if tenants_serial else "vfio-pci"
    node = enrolled(node_with(cloud, lambda t: add_drive(t, tenants_serial, driver), config))
    use(node, DRIVE)
    node.tree.remove(A)
    add_drive(node.tree, 2, "nvme")
    reconfigure(node, config + cleaner("pci", eraser))
    assert not grants(node, DRIVE)
    clear(node, DRIVE)
    settle(node)
    assert eraser.runs == 0


def test_a_card_that_replaces_a_dirty_one_waits_for_an_operator_and_is_not_erased(cloud, eraser):
    node = node_with(cloud, lambda tree: tree.add_fpga(A, **serial(1)))
    use(node, FPGA)
    node.tree.remove(A)
    node.tree.add_fpga(A, **serial(2))
    reconfigure(node, cleaner("fpga", eraser))
    assert holds(node) == {FPGA: {"new"}}
    vouch(node, FPGA)
    settle(node)
    assert (grants(node, FPGA), eraser.runs) == (True, 0)


@pytest.mark.parametrize("to_another_host", [False, True])
def test_a_dirty_card_that_moves_is_new_and_is_erased_only_on_an_order(
    cloud, eraser, to_another_host
):
    node = there = node_with(cloud, lambda tree: tree.add_fpga(A, **serial(1)))
    use(node, FPGA)
    node.tree.remove(A)
    if to_another_host:
        node.sync()
        there = node_with(cloud, lambda tree: None)
    there.tree.add_fpga(B, **serial(1))
    there.sync()
    assert not grants(there, f"fpga_{B}")
    reconfigure(there, cleaner("fpga", eraser))
    assert (grants(there, f"fpga_{B}"), eraser.runs) == (False, 0)
    clean(there, f"fpga_{B}")
    settle(there)
    assert (grants(there, f"fpga_{B}"), eraser.runs) == (True, 1)


@pytest.mark.parametrize("has_cleaner", [False, True])
def test_a_dirty_card_is_not_forgotten_until_it_is_vouched_for(cloud, eraser, has_cleaner):
    node = node_with(cloud, lambda tree: tree.add_fpga(A), cleaner("fpga", eraser) * has_cleaner)
    instance = node.boot(FPGA)
    node.tree.remove(A)
    node.delete(instance)
    uuid = node.devices()[FPGA].uuid
    for forget, what in (("purge_device", uuid), ("delete_host", node.name)):
        with pytest.raises(Conflict, match="is dirty or") as refusal:
            getattr(cloud.operations, forget)(what)
        assert refusal.value.error_code == "device_dirty"
    vouch(node, FPGA)
    cloud.operations.purge_device(uuid)
    assert [each.device_name for each in cloud.attachments()] == [f"{FPGA}@{node.name}"]


def test_clearing_a_failed_cleaning_never_calls_the_card_clean(cloud, eraser):
    node = node_with(cloud, lambda tree: tree.add_fpga(A), cleaner("fpga", eraser))
    eraser.break_down()
    use(node, FPGA)
    node.tree.remove(A)
    node.sync()
    clear(node, FPGA)
    assert holds(node) == {FPGA: {"missing", "dirty"}}


def test_a_hold_names_each_fault_that_a_clear_would_accept(cloud, eraser):
    node = node_with(cloud, lambda tree: tree.add_gpu(A), cleaner("gpu", eraser))
    eraser.break_down()
    use(node, GPU_A)
    for count in range(1, 12):
        node.tree.set_aer(A, fatal=count)
        node.sync()
    fault = node.devices()[GPU_A].holds["fault"]
    assert fault.startswith("cleaning failed")
    assert fault.endswith("10 fatal PCIe errors; 11 fatal PCIe errors")

    eraser.mend()
    clear(node, GPU_A)
    settle(node)
    assert grants(node, GPU_A)
    node.tree.set_responding(A, False)
    node.sync()
    assert not grants(node, GPU_A)


def test_clear_after_a_lost_database_keeps_a_running_tenants_dirt(cloud):
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    instance = node.boot(FPGA)
    cloud.lose_database()
    node.sync()
    assert "enable or clear it" in node.devices()[FPGA].reasons()
    clear(node, FPGA)
    cloud.conductor.sweep()
    cloud.placement.release(instance)
    cloud.conductor.sweep()
    settle(node)
    assert not grants(node, FPGA)


def test_putting_a_dirty_card_back_and_clearing_keeps_it_dirty(cloud):
    node = node_with(cloud, lambda tree: tree.add_fpga(A, **serial(1)))
    use(node, FPGA)
    for number in (2, 1):
        node.tree.remove(A)
        node.tree.add_fpga(A, **serial(number))
        node.sync()
    assert holds(node) == {FPGA: {"new"}}
    clear(node, FPGA)
    assert not grants(node, FPGA)


def test_accepting_a_swap_keeps_the_old_cards_dirt(cloud):
    node = node_with(cloud, lambda tree: tree.add_fpga(A, **serial(1)))
    node.boot(FPGA)
    node.tree.remove(A)
    node.tree.add_fpga(A, **serial(2))
    node.sync()
    clear(node, FPGA)
    assert "changed" in holds(node)[FPGA], "its guest would start with an unproved card"
    vouch(node, FPGA)
    assert holds(node) == {FPGA: {"dirty"}}
    node.tree.add_fpga(B, **serial(1))
    node.sync()
    assert not grants(node, f"fpga_{B}")


def test_dirt_of_a_whole_card_covers_its_vfs(cloud):
    node = node_with(cloud, lambda t: t.add_pci(A, "8086:4940", "0b4000"), QUICKASSIST)
    use(node, DRIVE)
    assert not grants(node, DRIVE)
    node.tree.add_vfs(A, 2)
    node.sync()
    assert not any(node.offered().values()), node.offered()


def test_dirt_of_a_vf_covers_its_card(cloud):
    node = node_with(cloud, lambda t: t.add_pci(A, "8086:4940", "0b4000"), QUICKASSIST)
    [vf] = node.tree.add_vfs(A, 1)
    node.sync()
    use(node, f"pci_{vf}")
    node.tree.remove(vf)
    (node.tree.path / node.tree.directory(A) / "virtfn0").unlink(missing_ok=True)
    node.sync()
    assert not any(node.offered().values()), node.offered()


def test_a_host_drive_at_a_dirty_address_can_be_cleared(cloud, eraser):
    node = enrolled(node_with(cloud, add_drive, DRIVES + cleaner("pci", eraser)))
    instance = node.boot(DRIVE)
    node.tree.remove(A)
    add_drive(node.tree, 2, "nvme")
    node.sync()
    node.delete(instance)
    assert "while the host uses it" in node.devices()[DRIVE].reasons()
    vouch(node, DRIVE)
    assert "dirty" not in holds(node)[DRIVE]


def test_dirt_that_the_binds_own_pass_finds_undoes_the_bind(cloud):
    node = node_with(cloud, lambda tree: tree.add_gpu(A, driver="nvidia"))
    node.delete(node.boot(GPU_A))
    node.tree.record_answer("nvml", ECC_OFF)
    with pytest.raises(Conflict, match="must be cleaned"):
        node.boot(GPU_A)
