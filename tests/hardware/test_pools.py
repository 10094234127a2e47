"""The gpu driver's work on fabrics and on cards with shapes, against the stand-ins."""

import errno
import os
import threading
import uuid
from dataclasses import replace

import pytest

from accel_agent.common.errors import Conflict
from accel_agent.hardware.libvirt.domains import Domains
from accel_agent.hardware.privileged import checks, hooks
from accel_agent.rpc.messages import Binding
from accel_drivers import actions
from accel_drivers.actions import Refused
from accel_drivers.drivers.gpu import host_tools
from accel_drivers.drivers.gpu.host_tools import Failed
from accel_drivers.drivers.gpu.nvml import Answers
from accel_drivers.drivers.gpu.pools import card_setup
from accel_drivers.testing import make_scanner
from tests.support import gpu_hosts, nvml
from tests.support.constants import TOKEN
from tests.support.processes import render_config, wait_until

FIRST = "0000:18:00.0"


@pytest.fixture(autouse=True)
def _stand_ins(tools, monkeypatch):
    monkeypatch.setattr(card_setup, "_UNBIND_PAUSE", 0)
    with gpu_hosts.stand_ins():
        yield


class Node:
    """Plays the conductor. `call` runs a hook in this process, and the bench in one of its own."""

    def __init__(self, bench, build, **options):
        self.bench, self.host = bench, build(bench.tree, **options)
        self.scanner = make_scanner(render_config({"gpu": self.host.config["gpu"]}), ["gpu"])
        self.devices = self.scanner.scan(bench.tree.path).devices
        self.start()

    def start(self, gpu=None, **hardware):
        config = self.host.config
        self.bench.start(
            gpu=config["gpu"] if gpu is None else gpu, hardware=config["hardware"] | hardware
        )

    def modules(self, instance, *modules):
        chosen = [device for device in self.devices if device.link.index + 1 in modules]
        return [self.use(instance, d, d.handles[0], index=d.link.index) for d in chosen]

    def shape(self, instance, name, unit=0, **fields):
        device = self.devices[0]
        [shape] = [each for each in device.shapes if each.resource_class.endswith(name)]
        fields |= {"resource_class": shape.resource_class}
        return [self.use(instance, device, shape.handles[unit], unit, **fields)]

    def use(self, instance, device, handle, unit=0, **fields):
        return device.key, Binding(
            uuid=f"{instance} {device.address} {unit}",
            instance_uuid=instance,
            handle=handle,
            handle_uuid=mdev(unit),
            driver_work=True,
            **fields,
        )

    def call(self, method, uses):
        devices = {device.key: device for device in self.scanner.scan(self.bench.tree.path).devices}
        units = [unit for key, b in uses for unit in hooks.units([devices[key]], {key: [b]})]
        return getattr(self.scanner.drivers["gpu"], method)(self.bench.tree.path, units)

    def directives(self, bound=(), pending=(), released=(), **fields):
        bindings = [*bound, *((key, replace(each, pending=TOKEN)) for key, each in pending)]
        return [
            self.bench.directive(
                number,
                bindings=tuple(each for key, each in bindings if key == device.key),
                released=tuple(each for key, each in released if key == device.key),
                **fields,
            )
            for number, device in enumerate(self.devices)
        ]

    def reconcile(self, *arguments, **options):
        self.bench.reconcile(*self.directives(*arguments, **options))

    def bind(self, pending, bound=()):
        return self.bench.prepare(*self.directives(bound, pending))

    def run(self, uses):
        self.host.start_guest(*(each.handle.address for _, each in uses))

    @property
    def errors(self):
        return [error for _, _, error in self.bench.reports]


def mdev(unit):
    return str(uuid.UUID(int=unit + 1))


@pytest.fixture
def hgx(bench):
    return Node(bench, gpu_hosts.hgx)


@pytest.fixture
def t4(bench):
    return Node(bench, gpu_hosts.t4s, count=1)


@pytest.fixture
def mig(bench):
    return Node(bench, gpu_hosts.a100s, vfs=3)


@pytest.fixture
def a100(bench):
    return Node(bench, gpu_hosts.a100s, mig=False, vfs=2)


