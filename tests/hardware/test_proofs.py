"""What binds and scans prove: that a card is there, who uses it, and that its guest has it."""

from types import SimpleNamespace

import pytest

from accel_agent.common.errors import Conflict
from accel_drivers import CannotLook
from accel_drivers.actions import usb_numbers
from accel_drivers.drivers.gpu import GpuDriver
from tests.hardware.fakes import Kernel
from tests.hardware.libvirt_stand_in import LibvirtError, mdev_hostdev, pci_hostdev, usb_hostdev
from tests.support.constants import INSTANCE, LIBVIRT, OTHER_INSTANCE, TOKEN

GPU, VGPU = "0000:3b:00.0", "0000:af:00.0"
SECTIONS = {"gpu": {"vgpu_types": f"{VGPU}=nvidia-222"}, "hardware": LIBVIRT}
MANAGED = SECTIONS | {"hardware": LIBVIRT | {"manage_mdevs": True}}


@pytest.fixture(autouse=True)
def _cards(bench, libvirt):
    bench.tree.add_gpu(GPU)
    bench.tree.add_vgpu_parent(VGPU)
    bench.start(**SECTIONS)


def bound(bench, index=0, **fields):
    return bench.directive(index, bindings=(bench.binding(index=index, **fields),))


def add_mdev(bench, unit=0):
    uuid = bench.binding(index=1, unit=unit).handle_uuid
    bench.tree.add_mdev(VGPU, uuid)
    return uuid


def wakes_for(bench, libvirt, domain):
    before = bench.wakes
    libvirt.notify(domain)
    bench.wait_until_idle()
    return bench.wakes > before


def test_a_card_is_not_bound_while_its_driver_cannot_look(bench):
    class Blind(GpuDriver):
        def discover(self, machine):
            raise CannotLook("its library hangs")

    directive = bound(bench, pending=TOKEN)
    bench.classes = {"gpu": Blind}
    bench.start(**SECTIONS)
    with pytest.raises(Conflict, match="the gpu driver could not look") as raised:
        bench.prepare(directive)
    assert (raised.type, raised.value.error_code) == (Conflict, "device_withheld")


def test_only_the_dead_card_is_named(bench):
    dead, alive = (bound(bench, index, pending=TOKEN) for index in (0, 1))
    bench.ask(dead, alive)
    bench.tree.set(GPU, {"config": b"\xff" * 64})
    with pytest.raises(Conflict, match="fallen off the bus") as raised:
        bench.hardware.prepare(TOKEN)
    assert raised.value.devices == (dead.uuid,)


def test_the_users_are_the_domains_that_name_a_device_or_its_mdevs(bench, libvirt):
    bench.tree.add_edge_tpu()
    named, _ = add_mdev(bench), add_mdev(bench, 1)
    stick = usb_hostdev(*usb_numbers(bench.scan().devices[2]))
    libvirt.define(OTHER_INSTANCE, pci_hostdev(GPU), stick, running=True)
    libvirt.define(INSTANCE.upper(), pci_hostdev(GPU), mdev_hostdev(named))
    gpu, vgpu, tpu = bench.scan().devices
    assert (gpu.users, tpu.users) == ((INSTANCE, OTHER_INSTANCE), (OTHER_INSTANCE,))
    assert (vgpu.users, vgpu.open_mdevs, vgpu.unusable) == ((INSTANCE,), (named,), None)


def test_a_libvirt_that_has_not_answered_is_no_user(bench, libvirt):
    libvirt.down = True
    bench.start(**SECTIONS)
    assert [(bool(d.in_use), d.users) for d in bench.scan().devices] == [(True, ())] * 2


def test_an_mdev_that_a_domain_names_is_neither_removed_nor_bound(bench, libvirt, monkeypatch):
    kernel, uuid = Kernel(bench.tree, monkeypatch), add_mdev(bench)
    bench.start(**MANAGED)
    libvirt.define(OTHER_INSTANCE, mdev_hostdev(uuid))
    bench.reconcile(bench.directive(1, spare_mdevs=(uuid,)))
    with pytest.raises(Conflict, match="still names its mdev"):
        bench.prepare(bound(bench, 1, pending=TOKEN))
    assert kernel.writes == []
    libvirt.domains.clear()
    assert wakes_for(bench, libvirt, OTHER_INSTANCE)
    assert bench.scan().devices[1].open_mdevs == ()


def test_an_mdev_that_libvirt_drops_meanwhile_counts_as_undefined(bench, libvirt, monkeypatch):
    def gone():
        raise LibvirtError("Node device not found", libvirt.VIR_ERR_NO_NODE_DEVICE)

    kernel, uuid = Kernel(bench.tree, monkeypatch), add_mdev(bench)
    name = f"mdev_{uuid.replace('-', '_')}_0000_af_00_0"
    libvirt.node_devices = [SimpleNamespace(name=lambda: name, isPersistent=gone)]
    bench.start(**MANAGED)
    bench.ask(bench.directive(1, spare_mdevs=(uuid,)))
    assert (bench.waits_for(), kernel.mdevs) == ("", set())


@pytest.mark.parametrize(("access", "undefines"), [("write", 1), ("read", 0)])
def test_an_mdev_is_removed_even_where_it_cannot_be_undefined(
    bench, libvirt, monkeypatch, access, undefines
):
    kernel, uuid, calls = Kernel(bench.tree, monkeypatch), add_mdev(bench), []
    name = f"mdev_{uuid.replace('-', '_')}_0000_af_00_0"
    defined = SimpleNamespace(
        name=lambda: name, isPersistent=lambda: True, undefine=lambda: calls.append(name)
    )
    libvirt.node_devices, libvirt.access = [defined], access
    bench.start(**MANAGED)
    bench.ask(bench.directive(1, spare_mdevs=(uuid,)))
    assert (bench.waits_for(), kernel.mdevs, len(calls)) == ("", set(), undefines)


@pytest.mark.parametrize("index", [0, 1], ids=["pci", "mdev"])
def test_a_guest_that_runs_without_its_device_shows_until_it_is_rebooted(bench, libvirt, index):
    directive = bound(bench, index)
    hostdev = mdev_hostdev(add_mdev(bench)) if index else pci_hostdev(GPU)
    failures = bench.hardware.failed_attachments

    def after(*devices, running):
        libvirt.define(INSTANCE, *devices, running=running)
        return wakes_for(bench, libvirt, INSTANCE), failures()

    bench.reconcile(directive)
    assert after(running=False) == (False, {})
    woke, found = after(running=True)
    assert (woke, list(found)) == (True, [directive.key])
    assert all(words in found[directive.key] for words in (INSTANCE, "rescue", "hard reboot"))
    # Only the live domain counts, and not its definition.
    libvirt.domains[INSTANCE].devices = [hostdev]
    bench.reconcile(directive)
    assert failures() == found
    assert after(hostdev, running=False) == (True, {})
    assert after(hostdev, running=True)[1] == {}


def test_a_new_agent_reports_a_guest_without_its_card_but_not_one_being_bound(bench, libvirt):
    libvirt.define(INSTANCE, running=True)
    bench.reconcile(bound(bench, pending=TOKEN))
    assert (bench.wakes, bench.hardware.failed_attachments()) == (0, {})
    bench.reconcile(bound(bench))
    assert (bench.wakes, list(bench.hardware.failed_attachments())) == (1, [f"pci:{GPU}"])
