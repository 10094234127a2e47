"""`prepare` and `release`, against the stand-in for nvme-cli. tests/vm has the real one."""

import dataclasses
import errno
import os
import random
import shutil

import pytest

from accel_drivers import actions
from accel_drivers.actions import Refused, Unit
from accel_drivers.drivers.nvme import NvmeDriver, cli, exclusive_access, polling
from accel_drivers.testing import scan
from accel_drivers.testing.peripherals import add_drive, add_partition, park_drive, start_drive
from tests.drivers.helpers import by_address, offered
from tests.support import nvme_cli
from tests.support.nvme_cli import DONE, FAILED, RUNNING

DRIVE, OTHER = "0000:5e:00.0", "0000:5f:00.0"
MODEL = "[nvme]\ninclude = 144d:a80a\n"
DRIVER = NvmeDriver({})
FORMATS = {"sanicap": 0}
ZEROES = {"sanicap": 0, "oacs": 0b1000}


class Clock:
    """Time passes only by sleeping, and at once. `on_sleep` is what happens meanwhile."""

    now, on_sleep = 0.0, None

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1)
        if self.on_sleep:
            self.on_sleep()


@pytest.fixture(autouse=True)
def clock(tmp_path, monkeypatch):
    nvme_cli.install(tmp_path / "bin", monkeypatch)
    monkeypatch.setattr(polling, "time", clock := Clock())
    return clock


def used_drive(tree, address=DRIVE, serial="S1", number=0, **state):
    """A drive that a tenant has filled, and the unit that it was."""
    add_drive(tree, address, serial, number)
    device = by_address(scan(tree, MODEL, ["nvme"]))[address]
    drive = nvme_cli.Drive(tree, serial, **state)
    drive.connect(number)
    drive.fill()
    unit = Unit(
        device=device,
        handle=device.handles[0],
        resource_class=device.resource_class,
        instance_uuid="an instance",
        project_id="a project",
        properties={},
        serial=serial,
    )
    return drive, unit


def namespace(*extents, attached=True):
    return {"extents": list(extents), "attached": attached, "format": 0}


def erases(drive):
    return [
        call for call in drive.writes if call.startswith(("sanitize", "format", "write-zeroes"))
    ]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    ("state", "command"),
    [
        ({"sanicap": 0b111}, "sanitize --sanact=4"),
        ({"sanicap": 0b110}, "sanitize --sanact=2"),
        ({"sanicap": 0b100}, "sanitize --sanact=3 --owpass=1"),
        ({"sanicap": 1 << 29}, "format --ses=2 --namespace-id=1 --lbaf=1 "),
        ({"sanicap": 0, "fna": 0, "oacs": 0b10}, "format --ses=1 --namespace-id=1 --lbaf=1 "),
        (ZEROES, "write-zeroes"),
    ],
)
def test_the_strongest_method_erases_and_the_drive_is_offered_again(tree, state, command, version):
    drive, unit = used_drive(tree, version=version, **state)
    add_partition(tree, "nvme0n1")
    DRIVER.release(tree.path, [unit])
    assert drive["dirty"] == []
    (erase,) = erases(drive)
    assert erase.startswith(command)
    assert offered(scan(tree, MODEL)) == [DRIVE]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"failing": ["sanitize"]}, "sanitize on .* failed: nvme exited with 1: NVMe status"),
        ({"outcome": FAILED}, "ended with the status 3"),
        ({**FORMATS, "failing": ["format"]}, "format on .* failed"),
    ],
)
def test_a_failure_tries_nothing_weaker_and_a_retry_can_succeed(tree, state, message):
    drive, unit = used_drive(tree, **state)
    with pytest.raises(cli.DriveError, match=message):
        DRIVER.release(tree.path, [unit])
    (first,) = erases(drive)
    assert drive["dirty"]

    drive.set(failing=[], outcome=DONE)
    DRIVER.release(tree.path, [unit])
    assert (erases(drive), drive["dirty"]) == ([first, first], [])