def test_a_partition_lasts_from_the_bind_to_the_release_of_any_of_its_gpus(hgx):
    pair = hgx.modules("a", 1, 3)
    # Left behind by an instance whose record is lost, beside another's.
    hgx.host.fabric.update(active=[1, 2])
    assert hgx.bind(pair)
    hgx.reconcile(pair)
    assert hgx.host.fabric.active == [[1, 3], [5, 6, 7, 8]]
    hgx.call("prepare", pair)
    hgx.reconcile(released=pair[:1])
    hgx.call("release", pair[1:])
    assert (hgx.errors, hgx.host.calls) == ([None], ["fmpm -d 1", "fmpm -a 3", "fmpm -d 3"])


def test_what_is_no_partition_is_refused(hgx):
    with pytest.raises(Refused, match=r"no partition of exactly the modules \[1, 2\]"):
        hgx.call("prepare", hgx.modules("a", 1, 2))
    [(key, one)] = hgx.modules("a", 1)
    hgx.bench.tree.bind(one.handle.address, "vfio-pci")
    with pytest.raises(Refused, match=r"module ID of .* is unknown"):
        hgx.call("prepare", [(key, replace(one, index=None))])
    assert hgx.host.calls == []


def test_only_is_active_tells_that_an_activation_worked(hgx):
    hgx.host.fabric.update(broken=[7])
    with pytest.raises(Failed, match="partition 7 is not active: fmpm reported success"):
        hgx.call("prepare", hgx.modules("a", 1))


def test_a_restarted_fabric_manager_gets_the_running_guests_partitions_in_one_list(hgx):
    running, other, stopped = hgx.modules("a", 1, 3), hgx.modules("b", 5, 7), hgx.modules("c", 2)
    hgx.host.fabric.update(active=[3, 5, 8])
    hgx.run(running + other)
    hgx.reconcile(running + other + stopped)
    assert hgx.host.calls == []

    hgx.host.fabric.restart()
    hgx.bind(hgx.modules("d", 4), running + other + stopped)
    assert hgx.host.fabric.active == [[1, 3], [2], [4], [5, 7]]
    assert [call for call in hgx.host.calls if "list" in call] == ["fmpm --set-activated-list 3,5"]
    assert hgx.bench.hardware.failed_attachments() == {}


@pytest.mark.parametrize("resilient", [True, False])
def test_after_a_reboot_partitions_are_activated_and_not_just_declared(hgx, resilient):
    hgx.host.fabric.restart(resilient=resilient)
    assert not hgx.call("is_prepared", hgx.modules("a", 1, 3))
    hgx.call("prepare", hgx.modules("a", 1, 3))
    assert (hgx.host.fabric.active, hgx.host.calls[-1]) == ([[1, 3]], "fmpm -a 3")
    assert ("fmpm --set-activated-list" in hgx.host.calls) == resilient


def test_an_idle_fabric_manager_that_lists_nothing_gets_an_empty_list(hgx):
    hgx.host.fabric.restart(lists_while_waiting=False)
    assert hgx.bench.scan().devices[0].withheld
    hgx.reconcile()
    assert (hgx.host.calls, hgx.bench.wakes) == (["fmpm --set-activated-list"], 1)
    assert not hgx.bench.scan().devices[0].withheld


@pytest.mark.parametrize("lists", [True, False])
def test_no_list_is_sent_that_would_leave_a_running_guest_out(hgx, lists):
    hgx.run(hgx.modules("a", 1, 3))
    hgx.host.fabric.restart(lists_while_waiting=lists)
    with pytest.raises(Refused, match="give their IDs to fmpm --set-activated-list"):
        hgx.call("prepare", hgx.modules("b", 2))
    assert hgx.host.fabric["waiting"]


def test_a_guests_cards_say_so_for_as_long_as_fabric_manager_is_down(hgx):
    pair = hgx.modules("a", 1, 3)
    hgx.host.fabric.update(mode=None)
    hgx.run(pair)
    hgx.bench.ask(*hgx.directives(pair))
    assert "may lack its NVLink partition" in hgx.bench.waits_for()
    assert hgx.bench.hardware.failed_attachments().keys() == dict(pair).keys()
    hgx.host.fabric.restart(resilient=False)
    hgx.bench.wait_until_idle()
    assert (hgx.bench.hardware.failed_attachments(), hgx.host.fabric.active) == ({}, [[1, 3]])


def test_a_release_waits_for_fabric_manager(hgx):
    hgx.host.fabric.update(active=[3], mode=None)
    hgx.bench.ask(*hgx.directives(released=hgx.modules("a", 1, 3)))
    assert ("Fabric Manager does not answer" in hgx.bench.waits_for(), hgx.errors) == (True, [])
    hgx.host.fabric.update(mode=1)
    hgx.bench.wait_until_idle()
    assert (hgx.errors, hgx.host.fabric.active) == ([None, None], [])


