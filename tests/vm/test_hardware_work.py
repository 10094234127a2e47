"""The agent with the drop-in that grants privilege, and real libvirt.

The domains are real QEMU processes inside the guest. They stay paused, to spare the CPU.
"""

import contextlib
from xml.etree import ElementTree

import pytest

from tests.hardware.libvirt_stand_in import pci_hostdev
from tests.vm.devices import Gpu
from tests.vm.machine import EDGE_TPU_PATH, PCI_SLOTS
from tests.vm.names import DROP_INS, EDGE_TPU, GPU, VGPU, VIRSH

CAP_DAC_OVERRIDE = 1 << 1
SECTIONS = {
    "hardware": {
        "manage_mdevs": True,
        "reset_drivers": "gpu,usb",
        "clean_command": "gpu=/usr/local/bin/scrub",
    },
}
# It fails unless it has inherited the right to write root's files in sysfs.
SCRUB = '#!/bin/sh\necho scrubbed > "/sys/bus/pci/devices/$1/driver_override"'
DOMAIN = """
<domain type='qemu'>
  <name>{uuid}</name><uuid>{uuid}</uuid><memory unit='MiB'>32</memory>
  <os><type arch='x86_64' machine='pc'>hvm</type></os>
  <devices>{devices}<memballoon model='none'/></devices>
</domain>
"""


@pytest.fixture(scope="module", autouse=True)
def _agent(guest, libvirt):
    guest.machine.write("/usr/local/bin/scrub", SCRUB)
    guest.run("chmod +x /usr/local/bin/scrub")
    guest.configure(SECTIONS, "hardware.conf")
    guest.restart_agent()


@contextlib.contextmanager
def domain(guest, uuid, controller="qemu-xhci"):
    devices = f"<controller type='usb' model='{controller}'/>"
    guest.machine.write("/run/domain.xml", DOMAIN.format(uuid=uuid, devices=devices))
    guest.run(f"{VIRSH} create --paused /run/domain.xml")
    try:
        yield
    finally:
        guest.run(f"{VIRSH} destroy {uuid}")


@contextlib.contextmanager
def held_open(guest, device):
    """Keep a device's VFIO group open, as a guest's QEMU does."""
    group = guest.run(f"basename $(readlink {device}/iommu_group)")
    guest.run(
        f"systemd-run -u holder -p Type=exec -p StandardInput=file:/dev/vfio/{group} sleep 1d"
    )
    try:
        yield
    finally:
        guest.run("systemctl stop holder")


def usb_nodes(guest, uuid):
    """The host's USB devices in a domain: as libvirt lists them, and as its QEMU has them open."""
    xml = ElementTree.fromstring(guest.run(f"{VIRSH} dumpxml {uuid}"))
    listed = [
        f"/dev/bus/usb/{int(address.get('bus')):03}/{int(address.get('device')):03}"
        for address in xml.iterfind("devices/hostdev[@type='usb']/source/address")
    ]
    files = guest.run(f"readlink /proc/$(cat /run/libvirt/qemu/{uuid}.pid)/fd/* || true")
    return listed, sorted({file for file in files.splitlines() if file.startswith("/dev/bus/usb")})


def wait_until_attached(guest, uuid):
    node = "/dev/" + guest.run(f"sed -n s/DEVNAME=//p {EDGE_TPU_PATH}/uevent")
    guest.wait_until(lambda: usb_nodes(guest, uuid) == ([node], [node]), f"{node} in the domain")
    return node


def shown(guest, name):
    return str(guest.control.call("GET", f"/accel/devices/{guest.control.provider(name).uuid}"))


def wait_for_log(guest, text):
    guest.machine.wait_for(f"journalctl -u accel-agent | grep -F '{text}'")


def test_only_the_helper_has_privilege(guest):
    agent = guest.unit("MainPID")
    for thread in guest.run(f"ls /proc/{agent}/task").split():
        status = guest.process_status(f"{agent}/task/{thread}")
        assert [int(status[name], 16) for name in ("CapPrm", "CapInh", "CapAmb")] == [0, 0, 0]
    helper = guest.process_status(guest.run(f"pgrep -P {agent}"))
    assert int(helper["CapEff"], 16) == int(helper["CapBnd"], 16) == CAP_DAC_OVERRIDE


