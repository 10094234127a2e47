"""The nvme and mdev drivers, with real nvme-cli and the kernel's NVMe, VFIO and mdev code.

No nested guest runs. A tenant's work is done through the host's driver while the drive is bound.
"""

import contextlib
import os
import struct
import subprocess

import pytest

from tests.vm.devices import Gpu
from tests.vm.machine import HOSTS_DRIVE, NAMESPACE_BYTES, PCI_SLOTS, TENANTS_DRIVE

DRIVE, MDEV = f"nvme_{TENANTS_DRIVE}", f"mdev_{PCI_SLOTS[3]}"
PATH = f"/sys/bus/pci/devices/{TENANTS_DRIVE}"
CONTROLLER = f"/dev/$(ls {PATH}/nvme)"
SECRET = b"a tenant's secret"
SECTIONS = {
    "nvme": {"include": "1b36:0010"},
    "mdev": {"types": f"{PCI_SLOTS[3]}=fakevgpu-1"},
    "hardware": {"driver_work": "nvme", "manage_mdevs": True},
}
# In front of the real nvme-cli. It can pause an erase, or hide that the drive has Format.
WRAPPER = """#!/bin/sh
case "$*" in
admin-passthru*--namespace-id=2*) while [ -e /run/pause ]; do sleep 1; done ;;
id-ctrl*) [ -e /run/no-format ] && { /usr/sbin/nvme "$@" | sed s/266,/264,/; exit; } ;;
esac
exec /usr/sbin/nvme "$@"
"""
PAUSED = "pgrep -f '/usr/local/bin/nvme [a]dmin-passthru.*--namespace-id=2'"
_PARTITION = struct.pack("<4xB3xII", 0x83, 2048, 4096).ljust(64, b"\0") + b"\x55\xaa"


def disk(address, nsid=1):
    return f"/dev/disk/by-path/pci-{address}-nvme-{nsid}"


@pytest.fixture(scope="module", autouse=True)
def hosts_data(guest):
    """The host's own drive is mounted, in a mount namespace that the agent does not see."""
    file = guest.machine.media["host"]
    path = f"{os.environ['PATH']}:/usr/sbin"
    subprocess.run(["mkfs.ext4", "-qF", file], check=True, env={"PATH": path})
    mount = f"mount -t ext4 -o ro {disk(HOSTS_DRIVE)} /mnt; exec sleep 1d"
    guest.run(f"mkdir -p /mnt; systemd-run -u owner unshare -m sh -ec '{mount}'")
    guest.machine.wait_for("ls /sys/fs/ext4 | grep nvme")
    guest.machine.write("/usr/local/bin/nvme", WRAPPER)
    guest.run("chmod +x /usr/local/bin/nvme; modprobe vfio-pci")
    guest.configure(SECTIONS, "hardware.conf", "nvme.conf")
    guest.restart_agent()
    yield file.read_bytes()
    guest.run("systemctl stop owner")


@pytest.fixture
def request_(guest, hosts_data):
    """A bound drive with a partition and a secret, and another in a detached namespace."""
    enrol(guest)
    guest.wait_until_offered(DRIVE, 1)
    request = guest.control.bind(DRIVE)
    fill = f"""
import os
for node in ("{disk(TENANTS_DRIVE, 1)}", "{disk(TENANTS_DRIVE, 2)}"):
    file = os.open(node, os.O_WRONLY)
    os.pwrite(file, {_PARTITION!r}, 446)
    for offset in (4096, {NAMESPACE_BYTES - len(SECRET)}):
        os.pwrite(file, {SECRET!r}, offset)
    os.fsync(file)
"""
    guest.machine.write("/run/fill.py", fill)
    guest.run("udevadm settle; python3 -S /run/fill.py; udevadm settle")
    guest.run(f"nvme detach-ns {CONTROLLER} --namespace-id=2 --controllers=0")
    assert secrets(guest) == [2, 2]
    yield request

    assert guest.control.offered(f"nvme_{HOSTS_DRIVE}") == 0
    assert guest.machine.media["host"].read_bytes() == hosts_data