def test_work_on_gpu_instances_waits_for_nvml(mig, tmp_path, monkeypatch):
    first, second = mig.shape("a", "1_5C", start=6), mig.shape("b", "1_5C", 1, start=0)
    mig.call("prepare", first)
    (tmp_path / "pynvml.py").write_text("def nvmlInit(): raise OSError('Driver Not Loaded')")
    with monkeypatch.context() as down:
        down.setenv("PYTHONPATH", str(tmp_path))
        for method, uses in (("prepare", second), ("release", first)):
            with pytest.raises(Refused, match="Driver Not Loaded") as raised:
                mig.call(method, uses)
            assert raised.type is actions.NotReady
    mig.call("release", first)
    assert (mig.host.slices(FIRST), mig.host.mdevs) == ([], {})


def test_a_claim_for_a_size_binds_while_its_card_leaves_shapes(a100):
    first, second = a100.shape("a", "10C"), a100.shape("b", "10C", 1)
    a100.call("prepare", first)
    a100.start(gpu={})
    assert a100.bench.prepare(*a100.directives(first, second, moving=True))
    assert len(a100.host.mdevs) == 2


def test_a_guest_keeps_the_terms_of_its_bind_when_pooling_is_switched(hgx):
    before = [(key, replace(b, driver_work=False, index=None)) for key, b in hgx.modules("a", 1, 2)]
    assert not hgx.bind(before)
    hgx.reconcile(before)
    assert hgx.host.calls == []
    hgx.start(gpu={})
    hgx.reconcile(hgx.modules("b", 5, 7))
    assert hgx.host.fabric.active == [[5, 7]]
    hgx.reconcile(released=hgx.modules("b", 5, 7))
    assert (hgx.host.fabric.active, hgx.errors) == ([], [None, None])


def test_a_card_serves_one_size_and_once_empty_another(t4, tools, monkeypatch):
    undefined = []
    monkeypatch.setattr(Domains, "undefine_mdev", lambda _, uuid: undefined.append(uuid))
    t4.start(manage_mdevs=True, reset_drivers="gpu", clean_command=f"gpu={tools.install('x', '')}")
    one, two = t4.shape("a", "4Q"), t4.shape("b", "4Q", 1)
    assert t4.bind(one)
    for _ in range(2):
        t4.call("prepare", one + two)
    with pytest.raises(Failed, match=r"cannot create an mdev of type nvidia-233 .* no room"):
        t4.call("prepare", [(k, replace(b, handle_uuid=mdev(3))) for k, b in t4.shape("c", "8Q")])
    with pytest.raises(Refused, match="holds mediated devices"):
        t4.call("prepare", t4.shape("c", "WHOLE"))

    t4.host.cards[FIRST].update(running=[mdev(1)])
    t4.reconcile(two, released=one)
    assert (t4.host.mdevs, t4.errors, tools.calls) == ({mdev(1): "T4-4Q"}, [None], [])
    assert undefined == [mdev(0)]
    t4.host.cards[FIRST].update(running=[])
    t4.call("release", one + two)
    t4.call("prepare", t4.shape("c", "8Q"))
    assert t4.host.mdevs == {mdev(0): "T4-8Q"}


def test_a_vgpu_that_its_guest_still_has_open_is_not_removed(t4, monkeypatch):
    one = t4.shape("a", "4Q")
    t4.call("prepare", one)
    t4.bench.tree.link(t4.bench.tree.directory(FIRST) / mdev(0) / "iommu_group", "groups/77")
    real = os.open

    def open_(path, *arguments, **options):
        if str(path).endswith("dev/vfio/77"):
            raise OSError(errno.EBUSY, "busy")
        return real(path, *arguments, **options)

    monkeypatch.setattr(checks.os, "open", open_)
    t4.bench.ask(*t4.directives(released=one))
    wait_until(lambda: "a guest still has" in str(t4.bench.scan().verdicts))
    assert (len(t4.host.mdevs), t4.errors) == (1, [])


@pytest.mark.parametrize(
    "fields", [{"handle_uuid": "../x"}, {"mdev_type": ".."}, {"mdev_type": "nvidia-233"}]
)
def test_a_unit_that_is_not_this_mdev_is_refused(t4, fields):
    [(key, good)] = t4.shape("a", "4Q")
    t4.call("prepare", [(key, good)])
    bad = {"handle": replace(good.handle, **fields)} if "mdev_type" in fields else fields
    with pytest.raises(Refused):
        t4.call("prepare", [(key, replace(good, **bad))])


