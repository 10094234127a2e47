"""Finding drives. `test_nvme_erasing` has the work for each use."""

import os
import tarfile

import pytest

from accel_drivers import Handle, Sysfs, actions, open_root, probes, retention
from accel_drivers.drivers.nvme import NvmeDriver, tool
from accel_drivers.scanning.capture import capture
from accel_drivers.testing import check_contract, make_scanner, scan
from accel_drivers.testing.peripherals import add_drive, add_partition, park_drive
from tests.drivers.helpers import as_placement_sees, by_address, offered, only, skipped
from tests.support import nvme_cli

DRIVE, HOSTS = "0000:5e:00.0", "0000:5f:00.0"
MODEL = "[nvme]\ninclude = 144d:a80a\n"


@pytest.mark.parametrize("include", [DRIVE, "144d", "144D:A80A"])
def test_a_blank_drive_is_offered_on_the_hosts_driver_and_on_vfio(tree, include):
    add_drive(tree, DRIVE, "S1")
    device = only(scan(tree, f"[nvme]\ninclude = {include}"))
    assert (device.name, device.kind, device.unusable) == (f"nvme_{DRIVE}", "NVME", None)
    assert (device.resource_class, device.traits) == ("CUSTOM_NVME_144D_A80A", ("OWNER_CYBORG",))
    assert (device.serial, device.handles) == ("S1", (Handle("PCI", DRIVE),))
    assert device.driver_work
    assert retention.keeps_data(device)
    assert issubclass(NvmeDriver, actions.Prepares)

    park_drive(tree, DRIVE)
    parked = only(scan(tree, f"[nvme]\ninclude = {include}"))
    assert (as_placement_sees(parked), parked.unusable) == (as_placement_sees(device), None)


def _hold(tree, disk):
    tree.write(f"sys/class/block/{disk}/holders/dm-0", "")


def _swap(tree, disk):
    tree.write("proc/swaps", f"Filename Type Size Used Priority\n/dev/{disk}  partition 1 0 -2")


def _drive_from_user_space(tree, disk):
    park_drive(tree, HOSTS)
    tree.bind(HOSTS, "uio_pci_generic")


@pytest.mark.parametrize("multipath", [False, True])
@pytest.mark.parametrize("include", ["144d:a80a", f"{DRIVE}, {HOSTS}"])
@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (lambda tree, disk: add_partition(tree, disk, mounted=True), "mounted file system"),
        (_hold, "dm-0"),
        (_swap, "swap"),
        (_drive_from_user_space, "uio_pci_generic"),
    ],
)
def test_the_hosts_own_drive_is_withheld_however_it_is_named(tree, use, reason, include, multipath):
    add_drive(tree, DRIVE, "S1", 1, multipath=multipath)
    use(tree, add_drive(tree, HOSTS, "S2", 11, multipath=multipath))
    found = scan(tree, f"[nvme]\ninclude = {include}")
    assert offered(found) == [DRIVE]
    assert reason in by_address(found)[HOSTS].host_use


@pytest.mark.parametrize("multipath", [False, True])
def test_a_drive_with_partitions_is_withheld_but_may_be_erased(tree, multipath):
    add_partition(tree, add_drive(tree, DRIVE, "S1", multipath=multipath))
    device = only(scan(tree, MODEL))
    assert "the partition nvme0n1p1" in device.withheld
    assert (device.host_use, device.in_use) == (None, None)


def test_what_udev_found_withholds_a_drive_and_leaves_its_serial_out_of_captures(tree, tmp_path):
    add_drive(tree, DRIVE, "SECRET")
    tree.write("run/udev/data/b259:0", "E:ID_SERIAL_SHORT=SECRET\nE:ID_FS_TYPE=")
    assert offered(scan(tree, MODEL)) == [DRIVE]
    tree.write("run/udev/data/b259:0", "E:ID_SERIAL_SHORT=SECRET\nE:ID_FS_TYPE=zfs_member")
    archive = tmp_path / "capture.tar.gz"
    assert (
        "holds zfs_member data" in only(capture(make_scanner(MODEL), tree.path, archive)).withheld
    )
    with open_root(archive) as root:
        assert "holds zfs_member data" in only(scan(root, MODEL)).withheld
    with tarfile.open(archive) as tar:
        assert not any(b"SECRET" in tar.extractfile(m).read() for m in tar if m.isfile())


@pytest.mark.parametrize("include", [DRIVE, "0000:5e:00.4", "144d:a80a"])
def test_no_function_of_a_drive_with_sr_iov_is_offered(tree, include):
    add_drive(tree, DRIVE, "S1")
    tree.add_vfs(DRIVE, 2)
    found = scan(tree, f"[nvme]\ninclude = {include}")
    assert not found.devices
    assert "could erase the others" in skipped(found)[DRIVE]


