"""What happens to the PCI functions that a guest gets: the check at a bind, and the reset."""

import errno
import os
from dataclasses import replace

import pytest

from accel_agent.common.errors import Conflict
from accel_agent.hardware.privileged import checks
from accel_drivers import actions
from accel_drivers.drivers.gpu import GpuDriver
from accel_drivers.model import Board
from tests.support.constants import TOKEN
from tests.support.processes import wait_until

GPU, AUDIO, SWITCH, STRANGER = "0000:3b:00.0", "0000:3b:00.1", "0000:c1:00.0", "0000:d1:00.0"
ASLEEP = {"power/runtime_status": "suspended", "power_state": "D3cold"}
RESETTABLE = {"reset": b""}


class PciCore:
    """Does to a tree what writing `unbind`, `reset` and `drivers_probe` does to sysfs."""

    def __init__(self, tree):
        self.tree = tree
        #: Each write that succeeded, as "reset 3b:00.0".
        self.writes = []
        #: By such a write, its errno.
        self.errors = {}
        #: By address, the driver that a probe finds.
        self.matches = {}

    def bind(self, address, driver):
        self.tree.bind(address, driver)
        self.matches[address] = driver

    def driver(self, address):
        link = actions.pci_path(self.tree.path, address) / "driver"
        return link.readlink().name if link.is_symlink() else None

    def write(self, path, text):
        address = path.parent.name if path.name == "reset" else text
        write = f"{path.name} {address[5:]}"
        if number := self.errors.get(write):
            raise OSError(number, os.strerror(number))
        if path.name == "reset":
            path.stat()
        else:
            self.tree.bind(address, None if path.name == "unbind" else self.matches.get(address))
        self.writes.append(write)


@pytest.fixture
def fields(bench):
    """What the GPU's driver reports besides the usual."""
    fields = {"companions": (AUDIO,), "board": Board((GPU,), (SWITCH,))}

    class Described(GpuDriver):
        def discover(self, machine):
            found = super().discover(machine)
            return (replace(d, **fields) if d.key == f"pci:{GPU}" else d for d in found)

    bench.classes = {"gpu": Described}
    return fields


@pytest.fixture
def core(bench, fields, monkeypatch):
    tree = bench.tree
    tree.add_gpu(GPU, driver="vfio-pci", files=RESETTABLE)
    tree.add_pci(AUDIO, "10de:10f8", "040300", driver="vfio-pci")
    tree.add_pci(SWITCH, "10de:1af1", "068000", driver="vfio-pci", files=RESETTABLE)
    tree.add_pci(STRANGER, "8086:1572", "020000", files=RESETTABLE)
    tree.write("sys/bus/pci/drivers_probe", b"")
    core = PciCore(tree)
    monkeypatch.setattr(actions, "write_attribute", core.write)
    bench.start(hardware={"reset_drivers": "gpu"})
    return core


def clean(bench, **binding):
    """Returns the error."""
    bench.reconcile(bench.dirty(f"token {len(bench.reports)}", **binding))
    return bench.reports[-1][2]


def each_step(address):
    return [f"{step} {address[5:]}" for step in ("unbind", "reset", "drivers_probe")]


def test_the_hosts_driver_is_away_during_the_reset(bench, core):
    core.bind(GPU, "nvidia")
    assert clean(bench) is None
    assert (core.writes, core.driver(GPU)) == (each_step(GPU), "nvidia")


@pytest.mark.parametrize(
    ("driver", "files"),
    [("vfio-pci", {}), ("pci-stub", {}), ("nvidia", {"vfio-dev/vfio0/dev": "511:0"})],
)
def test_a_driver_for_guests_stays(bench, core, driver, files):
    core.bind(GPU, driver)
    bench.tree.set(GPU, files)
    bench.tree.write(f"dev/vfio/{bench.scan().devices[0].attributes['iommu_group']}", "")
    assert (clean(bench), core.writes) == (None, ["reset 3b:00.0"])


def test_an_interrupted_reset_ends_with_the_driver_back(bench, core):
    core.bind(GPU, "nvidia")
    bench.tree.bind(GPU, None)
    assert (clean(bench), core.driver(GPU)) == (None, "nvidia")
    assert core.writes == each_step(GPU)[1:]


@pytest.mark.parametrize(
    ("write", "number", "reason", "done", "driver"),
    [
        (0, errno.EROFS, "etc/systemd/hardware.conf", [], "nvidia"),
        (0, errno.ENOENT, "cannot be taken from its driver nvidia", [], "nvidia"),
        (1, errno.EIO, "Input/output error", [0, 2], "nvidia"),
        (2, errno.EINVAL, "nvidia did not take", [0, 1], None),
    ],
)
def test_a_step_that_fails_is_named(bench, core, write, number, reason, done, driver):
    core.bind(GPU, "nvidia")
    steps = each_step(GPU)
    core.errors[steps[write]] = number
    assert reason in clean(bench)
    assert (core.writes, core.driver(GPU)) == ([steps[n] for n in done], driver)


def test_a_card_that_its_driver_rejects_afterwards_is_not_clean(bench, core):
    bench.tree.bind(GPU, "nvidia")
    assert f"nvidia did not take {GPU} back" in clean(bench)


def test_no_driver_is_unbound_for_a_reset_that_does_not_exist(bench, core):
    core.bind(GPU, "nvidia")
    (actions.pci_path(bench.tree.path, GPU) / "reset").unlink()
    assert ("knows no way" in clean(bench), core.writes) == (True, [])