def test_a_spare_mdev_goes_without_manage_mdevs_and_another_tools_stays(t4):
    t4.call("prepare", t4.shape("a", "4Q") + t4.shape("b", "4Q", 1))
    t4.reconcile(spare_mdevs=(mdev(0),))
    assert list(t4.host.mdevs) == [mdev(1)]


def test_a_guest_of_a_fixed_type_keeps_its_mdev_when_the_card_gets_shapes(t4):
    [(key, fixed)] = t4.shape("a", "4Q")
    fixed = replace(fixed, handle=replace(fixed.handle, mdev_type="nvidia-231"), driver_work=False)
    t4.start(manage_mdevs=True)
    t4.reconcile([(key, fixed)])
    assert t4.host.mdevs == {mdev(0): "T4-2Q"}


def test_each_mig_backed_vgpu_gets_the_slices_that_were_chosen(mig):
    card = mig.host.cards[FIRST]
    # The operator's, which the driver would give to the first vGPU of that profile.
    stray = {"id": 1, "profile": 19, "start": 0, "size": 1, "slices": 1}
    card.update(instances=[stray | {"compute": 0, "mdev": None}])
    small, large = mig.shape("a", "1_5C", start=6), mig.shape("b", "3_20C", 1, start=0)
    other = mig.shape("c", "1_5C", 2, start=4)
    for uses in (small, large, other, small):
        mig.call("prepare", uses)
    made = {i["mdev"]: (i["start"], i["size"], i["compute"]) for i in card["instances"]}
    assert made == {mdev(0): (6, 1, 0), mdev(1): (0, 4, 2), mdev(2): (4, 1, 0)}
    assert mig.bench.scan().devices[0].shapes == mig.devices[0].shapes

    card.update(running=[mdev(1)])
    mig.call("release", small + small)
    assert mig.host.slices(FIRST) == [(0, 4), (4, 1)]
    card.update(running=[])
    mig.call("release", large + other)
    assert (mig.host.slices(FIRST), mig.host.mdevs, mig.host.calls) == ([], {}, [])


def test_another_guests_gpu_instance_is_never_destroyed(mig):
    mig.call("prepare", mig.shape("a", "1_5C", start=6))
    # Older drivers do not say which one an mdev has.
    next(mig.bench.tree.path.glob("sys/bus/mdev/devices/*/nvidia/gpu_instance_id")).unlink()
    mig.call("prepare", mig.shape("b", "1_5C", 1, start=0))
    with pytest.raises(Failed, match="NVML cannot create a GPU instance"):
        mig.call("prepare", mig.shape("c", "3_20C", 2, start=0))
    with pytest.raises(Failed, match="at slice 0 serves another vGPU"):
        mig.call("release", mig.shape("c", "3_20C", 2, start=0))
    assert [i["compute"] for i in mig.host.cards[FIRST]["instances"]] == [0, 0]


def test_a_reboot_brings_vgpus_back_even_if_shapes_are_no_longer_set(mig):
    held = mig.shape("a", "1_5C", start=6) + mig.shape("b", "3_20C", 2, start=0)
    mig.host.reboot()
    mig.start(gpu={}, manage_mdevs=True)
    mig.reconcile(held)
    assert mig.host.mdevs == {mdev(0): "A100-1-5C", mdev(2): "A100-3-20C"}
    assert mig.host.slices(FIRST) == [(0, 4), (6, 1)]
    assert mig.host.calls == [f"sriov-manage -e {FIRST}"]
    mig.reconcile(held[1:], released=held[:1])
    assert (mig.host.slices(FIRST), mig.errors) == ([(0, 4)], [None])


def test_after_a_reboot_that_turned_mig_off_the_guests_get_it_back(mig):
    card, held = mig.host.cards[FIRST], mig.shape("a", "1_5C", start=6)
    card.update(hopper=True)
    mig.host.reboot()
    mig.call("prepare", held)
    assert (card["mig"], mig.host.slices(FIRST), len(mig.host.mdevs)) == ([1, 1], [(6, 1)], 1)


