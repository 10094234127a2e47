"""A device that keeps data is neither offered nor erased while nothing proves it clean."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.db.models import Attachment, now
from accel_drivers.testing.peripherals import add_partition, park_drive
from tests.support.constants import NOWHERE
from tests.support.hosts import GPU_A, A, B, C, clear, holds, serial, vouch
from tests.support.steps import (
    addresses,
    fall_silent,
    grants,
    insert_drive,
    node_with,
    reconfigure,
    settle,
)

NVME, FPGA = f"nvme_{A}", f"fpga_{A}"


def post(api, node, name, action, status=200, **body):
    return api.expect(status, "POST", f"/accel/devices/{name}@{node.name}/{action}", body)


def in_bulk(api, node, action, **body):
    """By name, whether each device that the filter chose was changed, or its error code."""
    body["filters"] = {"host": node.name}
    devices = api.expect(200, "POST", f"/accel/maintenance/{action}", body)["devices"]
    return {d["name"].partition("@")[0]: d["error_code"] or d["changed"] for d in devices}


def pull_drive(node, address=A):
    park_drive(node.tree, address)
    node.tree.remove(address)


def dirty_drive(drive_host, serial_number="S1"):
    """A host whose drive was pulled out between its tenant's delete and the erase."""
    node = drive_host(serial_number)
    vouch(node, NVME)
    instance = node.boot(NVME)
    pull_drive(node)
    node.sync()
    node.delete(instance)
    return node


def dirty_fpga(cloud, config="", **options):
    node = node_with(cloud, lambda tree: tree.add_fpga(A, **options), config)
    node.delete(node.boot(FPGA))
    return node


def test_a_drive_with_raw_data_is_neither_offered_nor_erased(api, drive_host):
    node = drive_host("S1")
    settle(node)
    assert not grants(node, NVME)
    post(api, node, NVME, "clear")
    settle(node)
    assert (holds(node), grants(node, NVME), node.drive.writes) == ({NVME: {"new"}}, False, [])


def test_one_command_enrols_a_host_and_can_be_repeated(api, drive_host):
    node = drive_host("S1")
    blank, mounted = node.drive, insert_drive(node, "S2", B, 1)
    add_partition(node.tree, node.disk, mounted=True)
    node.tree.add_gpu(C)
    node.sync()
    expected = {NVME: True, f"nvme_{B}": "accel.device_withheld"}
    assert in_bulk(api, node, "clean", dry_run=True) == expected
    settle(node)
    assert (blank.writes, holds(node)[NVME]) == ([], {"new"})

    assert in_bulk(api, node, "clean") == expected
    settle(node)
    assert (blank["dirty"], mounted.writes) == ([], [])
    node.boot(NVME)
    assert in_bulk(api, node, "clean") == {f"nvme_{B}": "accel.device_withheld"}
    assert in_bulk(api, node, "clear", data_erased=True) == {f"nvme_{B}": "accel.device_held"}
    assert "is held by the instance" in post(api, node, NVME, "clean", 409)


def test_an_order_lapses_when_another_drive_takes_the_slot(api, drive_host):
    node = drive_host("S1")
    node.wire.down = True
    post(api, node, NVME, "clean")
    pull_drive(node)
    other = insert_drive(node, "S2")
    settle(node)
    assert (holds(node), other.writes) == ({NVME: {"new"}}, [])


def test_a_card_with_no_eraser_is_not_called_clean(api, cloud):
    node = dirty_fpga(cloud, "[hardware]\nreset_drivers = fpga\n", files={"reset": ""})
    answer = api.send("POST", f"/accel/devices/{FPGA}@{node.name}/clean")
    assert (answer.status_code, answer.json["error"]["error_code"]) == (409, "accel.no_cleaner")


def test_a_reboot_and_a_hidden_serial_are_not_new(drive_host):
    node = drive_host("S1")
    vouch(node, NVME)
    park_drive(node.tree, A)
    reconfigure(node, node.config)
    assert (holds(node), grants(node, NVME)) == ({}, True)