@pytest.mark.parametrize("seed", range(12))
def test_whatever_a_tenant_does_to_the_namespaces_no_data_is_left(tree, seed):
    rng = random.Random(seed)
    # An extent belongs to one of three namespaces, or to one that was deleted.
    owners = [rng.choice((0, 0, 2, 5, 9)) if seed > 2 else 0 for _ in range(4)]
    namespaces = {
        str(nsid): namespace(
            *(e for e in range(4) if owners[e] == nsid), attached=rng.random() < 0.5
        )
        for nsid in set(owners) - {0}
    }
    drive, unit = used_drive(tree, namespaces=namespaces, **({}, FORMATS, ZEROES)[seed % 3])
    DRIVER.release(tree.path, [unit])
    assert drive["dirty"] == []
    assert list(drive["namespaces"].values()) == [namespace(0, 1, 2, 3)]


@pytest.mark.parametrize(
    "state",
    [
        {"namespaces": {"7": namespace(0, 1, 2, 3, attached=False)}},
        {
            "namespaces": {"1": namespace(0, 1), "2": namespace(2, 3, attached=False)},
            "gives_capacity": False,
        },
    ],
)
def test_a_detached_namespace_is_attached_and_formatted_or_the_erase_fails(tree, state):
    drive, unit = used_drive(tree, ignored=["attach-ns"], **FORMATS, **state)
    with pytest.raises(cli.DriveError, match="stays detached"):
        DRIVER.release(tree.path, [unit])
    drive.set(ignored=[])
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], drive["namespaces"].keys()) == ([], state["namespaces"].keys())


def test_capacity_that_cannot_be_reached_fails_the_erase(tree):
    drive, unit = used_drive(tree, namespaces={"1": namespace(0)}, failing=["create-ns"], **FORMATS)
    with pytest.raises(cli.DriveError, match="create-ns"):
        DRIVER.release(tree.path, [unit])
    drive.set(failing=[])
    DRIVER.release(tree.path, [unit])
    assert drive["dirty"] == []


@pytest.mark.parametrize("ending", [DONE, FAILED])
def test_a_sanitize_that_is_running_is_waited_for_and_proves_nothing(tree, ending):
    entry = {"status": RUNNING, "command": 4, "unwritten": 0}
    drive, unit = used_drive(tree, coming=[entry] * 3 + [{**entry, "status": ending}])
    DRIVER.release(tree.path, [unit])
    assert (erases(drive), drive["dirty"]) == (["sanitize --sanact=4"], [])


@pytest.mark.parametrize("unwritten", [0, 1])
@pytest.mark.parametrize("timing", [{"lag": 3}, {"duration": 0}, {"outcome": 4}, {"version": 0}])
def test_an_old_success_in_the_log_does_not_end_the_wait(tree, timing, unwritten):
    drive, unit = used_drive(tree, **timing)
    drive.set(log={"status": DONE, "command": 4, "unwritten": unwritten})
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], drive["coming"]) == ([], [])


def test_a_sanitize_that_never_starts_is_a_failure(tree):
    old = {"status": DONE, "command": 4, "unwritten": 0}
    _, unit = used_drive(tree, log=old, ignored=["sanitize"])
    with pytest.raises(cli.DriveError, match="its log does not show it"):
        DRIVER.release(tree.path, [unit])


def test_a_format_that_leaves_the_partitions_is_a_failure(tree):
    _, unit = used_drive(tree, ignored=["format"], **FORMATS)
    add_partition(tree, "nvme0n1")
    with pytest.raises(
        cli.DriveError, match="reported that it was erased, but it holds the partition"
    ):
        DRIVER.release(tree.path, [unit])