def enrol(guest):
    """`openstack accel device clean --host`. Returns the names of the drives that it erases."""
    guest.wait_until(lambda: guest.control.provider(DRIVE), "the drive's provider")
    body = {"filters": {"host": guest.control.host}}
    devices = guest.control.call("POST", "/accel/maintenance/clean", body)["devices"]
    return [device["name"].partition("@")[0] for device in devices if device["changed"]]


def secrets(guest):
    """How many each namespace has, as QEMU's files show it."""
    return [guest.machine.media[name].read_bytes().count(SECRET) for name in ("tenant1", "tenant2")]


def assert_blank_once_offered(guest):
    guest.wait_until_offered(DRIVE, 1)
    for name in ("tenant1", "tenant2"):
        assert not any(guest.machine.media[name].read_bytes())
    assert guest.run(f"nvme list-ns {CONTROLLER} | grep -c 0x") == "2"


def move_to(guest, driver):
    """As libvirt does when a guest starts and stops."""
    guest.run(
        f"echo {driver} > {PATH}/driver_override; echo {TENANTS_DRIVE} > {PATH}/driver/unbind"
    )
    guest.run(f"echo {TENANTS_DRIVE} > /sys/bus/pci/drivers_probe; readlink {PATH}/driver")


def withheld(guest, name):
    path = f"/accel/devices/{guest.control.provider(name).uuid}"
    return str(guest.control.call("GET", path)["device"]["holds"])


def sync(guest):
    guest.control.call("POST", f"/accel/hosts/{guest.control.host}/sync")


@contextlib.contextmanager
def held_exclusively(guest, node):
    script = (
        f"import os, time; os.open('{node}', os.O_EXCL); open('/run/held', 'w'); time.sleep(1e5)"
    )
    guest.run(f'rm -f /run/held; systemd-run -u exclusive python3 -Sc "{script}"')
    guest.machine.wait_for("test -e /run/held")
    try:
        yield
    finally:
        guest.run("systemctl stop exclusive")


def test_a_new_drive_with_raw_data_is_never_erased_unasked_and_one_command_enrols_a_blank_one(
    guest, hosts_data, tmp_path
):
    dd = f"dd of={disk(TENANTS_DRIVE)} bs=4096 seek=1 count=1 conv=fsync"
    guest.run(f'printf %s "{SECRET.decode()}" | {dd}')
    guest.restart_agent()
    everything = {"filters": {"host": guest.control.host}}
    guest.control.call("POST", "/accel/maintenance/clear", everything)
    guest.control.call("POST", "/accel/maintenance/clean", {**everything, "dry_run": True})
    # A drive that comes back from vfio-pci looks as if a guest had had it.
    for driver in ("vfio-pci", "nvme"):
        move_to(guest, driver)
        sync(guest)
    guest.machine.wait_for(f"test -e {disk(TENANTS_DRIVE)}")
    guest.wait_until(lambda: "precheck" not in withheld(guest, DRIVE), "the drive's check")
    sync(guest)
    assert "new to its slot" in withheld(guest, DRIVE)
    assert (guest.control.offered(DRIVE), secrets(guest)) == (0, [1, 0])

    guest.run(f"{dd} if=/dev/zero")
    command = "accel", "device", "clean", "--host", guest.control.host, "--yes"
    done = guest.control.openstack(tmp_path, *command)
    assert f"{DRIVE}@{guest.control.host}: being cleaned" in done.stdout, done.stderr
    # `include` names the model of the host's own drive too, which is refused.
    assert (done.returncode, f"nvme_{HOSTS_DRIVE} cannot be cleaned" in done.stderr) == (1, True)
    assert_blank_once_offered(guest)
    assert enrol(guest) == []
    assert guest.control.offered(f"nvme_{HOSTS_DRIVE}") == 0
    assert guest.machine.media["host"].read_bytes() == hosts_data