@pytest.mark.parametrize("where", ["its own host", "another host"])
def test_an_equal_serial_never_starts_a_cleaner_on_what_the_host_uses(cloud, eraser, where):
    config = f"[pci]\ninclude = {A}\n[hardware]\nclean_command = pci={eraser.path}\n"

    def add(tree):
        tree.add_pci(A, "144d:a80a", "010802", driver="nvme", files={"nvme/nvme0/serial": "S1"})

    def mount(tree):
        insert_drive(type("Node", (), {"tree": tree})(), "S1")
        add_partition(tree, "nvme0n1", mounted=True)

    node = node_with(cloud, add, config)
    if "new" in holds(node).get(f"pci_{A}", ()):
        vouch(node, f"pci_{A}")
    instance = node.boot(f"pci_{A}")
    node.tree.remove(A)
    if where == "its own host":
        mount(node.tree)
    node.delete(instance)
    settle(node if where == "its own host" else node_with(cloud, mount, config))
    assert eraser.runs == 0


@pytest.mark.parametrize("late", ["old host", "serial"])
def test_a_dirty_drive_that_moves_is_not_offered(drive_host, late):
    old, new = drive_host("S1"), drive_host()
    vouch(old, NVME)
    old.boot(NVME)
    insert_drive(new, "S1")
    if late == "serial":
        park_drive(new.tree, A)
    settle(new)
    assert (grants(new, NVME), new.drive.writes) == (False, [])


def test_a_dirty_card_whose_serial_shows_late_is_withheld_then(cloud):
    dirty_fpga(cloud, **serial(41))
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    node.tree.set(A, serial(41)["files"])
    node.sync()
    assert (grants(node, FPGA), holds(node)) == (False, {FPGA: {"new"}})


def test_a_drive_with_the_same_serial_takes_neither_dirt_nor_history(api, drive_host):
    node = dirty_drive(drive_host, "JUNK")
    insert_drive(node, "JUNK", B, 1)
    settle(node)
    insert_drive(node, "JUNK")
    settle(node)
    assert not grants(node, NVME)
    assert holds(node) == {NVME: {"new", "dirty"}, f"nvme_{B}": {"new"}}
    history = api.get(f"/accel/devices/nvme_{B}@{node.name}/history")["history"]
    assert {entry["device"] for entry in history} == {f"nvme_{B}@{node.name}"}


def test_a_guest_does_not_start_with_a_drive_that_may_be_another(api, drive_host):
    node = drive_host("S1")
    vouch(node, NVME)
    instance = node.boot(NVME)
    pull_drive(node)
    node.sync()
    insert_drive(node, "S2")
    park_drive(node.tree, A)
    node.sync()
    assert addresses(api, instance) == [NOWHERE]
    clear(node, NVME)
    assert (addresses(api, instance), holds(node)) == ([A], {NVME: {"new", "dirty"}})


def test_a_dirty_card_without_a_serial_is_doubted_at_another_address(cloud):
    node = dirty_fpga(cloud)
    node.tree.remove(A)
    node.tree.add_fpga(B)
    node.sync()
    assert not grants(node, f"fpga_{B}")
    other = node_with(cloud, lambda tree: tree.add_fpga(B))
    assert grants(other, f"fpga_{B}")


def test_a_drive_that_a_stranger_had_open_is_new(drive_host):
    node = drive_host("S1")
    if holds(node):
        vouch(node, NVME)
    park_drive(node.tree, A)
    for enabled in (1, 0):
        node.tree.set(A, {"enable": enabled})
        settle(node)
    assert (grants(node, NVME), holds(node)) == (False, {NVME: {"new"}})


def test_a_card_that_a_stranger_had_stays_new_wherever_it_turns_up(cloud):
    def add(tree):
        tree.add_gpu(A, "10de:2684", driver="vfio-pci", **serial(7))

    node = node_with(cloud, add)
    node.tree.set(A, {"enable": 1})
    node.sync()
    node.tree.remove(A)
    node.sync()
    assert holds(node_with(cloud, add)) == {GPU_A: {"new"}}