def test_the_controller_is_found_by_address_after_numbers_have_changed(tree, clock):
    drive, unit = used_drive(tree)
    park_drive(tree, DRIVE)
    hosts, _ = used_drive(tree, OTHER, "S2", 0)
    start_drive(tree, DRIVE, "S1", 5)
    drive.connect(5)
    tree.set(DRIVE, {"nvme/nvme5/state": "connecting"})
    clock.on_sleep = lambda: tree.set(DRIVE, {"nvme/nvme5/state": "live"})
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], hosts["calls"]) == ([], [])


def test_a_drive_that_stays_on_vfio_is_taken_back_once_it_is_closed(tree, monkeypatch):
    drive, unit = used_drive(tree)
    park_drive(tree, DRIVE)
    written = []

    def kernel(path, text):
        written.append((path.name, text))
        if path.name == "drivers_probe":
            start_drive(tree, DRIVE, "S1", 3)
            drive.connect(3)

    monkeypatch.setattr(exclusive_access, "write_attribute", kernel)
    DRIVER.prepare(tree.path, [unit])
    tree.set(DRIVE, {"enable": 1})
    with pytest.raises(Refused, match="a guest still has"):
        DRIVER.release(tree.path, [unit])
    assert written == []

    tree.set(DRIVE, {"enable": 0})
    DRIVER.release(tree.path, [dataclasses.replace(unit, serial=None)])
    assert drive["dirty"] == []
    assert written[:4] == [
        ("driver_override", "nvme"),
        ("unbind", DRIVE),
        ("drivers_probe", DRIVE),
        ("driver_override", "\n"),
    ]


def _open_exclusively(tree, drive, monkeypatch):
    real = os.open

    def busy(path, flags, *args, **options):
        if flags & os.O_EXCL and str(path).endswith("dev/nvme0n1"):
            raise OSError(errno.EBUSY, "busy")
        return real(path, flags, *args, **options)

    monkeypatch.setattr(os, "open", busy)


@pytest.mark.parametrize("hook", [DRIVER.prepare, DRIVER.release], ids=["prepare", "release"])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t, d, m: d.set(sn="S2"), "has the serial S2, but the instance had S1"),
        (lambda t, d, m: add_partition(t, "nvme0n1", mounted=True), "mounted"),
        (lambda t, d, m: t.write("sys/class/block/nvme0n1/holders/md0", ""), "md0"),
        (lambda t, d, m: t.write("proc/swaps", "Filename\n/dev/nvme0n1 partition"), "swap"),
        (_open_exclusively, "the host has nvme0n1 in use"),
        (lambda t, d, m: (t.path / "dev/nvme0n1").unlink(), "cannot be opened"),
        (lambda t, d, m: t.add_vfs(DRIVE, 1), "SR-IOV"),
        (lambda t, d, m: d.set(cmic=0b10, controllers=[0, 0x41]), "shares its subsystem"),
        (lambda t, d, m: d.set(cmic=0b100), "shares its subsystem"),
        (lambda t, d, m: d.set(sanicap=0, oacs=0, oncs=0), "cannot be erased"),
        (lambda t, d, m: t.set(DRIVE, {"nvme/nvme0/state": "dead"}), "its controller is dead"),
    ],
)
def test_a_drive_that_must_not_or_cannot_be_erased_is_refused(
    tree, monkeypatch, hook, change, reason
):
    drive, unit = used_drive(tree)
    change(tree, drive, monkeypatch)
    with pytest.raises((Refused, cli.DriveError), match=reason) as raised:
        hook(tree.path, [unit])
    assert drive.writes == []
    # A refusal leaves a drive on offer, so it is only for what the next scan will show.
    seen = [d for d in scan(tree, MODEL).devices if d.key == unit.device.key and not d.unusable]
    assert raised.type is cli.DriveError or not seen or "serial" in reason


def test_prepare_changes_nothing_and_accepts_a_lone_controller_of_a_dual_port_model(tree):
    drive, unit = used_drive(tree, cmic=0b11)
    add_partition(tree, "nvme0n1")
    DRIVER.prepare(tree.path, [unit])
    assert (drive.writes, "list-ctrl" in drive["calls"]) == ([], True)