def test_a_drive_is_withheld_while_the_agent_lacks_the_privilege_to_erase_it(guest):
    enrol(guest)
    guest.wait_until_offered(DRIVE, 1)
    try:
        guest.configure(SECTIONS, "hardware.conf")
        guest.restart_agent()
        guest.wait_until_offered(DRIVE, 0)
        assert "needs CAP_SYS_ADMIN" in withheld(guest, DRIVE)
    finally:
        guest.configure(SECTIONS, "hardware.conf", "nvme.conf")
        guest.restart_agent()
    guest.wait_until_offered(DRIVE, 1)


def test_a_drive_that_returns_with_partitions_is_erased_before_it_is_offered(guest, request_):
    move_to(guest, "vfio-pci")
    sync(guest)
    move_to(guest, "nvme")
    guest.machine.wait_for("ls /sys/class/block | grep 'nvme.*p1'")
    sync(guest)
    assert "for a mounted file system" in withheld(guest, f"nvme_{HOSTS_DRIVE}")
    assert "holds the partition" in withheld(guest, DRIVE)
    assert secrets(guest) == [2, 2]

    guest.control.delete(request_)
    assert_blank_once_offered(guest)


def test_an_agent_that_is_killed_in_mid_erase_leaves_the_drive_withheld(guest, request_):
    # This time libvirt does not give the drive back.
    move_to(guest, "vfio-pci")
    guest.run("touch /run/pause")
    guest.control.delete(request_)
    guest.machine.wait_for(PAUSED)
    first = guest.run(PAUSED)
    assert secrets(guest) == [0, 2]

    def erasing_again():
        assert guest.control.offered(DRIVE) == 0
        return guest.run(PAUSED, check=False) not in (None, first)

    guest.run(f"kill -KILL {guest.unit('MainPID')}")
    guest.wait_until(erasing_again, "the next agent to start the erase anew")
    sync(guest)
    assert (guest.control.offered(DRIVE), secrets(guest)) == (0, [0, 2])

    guest.run("rm /run/pause")
    assert_blank_once_offered(guest)


def test_a_drive_that_the_host_has_open_is_spared_and_later_zeroed(guest, request_):
    guest.machine.wait_for(f"test -e {disk(TENANTS_DRIVE)}-part1")
    with held_exclusively(guest, f"{disk(TENANTS_DRIVE)}-part1"):
        guest.control.delete(request_)
        guest.wait_until(lambda: "in use" in withheld(guest, DRIVE), "the erase to be refused")
        assert (guest.control.offered(DRIVE), secrets(guest)) == (0, [2, 2])

    # The retry also shows the last resort, for drives that have neither Sanitize nor Format.
    guest.run("touch /run/no-format")
    assert '"oacs":264' in guest.run(f"nvme id-ctrl {CONTROLLER} --output-format=json")
    guest.control.call("POST", f"/accel/devices/{guest.control.provider(DRIVE).uuid}/clear", {})
    assert_blank_once_offered(guest)
    guest.run("rm /run/no-format")


def test_the_mdev_driver_slices_a_gpu_beside_another_tool(guest):
    def mdevs():
        return set(guest.run("ls /sys/bus/mdev/devices").split())

    guest.machine.plug(3, Gpu(0x10DE, 0x1DB4))
    guest.wait_until_offered(MDEV, 4)
    assert list(guest.control.provider(MDEV).inventories) == ["CUSTOM_MDEV_FAKEVGPU_1"]
    assert guest.control.provider(f"gpu_{PCI_SLOTS[3]}") is None
    foreign = "0f0f0f0f-0000-4000-8000-000000000001"
    kind = f"/sys/bus/pci/devices/{PCI_SLOTS[3]}/mdev_supported_types/fakevgpu-1"
    guest.run(f"echo {foreign} > {kind}/create")
    guest.wait_until_offered(MDEV, 3)

    request = guest.control.bind(MDEV)
    assert request["attach_handle_info"]["asked_type"] == "fakevgpu-1"
    assert mdevs() == {foreign, request["attach_handle_uuid"]}
    guest.control.delete(request)
    guest.wait_until(lambda: mdevs() == {foreign}, "the mdev to be removed")
    guest.wait_until_offered(MDEV, 3)

    # The made-up kernel driver serves one card at a time.
    guest.machine.pull(3)
    guest.wait_until_offered(MDEV, 0)