def test_a_card_that_a_stopped_domain_names_is_withheld(guest):
    uuid = "0d0d0d0d-0000-4000-8000-000000000000"
    hostdev = pci_hostdev(PCI_SLOTS[1]).replace("<hostdev", "<hostdev mode='subsystem'")
    guest.machine.write("/run/domain.xml", DOMAIN.format(uuid=uuid, devices=hostdev))
    guest.machine.plug(1, Gpu(0x10DE, 0x1EB8))
    try:
        guest.wait_until_offered(GPU, 1)
        guest.run(f"{VIRSH} define /run/domain.xml")
        guest.wait_until_offered(GPU, 0)
        assert f"the libvirt domain {uuid} names it" in shown(guest, GPU)
        guest.run(f"{VIRSH} undefine {uuid}")
        guest.wait_until_offered(GPU, 1)
    finally:
        guest.run(f"{VIRSH} undefine {uuid}", check=False)
        guest.machine.pull(1)
    guest.wait_until_offered(GPU, 0)


def test_a_domain_holds_the_edge_tpu_whatever_happens(guest, edge_tpu):
    request = guest.control.bind(EDGE_TPU)
    instance = request["instance_uuid"]
    with domain(guest, instance):
        before = wait_until_attached(guest, instance)
        guest.machine.flip_firmware()
        assert wait_until_attached(guest, instance) != before

    with domain(guest, instance, "piix3-uhci"):
        guest.wait_until(lambda: "xHCI" in shown(guest, EDGE_TPU), "a failed attachment")

    guest.run("systemctl restart libvirtd")
    with domain(guest, instance):
        wait_until_attached(guest, instance)

        guest.run("systemctl stop accel-agent")
        guest.machine.edge_tpu.unplug()
        guest.machine.wait_for(f"test ! -e {EDGE_TPU_PATH}")
        guest.machine.edge_tpu.plug()
        guest.machine.wait_for(f"test -e {EDGE_TPU_PATH}")
        guest.restart_agent()
        wait_until_attached(guest, instance)

        guest.control.delete(request)
        guest.wait_until_offered(EDGE_TPU, 1)
        assert usb_nodes(guest, instance) == ([], [])
    wait_for_log(guest, f"Cleaned {EDGE_TPU}")


def test_a_card_leaves_the_hosts_driver_for_its_reset(guest):
    """Before the vGPU's card is plugged in, since the stub drives only one."""
    address = PCI_SLOTS[1]
    card, path = Gpu(0x10DE, 0x1EB8), f"/sys/bus/pci/devices/{address}"

    def state():
        unbinds = guest.run(f"dmesg | grep -c '{address}: MDEV: Unregistering' || true")
        return card.resets, int(unbinds), guest.run(f"basename $(readlink {path}/driver)")

    def restart(edit):
        guest.configure({"hardware": {"reset_drivers": "gpu"}}, "hardware.conf")
        guest.run(f"sed -i '{edit}' {DROP_INS}/hardware.conf; systemctl daemon-reload")
        guest.restart_agent()

    restart("/^ReadWritePaths/s| /sys/bus/pci||")
    guest.machine.plug(1, card)
    try:
        guest.wait_until_offered(GPU, 1)
        guest.run(f"modprobe fakevgpu; echo fakevgpu > {path}/driver_override")
        guest.run(f"echo {address} > /sys/bus/pci/drivers_probe")
        guest.control.delete(guest.control.bind(GPU))
        guest.wait_until(lambda: "hardware.conf" in shown(guest, GPU), "a refused reset")
        assert state() == (0, 0, "fakevgpu")

        restart("")
        guest.control.call("POST", f"/accel/devices/{guest.control.provider(GPU).uuid}/clear")
        guest.wait_until_offered(GPU, 1)
        assert state() == (1, 1, "fakevgpu")

        # As a helper leaves it that is killed after the unbind.
        request = guest.control.bind(GPU)
        guest.run(f"echo {address} > {path}/driver/unbind")
        guest.control.delete(request)
        guest.wait_until_offered(GPU, 1)
        assert state() == (2, 2, "fakevgpu")
    finally:
        guest.machine.pull(1)
        guest.configure(SECTIONS, "hardware.conf")
        guest.restart_agent()
    guest.wait_until_offered(GPU, 0)