def test_the_last_tenants_process_is_no_stranger(cloud, eraser):
    config = f"[hardware]\nclean_command = gpu={eraser.path}\n"
    node = node_with(cloud, lambda tree: tree.add_gpu(A, "10de:2684", driver="vfio-pci"), config)
    instance = node.boot(GPU_A)
    node.tree.set(A, {"enable": 1})
    node.delete(instance)
    settle(node)
    assert eraser.runs == 0
    node.tree.set(A, {"enable": 0})
    settle(node)
    assert (eraser.runs, grants(node, GPU_A)) == (1, True)


def test_two_operators_who_clear_a_fault_give_up_no_data(cloud):
    node = dirty_fpga(cloud)
    node.tree.set_aer(A, fatal=1)
    node.sync()
    for _ in range(2):
        clear(node, FPGA)
    assert (grants(node, FPGA), holds(node)) == (False, {FPGA: {"dirty"}})


def test_a_clear_for_a_guest_that_was_just_deleted_gives_up_no_data(cloud):
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    instance = node.boot(FPGA)
    fall_silent(cloud)
    node.delete(instance)
    clear(node, FPGA)
    settle(node)
    assert not grants(node, FPGA)


def test_a_word_about_the_data_covers_neither_a_present_tenant_nor_a_filters_choice(api, cloud):
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    instance = node.boot(FPGA)
    assert not post(api, node, FPGA, "clear", data_erased=True)["changed"]
    node.delete(instance)
    assert in_bulk(api, node, "clear", data_erased=True) == {}
    assert post(api, node, FPGA, "clear", data_erased=True, dry_run=True)["ended"] == ["dirty"]
    assert not grants(node, FPGA)
    post(api, node, FPGA, "clear", data_erased=True)
    assert grants(node, FPGA)


def test_a_gpu_that_was_seen_with_ecc_off_keeps_data_on_vfio(cloud):
    def add(tree):
        tree.add_gpu(A, "10de:20b0", driver="nvidia")
        tree.record_answer("nvml", f'{{"{A}": {{"ecc_off": 1}}}}')

    node = node_with(cloud, add)
    node.tree.bind(A, "vfio-pci")
    node.tree.record_answer("nvml", "{}")
    node.sync()
    node.delete(node.boot(GPU_A))
    assert not grants(node, GPU_A)


@pytest.mark.parametrize("backup_is_seen", [False, True])
def test_a_restore_under_a_running_conductor_loses_no_dirt(cloud, backup_is_seen):
    node = node_with(cloud, lambda tree: tree.add_fpga(A))
    backup, bystander = cloud.backup(), cloud.conductor
    if not backup_is_seen:
        cloud.conductor = cloud.new_conductor()
    node.delete(node.boot(FPGA))
    cloud.restore(backup, restart=False)
    cloud.conductor = bystander
    settle(node)
    assert (grants(node, FPGA), holds(node)) == (False, {FPGA: {"dirty"}})
    assert "CUSTOM_ACCEL_DIRTY" in node.providers()[FPGA].traits


def test_a_restore_loses_no_doubt_and_starts_no_cleaner(drive_host, cloud):
    node = drive_host("S1")
    vouch(node, NVME)
    backup = cloud.backup()
    pull_drive(node)
    node.sync()
    insert_drive(node, "S1")
    node.sync()
    cloud.restore(backup)
    settle(node)
    assert (holds(node), node.drive.writes) == ({NVME: {"new"}}, [])


def test_a_dirty_card_that_was_replaced_is_never_forgotten(cloud):
    node = dirty_fpga(cloud, **serial(1))
    node.tree.remove(A)
    node.tree.add_fpga(A, **serial(2))
    node.sync()
    clear(node, FPGA)
    long_ago = now() - timedelta(days=4000)
    cloud.execute(sa.update(Attachment).values(ended_at=long_ago))
    cloud.conductor.sweep()
    elsewhere = node_with(cloud, lambda tree: tree.add_fpga(A, **serial(1)))
    assert not grants(elsewhere, FPGA)