def test_prepare_fails_without_nvme_cli(tree, monkeypatch):
    _, unit = used_drive(tree)
    monkeypatch.setattr(shutil, "which", lambda *args, **options: None)
    with pytest.raises(cli.DriveError, match="nvme-cli is not installed"):
        DRIVER.prepare(tree.path, [unit])


def test_prepare_lets_libvirt_take_the_drive_meanwhile(tree, clock):
    drive, unit = used_drive(tree)
    tree.set(DRIVE, {"nvme/nvme0/state": "deleting"})
    clock.on_sleep = lambda: tree.bind(DRIVE, "vfio-pci")
    DRIVER.prepare(tree.path, [unit])
    assert drive["calls"] == []


def test_without_a_record_of_its_tenant_only_a_drive_that_looks_blank_is_erased(tree):
    drive, unit = used_drive(tree)
    unit = dataclasses.replace(unit, instance_uuid="", project_id="")
    DRIVER.release(tree.path, [unit])
    assert drive["dirty"] == []

    drive.set(calls=[])
    add_partition(tree, "nvme0n1")
    with pytest.raises(Refused, match=r"no record shows .* holds the partition"):
        DRIVER.release(tree.path, [unit])
    park_drive(tree, DRIVE)
    with pytest.raises(Refused, match="its contents cannot be seen"):
        DRIVER.release(tree.path, [unit])
    assert drive["calls"] == []


def test_a_drive_that_no_guest_had_is_left_alone(tree):
    drive, unit = used_drive(tree)
    DRIVER.release(tree.path, [dataclasses.replace(unit, never_bound=True)])
    assert drive["calls"] == []


@pytest.mark.parametrize("parked", [False, True])
def test_an_order_erases_a_drive_with_partitions_or_on_vfio(tree, monkeypatch, parked):
    def kernel(path, text):
        if path.name == "drivers_probe":
            start_drive(tree, DRIVE, "S1", 3)
            drive.connect(3)

    drive, unit = used_drive(tree)
    add_partition(tree, "nvme0n1")
    if parked:
        park_drive(tree, DRIVE)
        monkeypatch.setattr(exclusive_access, "write_attribute", kernel)
    DRIVER.release(tree.path, [dataclasses.replace(unit, instance_uuid="", ordered=True)])
    assert drive["dirty"] == []


@pytest.mark.parametrize("use", ["mounted", "open"])
def test_an_order_waits_for_a_drive_that_is_in_use(tree, use):
    drive, unit = used_drive(tree)
    if use == "open":
        park_drive(tree, DRIVE)
        tree.set(DRIVE, {"enable": 1})
    else:
        add_partition(tree, "nvme0n1", mounted=True)
    with pytest.raises(actions.NotReady, match=use):
        DRIVER.release(tree.path, [dataclasses.replace(unit, instance_uuid="", ordered=True)])
    assert drive["calls"] == []


def test_one_drives_failure_does_not_stop_the_erase_of_another(tree):
    _, broken = used_drive(tree, failing=["sanitize"])
    drive, unit = used_drive(tree, OTHER, "S2", 1)
    with pytest.raises(cli.DriveError, match=DRIVE):
        DRIVER.release(tree.path, [broken, unit])
    assert drive["dirty"] == []


@pytest.mark.parametrize(
    "output", ["", "[]", '{"sn": 1}', '{"nsid_list": [{"nsid": 1}]}', "[   0]:1 and more"]
)
def test_an_answer_that_is_not_understood_is_a_failure(tmp_path, output):
    (tmp_path / "bin/nvme").write_text(f"#!/bin/sh\necho '{output}'\n")
    controller = cli.Controller(DRIVE, tmp_path / "node", 60)
    asks = [controller.identify, controller.sanitize_log, lambda: controller.namespace(1)]
    for ask in asks + [lambda: controller.listing("list-ns")] * bool(output):
        with pytest.raises(cli.DriveError, match="cannot be understood"):
            ask()