def test_two_ports_of_one_drive_are_withheld(tree):
    add_drive(tree, DRIVE, "S1", 0)
    add_drive(tree, HOSTS, "S1", 1)
    subsystems = "sys/devices/virtual/nvme-subsystem"
    (tree.path / subsystems / "nvme-subsys1/nvme1").unlink()
    tree.link(f"{subsystems}/nvme-subsys0/nvme1", tree.directory(HOSTS) / "nvme/nvme1")
    reasons = {device.withheld for device in scan(tree, MODEL).devices}
    assert reasons == {"its controllers nvme0, nvme1 share one subsystem, and so one erase"}


def test_a_dead_controller_is_withheld(tree):
    add_drive(tree, DRIVE, "S1")
    tree.set(DRIVE, {"nvme/nvme0/state": "dead"})
    assert only(scan(tree, MODEL)).withheld == "its controller is dead"


def test_a_machine_without_nvme_cli_withholds_its_drives(tree):
    add_drive(tree, DRIVE, "S1")
    tree.record_answer("nvme-cli", "False")
    assert only(scan(tree, MODEL)).withheld == tool.NOT_INSTALLED


def test_a_live_scan_names_an_old_nvme_cli_and_the_agents_starts_no_process(
    tree, tmp_path, monkeypatch
):
    add_drive(tree, DRIVE, "S1")
    add_partition(tree, add_drive(tree, HOSTS, "S2", 1))
    monkeypatch.setattr(os.path, "ismount", lambda path: True)
    asked = tmp_path / "asked"
    for release, drives in (("1.10", []), ("1.11", [DRIVE])):
        script = f"echo $@ >> {asked}; echo nvme version {release}"
        nvme_cli.install_script(tmp_path / "bin", monkeypatch, script)
        found = scan(tree, MODEL, ["nvme"])
        reason = by_address(found)[HOSTS].withheld
        assert (offered(found), "partition" in reason) == (drives, True)
        assert ("install nvme-cli 1.11 or newer" in reason) == (not drives)
        make_scanner(MODEL, ["nvme"]).scan(tree.path, probes.FromMemory(Sysfs(tree.path), {}))
    assert asked.read_text().split() == ["version"] * 2


def test_a_write_protected_drive_is_withheld(tree):
    tree.write(f"sys/class/block/{add_drive(tree, DRIVE, 'S1')}/ro", 1)
    assert "nvme0n1 is read-only" in only(scan(tree, MODEL)).withheld


def test_nothing_but_a_drive_is_taken_and_exclude_wins(tree):
    add_drive(tree, DRIVE, "S1")
    tree.add_pci(HOSTS, "144d:1234", "010400")
    found = scan(tree, f"[nvme]\ninclude = 144d, 144d:1234\nexclude = {DRIVE}")
    assert not found.devices
    assert skipped(found) == {
        DRIVE: f"excluded by [nvme] exclude = {DRIVE}",
        HOSTS: "not an NVMe drive",
    }


def test_unless_included_a_drive_is_left_to_the_pci_driver(tree):
    add_drive(tree, DRIVE, "S1", 0)
    add_drive(tree, HOSTS, "S2", 1)
    assert (scan(tree).devices, scan(tree).skipped) == ((), ())
    by_pci = f"[pci]\ninclude = {DRIVE}, {HOSTS}\n"
    assert [device.driver for device in scan(tree, by_pci).devices] == ["pci", "pci"]
    both = scan(tree, f"{by_pci}[nvme]\ninclude = {DRIVE}")
    assert [device.driver for device in both.devices] == ["nvme", "pci"]


def test_an_inspur_drive_has_cyborgs_traits(tree):
    add_drive(tree, DRIVE, "S1", ids="1bd4:1001")
    traits = only(scan(tree, "[nvme]\ninclude = 1bd4")).traits
    assert {"CUSTOM_SSD_INSPUR", "CUSTOM_SSD_PRODUCT_ID_1001"} < set(traits)


def test_it_keeps_the_contract(tree):
    add_drive(tree, DRIVE, "S1", 0, multipath=True)
    add_partition(tree, add_drive(tree, HOSTS, "S2", 1), mounted=True)
    add_drive(tree, "0000:60:00.0", "S3", 2)
    tree.write("run/udev/data/b259:32", "E:ID_FS_TYPE=LVM2_member")
    assert offered(check_contract(make_scanner(MODEL, ["nvme"]), tree, rounds=200)) == [DRIVE]


def test_with_nothing_named_the_three_drivers_do_not_even_list_the_bus(tmp_path):
    found = scan(tmp_path, drivers=["nvme", "nic", "mdev"])
    assert [(v.status, v.detail, v.warnings) for v in found.verdicts] == [
        ("ok", "no devices", ())
    ] * 3