def test_one_vgpu_that_cannot_be_restored_keeps_no_other_from_its_guest(bench):
    node = Node(bench, gpu_hosts.t4s)
    [(key, lost)] = node.shape("a", "4Q")
    lost = replace(lost, handle=replace(lost.handle, mdev_type="nvidia-9"))
    second = node.devices[1]
    sound = node.use("b", second, second.shapes[1].handles[0], 1)
    bench.ask(*node.directives([(key, lost), sound]))
    wait_until(lambda: node.host.mdevs)
    assert list(wait_until(bench.hardware.failed_attachments)) == [key]


def test_a_card_goes_whole_and_is_reset_with_its_vfs_off(a100):
    a100.start(reset_drivers="gpu")
    a100.bench.tree.set(FIRST, {"reset": 0})
    whole, card = a100.shape("a", "WHOLE"), a100.host.cards[FIRST]
    a100.call("prepare", whole)
    a100.run(whole)
    assert a100.call("is_prepared", whole)
    a100.host.stop_guest(FIRST)

    a100.reconcile(released=whole)
    assert (a100.errors, (card.directory / "reset").read_text()[0]) == ([None], "1")
    assert a100.host.calls == [f"sriov-manage -d {FIRST}", f"sriov-manage -e {FIRST}"]
    assert a100.bench.scan().devices[0].shapes == a100.devices[0].shapes


def test_with_no_record_only_an_unused_card_is_tidied(mig):
    mig.call("prepare", mig.shape("a", "1_5C", start=6))
    device = mig.devices[0]
    unknown = [(device.key, Binding(instance_uuid="", handle=device.handles[0], handle_uuid=""))]
    mig.call("release", unknown)
    assert mig.host.slices(FIRST) == [(6, 1)]
    actions.write_attribute(mig.host.cards[FIRST].mdevs[0] / "remove", "1")
    mig.call("release", unknown)
    assert mig.host.slices(FIRST) == []


def test_sriov_manage_waits_for_our_scan_and_gives_up_on_another_client(a100, monkeypatch):
    monkeypatch.setenv("ACCEL_ROOT", str(a100.bench.tree.path))
    monkeypatch.setattr(card_setup, "_UNBIND_TRIES", 2)
    whole, waiting = a100.shape("a", "WHOLE"), threading.Event()
    nvml.nvmlInit()
    with pytest.raises(Failed, match="Cannot obtain unbindLock"):
        a100.call("prepare", whole)
    nvml.nvmlShutdown()
    assert len(a100.host.calls) == 2

    def ask(*_, **__):
        work.start()
        assert waiting.wait(60)
        seen.append(len(a100.host.calls))
        return Answers()

    def wait_for(condition, seconds):
        assert not condition()
        waiting.set()
        return wait_until(condition)

    device, seen = a100.devices[0], []
    units = hooks.units([device], {device.key: [whole[0][1]]})
    driver = a100.scanner.drivers["gpu"]
    work = threading.Thread(target=driver.prepare, args=[a100.bench.tree.path, units])
    monkeypatch.setattr(host_tools, "wait_for", wait_for)
    monkeypatch.setattr("accel_drivers.drivers.gpu.nvml.ask", ask)
    a100.scanner.scan(a100.bench.tree.path)
    work.join()
    assert (seen, a100.host.cards[FIRST].vfs) == ([2], [])


def test_a_made_up_root_never_has_this_machines_gpus_changed(hgx, monkeypatch):
    monkeypatch.setattr(host_tools, "NVIDIA_DRIVER", "/proc")
    with pytest.raises(Refused, match="would change this machine"):
        hgx.call("prepare", hgx.modules("a", 1))


def test_a_vgpu_on_another_cards_vf_is_refused(bench):
    node = Node(bench, gpu_hosts.a100s, count=2, mig=False, vfs=1)
    [(key, ours)] = node.shape("a", "10C")
    with pytest.raises(Conflict, match="is not a part of"):
        node.bind([(key, replace(ours, handle=node.devices[1].shapes[1].handles[0]))])


@pytest.mark.parametrize(("card", "needs_it"), [("a100", True), ("t4", False)])
def test_sizes_on_vfs_are_withheld_without_sriov_manage(request, monkeypatch, card, needs_it):
    node = request.getfixturevalue(card)
    assert node.bench.scan().devices[0].withheld is None
    monkeypatch.setattr(host_tools, "sriov_manage", lambda: "/absent/sriov-manage")
    withheld = node.bench.scan().devices[0].withheld or ""
    assert ("install /absent/sriov-manage" in withheld) == needs_it