def test_a_driver_that_the_host_depends_on_stays(bench, core, fields):
    core.bind(GPU, "nvidia")
    fields.update(serial="A", host_use="the host has mounted it")
    bench.ask(bench.dirty())
    assert ("the host has mounted it" in bench.waits_for(), core.writes) == (True, [])


def test_a_driver_with_vfs_stays(bench):
    bench.tree.add_vgpu_parent(GPU, vfs=2, files=RESETTABLE)
    bench.start(hardware={"reset_drivers": "gpu"}, gpu={"vgpu_types": f"{GPU}=nvidia-222"})
    assert "it has VFs" in clean(bench, instance="")


def test_companions_are_reset_if_they_can_be(bench, core):
    core.bind(AUDIO, "snd_hda_intel")
    core.bind(SWITCH, "nvidia-nvswitch")
    assert clean(bench, companions=(AUDIO, SWITCH, "0000:3b:00.7")) is None
    assert core.writes == ["reset 3b:00.0", *each_step(SWITCH)]


@pytest.mark.parametrize(("number", "is_clean"), [(errno.ENOTTY, True), (errno.EIO, False)])
def test_only_a_missing_reset_of_a_companion_is_forgiven(bench, core, number, is_clean):
    bench.tree.set(AUDIO, RESETTABLE)
    core.errors["reset 3b:00.1"] = number
    assert (clean(bench, companions=(AUDIO,)) is None) == is_clean


@pytest.mark.parametrize(("binding", "reset"), [({}, [GPU]), ({"instance": ""}, [GPU, AUDIO])])
def test_a_lost_record_means_the_whole_card(bench, core, binding, reset):
    bench.tree.set(AUDIO, RESETTABLE)
    assert clean(bench, **binding) is None
    assert core.writes == [f"reset {address[5:]}" for address in reset]


@pytest.mark.parametrize("companion", [STRANGER, f"../devices/{AUDIO}", ""])
def test_a_companion_must_be_the_cards_own(bench, core, companion):
    assert "is not a part of" in clean(bench, companions=(companion,))
    assert core.writes == []


def test_a_pf_is_no_companion_of_its_vf(bench):
    bench.tree.add_gpu(GPU, "1002:740f", files=RESETTABLE)
    bench.tree.add_vfs(GPU, 1, "1002:7410")
    bench.start(hardware={"reset_drivers": "gpu"})
    assert f"{GPU} is not a part of" in clean(bench, companions=(GPU,))


def test_cleaning_waits_for_an_open_companion(bench, core, monkeypatch, caplog):
    held = {SWITCH}

    def refuse_if_open(root, device):
        if device.name in held:
            raise checks.InUse(f"a guest still has {device.name} open")

    monkeypatch.setattr(checks, "refuse_if_open", refuse_if_open)
    bench.ask(bench.dirty(companions=(SWITCH,)))
    wait_until(lambda: "a guest still has" in caplog.text or bench.reports)
    assert (core.writes, bench.reports) == ([], [])
    held.clear()
    bench.wait_until_idle()
    assert core.writes == ["reset 3b:00.0", "reset c1:00.0"]


def test_a_vfio_device_without_a_group_node_may_be_open(bench, core):
    bench.tree.set(GPU, {"vfio-dev/vfio0/dev": "511:0"})
    assert (f"cannot tell if {GPU} is in use" in clean(bench), core.writes) == (True, [])


def bind(bench, **binding):
    return bench.prepare(bench.directive(bindings=(bench.binding(pending=TOKEN, **binding),)))


@pytest.mark.parametrize("dead", [GPU, AUDIO, SWITCH])
def test_a_bind_finds_a_function_that_died_asleep(bench, core, dead):
    bench.start()
    bench.tree.set(dead, ASLEEP)
    assert not bind(bench, companions=(AUDIO, SWITCH))
    bench.tree.set_responding(dead, False)
    assert bench.scan().devices[0].unusable is None
    with pytest.raises(Conflict, match=f"gpu_{GPU} .*{dead}") as raised:
        bind(bench, companions=(AUDIO, SWITCH))
    assert raised.value.error_code == "device_dead"


def test_a_bind_asks_the_pf_of_a_vf(bench):
    bench.tree.add_gpu(GPU, "1002:740f", files=ASLEEP)
    [vf] = bench.tree.add_vfs(GPU, 1, "1002:7410")
    bench.tree.set_responding(vf, False)
    bench.start()
    assert not bind(bench)
    bench.tree.set_responding(GPU, False)
    with pytest.raises(Conflict, match=f"gpu_{vf} "):
        bind(bench)


@pytest.mark.parametrize("config", [b"", b"\xff", None])
def test_a_header_that_cannot_be_read_fails_no_bind(bench, core, config):
    path = actions.pci_path(bench.tree.path, GPU) / "config"
    path.unlink() if config is None else path.write_bytes(config)
    assert not bind(bench)


def test_a_bind_looks_only_at_its_own_units(bench, core):
    bench.tree.set(GPU, ASLEEP)
    bench.tree.set_responding(GPU, False)
    assert not bench.prepare(bench.directive(bindings=(bench.binding(pending="another"),)))


def test_a_card_found_dead_stays_withheld_though_scans_see_it_asleep(cloud):
    node, name = cloud.add_node(), f"gpu_{GPU}"
    node.tree.add_gpu(GPU, driver="vfio-pci", files=ASLEEP)
    node.tree.set_responding(GPU, False)
    node.sync()
    with pytest.raises(Conflict, match=name) as raised:
        node.boot(name)
    assert raised.value.error_code == "device_dead"
    node.sync()
    assert node.offered() == {name: 0}
    assert "reads all ones" in node.devices()[name].reasons()
