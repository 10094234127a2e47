"""The agent as it is shipped: no drop-in, no privilege."""

import json

import pytest

from tests.vm.devices import Gpu
from tests.vm.image import GUEST_FILES
from tests.vm.machine import AER_DEVICE, AER_PORT, PCI_SLOTS
from tests.vm.names import DROP_INS, EDGE_TPU, GPU


@pytest.fixture(scope="module", autouse=True)
def _agent(guest, libvirt):
    guest.configure({})
    guest.restart_agent()


def test_systemd_runs_one_unprivileged_process(guest):
    assert guest.run("cat /proc/1/comm") == "systemd"
    pid = guest.unit("MainPID")
    assert guest.run("cat /sys/fs/cgroup/system.slice/accel-agent.service/cgroup.procs") == pid
    status = guest.process_status(pid)
    assert status["Uid"].split()[0] == guest.run("id -u accel-agent") != "0"
    assert int(status["CapBnd"], 16) == 0
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")


def test_a_hot_plugged_gpu_appears_and_is_withheld_when_pulled(guest):
    guest.machine.plug(1, Gpu(0x10DE, 0x1EB8))
    guest.wait_until_offered(GPU, 1)
    plugged = guest.control.provider(GPU)
    assert list(plugged.inventories) == ["PGPU"]
    assert "CUSTOM_NVIDIA_1EB8" in plugged.traits

    guest.machine.pull(1)
    guest.wait_until_offered(GPU, 0)
    assert guest.control.provider(GPU).uuid == plugged.uuid
    guest.wait_until(lambda: guest.unit("StatusText") == "1 device, 1 withheld", "the status line")


def test_a_gpu_is_withheld_while_another_process_has_it_open_through_vfio(guest):
    address = PCI_SLOTS[1]
    path = f"/sys/bus/pci/devices/{address}"

    def rescan():
        """Opening a device sends no event."""
        guest.control.call("POST", f"/accel/hosts/{guest.control.host}/sync")
        return guest.run(f"cat {path}/enable"), guest.control.offered(GPU)

    guest.machine.plug(1, Gpu(0x10DE, 0x1EB8))
    try:
        guest.wait_until_offered(GPU, 1)
        guest.run("modprobe vfio_iommu_type1; modprobe vfio-pci")
        guest.run(f"echo vfio-pci > {path}/driver_override")
        guest.run(f"echo {address} > /sys/bus/pci/drivers_probe; test -e {path}/driver")
        assert rescan() == ("0", 1)

        guest.machine.write("/run/open_vfio.py", (GUEST_FILES / "open_vfio.py").read_text())
        guest.run(f"systemd-run -u other python3 -S /run/open_vfio.py {address}")
        guest.machine.wait_for("test -e /run/opened || systemctl is-failed other")
        assert rescan() == ("1", 0)
        assert f"has {address} open through VFIO" in guest.run("accel discover")

        guest.run("systemctl stop other")
        assert rescan() == ("0", 1)
    finally:
        guest.run("systemctl stop other", check=False)
        guest.machine.pull(1)
    guest.wait_until_offered(GPU, 0)


def discovered(guest, address):
    """What the agent's user finds at an address that `[pci] include` names."""
    guest.machine.write("/run/named.conf", f"[pci]\ninclude = {address}")
    user = "setpriv --reuid accel-agent --regid 65534 --clear-groups"
    output = guest.run(f"{user} accel discover --config-file /run/named.conf -f json 2>/dev/null")
    return next(d for d in json.loads(output)["devices"] if d["key"] == f"pci:{address}")


def test_a_fatal_error_that_only_the_root_port_counts_withholds_the_card(guest):
    device, port = (f"/sys/bus/pci/devices/{address}" for address in (AER_DEVICE, AER_PORT))
    assert discovered(guest, AER_DEVICE)["withheld"] is None

    # SERR# in the command register lets it report errors.
    guest.run(f"printf '\\1' | dd of={device}/config bs=1 seek=5 conv=notrunc")
    guest.machine.inject_fatal_error()
    counter = f"cat {port}/aer_rootport_total_err_fatal"
    guest.wait_until(lambda: guest.run(counter) == "1", "the root port to count it")
    print(guest.run(f"grep TOTAL {device}/aer_dev_fatal {port}/aer_dev_fatal"))

    assert discovered(guest, AER_DEVICE)["withheld"] == "1 fatal PCIe error"


def test_a_card_is_withheld_while_vfio_would_refuse_its_interrupts(guest):
    setting = "/sys/module/vfio_iommu_type1/parameters/allow_unsafe_interrupts"
    guest.run(f"modprobe vfio_iommu_type1; echo 0 > {setting}")
    try:
        assert "not remapped" in discovered(guest, AER_DEVICE)["withheld"]
    finally:
        guest.run(f"echo 1 > {setting}")


def test_a_hot_plugged_edge_tpu_appears_and_is_withheld_when_pulled(guest):
    guest.machine.edge_tpu.plug()
    guest.wait_until_offered(EDGE_TPU, 1)
    plugged = guest.control.provider(EDGE_TPU)
    assert list(plugged.inventories) == ["CUSTOM_EDGE_TPU"]

    guest.machine.edge_tpu.unplug()
    guest.wait_until_offered(EDGE_TPU, 0)
    assert guest.control.provider(EDGE_TPU).uuid == plugged.uuid


def test_the_firmware_flip_keeps_the_provider_and_costs_no_write(guest, edge_tpu):
    before = guest.control.provider(EDGE_TPU)

    def product_id():
        return guest.control.call("GET", f"/accel/devices/{before.uuid}")["device"]["product_id"]

    assert product_id() == "089a"
    guest.proxy.reset()

    guest.machine.flip_firmware()
    guest.wait_until(lambda: product_id() == "9302", "the agent to report the new IDs")
    guest.control.call("POST", f"/accel/hosts/{guest.control.host}/sync")

    assert guest.proxy.requests
    assert guest.proxy.writes == []
    assert guest.control.provider(EDGE_TPU) == before


def test_a_reload_applies_new_selectors(guest, edge_tpu):
    pid = guest.unit("MainPID")
    for sections, units in (({"usb": {"exclude": "1a6e"}}, 0), ({}, 1)):
        guest.configure(sections)
        guest.run("systemctl reload accel-agent")
        guest.wait_until_offered(EDGE_TPU, units)
    assert guest.unit("MainPID") == pid


def test_the_watchdog_restarts_a_stopped_process_and_no_other(guest):
    # The shipped three minutes would only make the test longer.
    guest.machine.write(f"{DROP_INS}/watchdog.conf", "[Service]\nWatchdogSec=15")
    guest.run("systemctl daemon-reload")
    guest.restart_agent()
    pid = guest.unit("MainPID")
    guest.run("sleep 20")
    assert (guest.unit("MainPID"), guest.unit("NRestarts")) == (pid, "0")

    guest.run(f"kill -STOP {pid}")
    guest.wait_until(lambda: guest.unit("NRestarts") == "1", "a restart")
    guest.machine.wait_for("systemctl is-active accel-agent")
    assert guest.unit("MainPID") != pid
    assert "Watchdog timeout" in guest.run("journalctl -u accel-agent")
    guest.control.call("POST", f"/accel/hosts/{guest.control.host}/sync")