def test_an_mdev_is_created_restored_and_removed(guest):
    # By a reload, which the helper's own scans must follow.
    guest.configure(
        {**SECTIONS, "gpu": {"vgpu_types": f"{PCI_SLOTS[2]}=fakevgpu-1"}}, "hardware.conf"
    )
    guest.run("systemctl reload accel-agent")
    guest.machine.plug(2, Gpu(0x10DE, 0x1DB4))
    guest.wait_until_offered(VGPU, 4)
    foreign = "0f0f0f0f-0000-4000-8000-000000000000"
    kind = f"/sys/bus/pci/devices/{PCI_SLOTS[2]}/mdev_supported_types/fakevgpu-1"
    guest.run(f"echo {foreign} > {kind}/create")
    guest.wait_until_offered(VGPU, 3)

    def mdevs():
        return set(guest.run("ls /sys/bus/mdev/devices").split())

    request = guest.control.bind(VGPU)
    ours = request["attach_handle_uuid"]
    assert mdevs() == {foreign, ours}

    guest.run(f"echo 1 > /sys/bus/mdev/devices/{ours}/remove")
    guest.wait_until(lambda: mdevs() == {foreign, ours}, "the mdev to come back")

    # What Nova leaves behind.
    guest.run(f"mdevctl define --auto --uuid {ours}")
    guest.machine.wait_for(
        f"{VIRSH} nodedev-info $({VIRSH} nodedev-list | grep {ours[:8]}) | grep 'Persistent: *yes'"
    )
    with held_open(guest, f"/sys/bus/mdev/devices/{ours}"):
        guest.control.delete(request)
        wait_for_log(guest, f"a guest still has {ours} open")
        assert mdevs() == {foreign, ours}
    guest.wait_until(lambda: mdevs() == {foreign}, "the mdev to be removed")
    assert guest.run("mdevctl list --defined") == ""
    guest.wait_until_offered(VGPU, 3)


def test_a_gpu_is_cleaned_once_its_guest_lets_go(guest):
    card, path = Gpu(0x10DE, 0x1EB8), f"/sys/bus/pci/devices/{PCI_SLOTS[1]}"
    guest.machine.plug(1, card)
    guest.wait_until_offered(GPU, 1)
    guest.run(f"modprobe vfio-pci; echo vfio-pci > {path}/driver_override")
    guest.run(f"echo {PCI_SLOTS[1]} > /sys/bus/pci/drivers_probe")
    request = guest.control.bind(GPU)
    with held_open(guest, path):
        guest.control.delete(request)
        wait_for_log(guest, f"a guest still has {PCI_SLOTS[1]} open")
        assert (card.resets, guest.control.offered(GPU)) == (0, 0)
    guest.wait_until_offered(GPU, 1)
    assert card.resets == 1
    assert guest.run(f"cat {path}/driver_override") == "scrubbed"


def test_a_dead_helper_is_replaced_and_its_work_done(guest, edge_tpu):
    request, agent = guest.control.bind(EDGE_TPU), guest.unit("MainPID")
    guest.run(f"kill -KILL $(pgrep -P {agent})")
    guest.control.delete(request)
    guest.wait_until_offered(EDGE_TPU, 1)
    assert guest.unit("MainPID") != agent


def test_a_capability_that_nothing_needs_is_given_up(guest):
    guest.configure({}, "hardware.conf")
    guest.restart_agent()
    agent = guest.unit("MainPID")
    assert int(guest.process_status(agent)["CapPrm"], 16) == 0
    assert guest.run(f"pgrep -P {agent}", check=False) is None


def test_without_the_drop_in_the_agent_stops_and_names_it(guest):
    guest.configure(SECTIONS)
    assert guest.run("systemctl restart accel-agent", check=False) is None
    assert (guest.unit("ActiveState"), guest.unit("ExecMainStatus")) == ("failed", "2")
    wait_for_log(guest, "copy the drop-in etc/systemd/hardware.conf")
