"""`precheck`, `prepare` and `release`, on the model of a controller.

They run through the real nvme-cli where it is installed, and otherwise through its stand-in.
"""

import contextlib
import dataclasses
import errno
import os
import random
import shutil
import subprocess

import pytest

from accel_drivers import actions
from accel_drivers.actions import Refused, Unit
from accel_drivers.drivers.nvme import NvmeDriver, cli, exclusive_access, polling, tool
from accel_drivers.testing import scan
from accel_drivers.testing.peripherals import add_drive, add_partition, park_drive, start_drive
from tests.drivers.helpers import by_address, offered
from tests.support import nvme_cli
from tests.support.fixtures import skip_if_missing
from tests.support.nvme_controller import DONE, FAILED, RUNNING
from tests.support.processes import MissingService

DRIVE, OTHER = "0000:5e:00.0", "0000:5f:00.0"
MODEL = "[nvme]\ninclude = 144d:a80a\n"
DRIVER = NvmeDriver({})
FORMATS = {"sanicap": 0}
ZEROES = {"sanicap": 0, "oacs": 0b1000}
MIB, GIB = 1 << 20, 1 << 30
#: A 2 TB drive as it comes from the factory.
INTEL = {"extents": 1863, "step": GIB, "remainder": 17_915_904, **FORMATS}
DUAL_PORT = {"cmic": 0b11, "controllers": [0x41, 0x42]}


class Clock:
    """Time passes only by sleeping, and at once. `on_sleep` is what happens meanwhile."""

    now, on_sleep = 0.0, None

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1)
        if self.on_sleep:
            self.on_sleep()


@pytest.fixture(scope="module")
def real_nvme_cli(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        try:
            yield stack.enter_context(nvme_cli.RealNvmeCli(tmp_path_factory.mktemp("nvme")))
        except MissingService:
            yield None


@pytest.fixture(autouse=True)
def clock(real_nvme_cli, tmp_path, monkeypatch):
    (real_nvme_cli or nvme_cli).install(tmp_path / "bin", monkeypatch)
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


def precheck(root, units):
    DRIVER.precheck(root, scan(root, MODEL, ["nvme"]).devices[0])


def test_the_real_nvme_cli_reads_the_model_as_that_drive(tree, tmp_path, monkeypatch):
    monkeypatch.undo()
    with skip_if_missing(), nvme_cli.RealNvmeCli(tmp_path) as real:
        real.install(tmp_path / "bin", monkeypatch)
        used_drive(tree, namespaces={"1": namespace(*range(1863))}, **INTEL)
        text = subprocess.check_output(["nvme", "id-ctrl", tree.path / "dev/nvme0"], text=True)
    assert "tnvmcap:2000398934016unvmcap:17915904" in "".join(text.replace(",", "").split())


@pytest.mark.parametrize(
    ("state", "command"),
    [
        ({"sanicap": 0b111}, "sanitize --sanact=4"),
        ({"sanicap": 0b110}, "sanitize --sanact=2"),
        ({"sanicap": 0b100}, "sanitize --sanact=3 --owpass=1"),
        ({"sanicap": 1 << 29}, "format --ses=2 --nsid=1 --lbaf=1"),
        ({"sanicap": 0, "fna": 1}, "format --ses=1 --nsid=4294967295 --lbaf=1"),
        ({"sanicap": 0, "fna": 0, "oacs": 0b10}, "format --ses=1 --nsid=1 --lbaf=1"),
        (ZEROES, "write-zeroes"),
    ],
)
def test_the_strongest_method_erases_and_the_drive_is_offered_again(tree, state, command):
    drive, unit = used_drive(tree, **state)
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
    with pytest.raises(tool.DriveError, match=message):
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
    with pytest.raises(tool.DriveError, match="stays detached"):
        DRIVER.release(tree.path, [unit])
    drive.set(ignored=[])
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], drive["namespaces"].keys()) == ([], state["namespaces"].keys())


@pytest.mark.parametrize(
    "namespaces", [{"1": namespace(0)}, {"1": namespace(0, 1), "2": namespace(2, 3)}]
)
def test_a_drive_that_fails_to_create_keeps_a_namespace_and_fails_the_erase(tree, namespaces):
    drive, unit = used_drive(tree, namespaces=namespaces, failing=["create-ns"], **FORMATS)
    with pytest.raises(tool.DriveError, match="create-ns"):
        DRIVER.release(tree.path, [unit])
    assert drive["namespaces"] == {"1": namespaces["1"]}
    drive.set(failing=[])
    DRIVER.release(tree.path, [unit])
    assert drive["dirty"] == []


#: Drives whose capacity is not a whole number of steps.
STEPPED = {
    "2 TB": INTEL,
    "one namespace at most, and Sanitize": {**INTEL, "nn": 1, "sanicap": 1},
    "whole steps only": {**INTEL, "rounds_up": False},
    "steps of 16 GiB": {**FORMATS, "extents": 465, "step": 16 * GIB, "remainder": 12 * GIB + MIB},
    "decimal steps": {**FORMATS, "extents": 960, "step": 10**9, "remainder": 197_124_096},
    "listed steps": {
        "extents": 300, "step": 3 * GIB, "remainder": 2 * GIB, "nn": 1,
        "rounds_up": False, "lists_step": True,
    },
    "small steps": {**FORMATS, "extents": 2000, "step": MIB, "remainder": 4096},
}  # fmt: skip


@pytest.mark.parametrize("state", STEPPED.values(), ids=STEPPED)
def test_the_namespace_that_a_drive_came_with_is_erased_and_never_deleted(tree, state):
    factory = {"1": namespace(*range(state["extents"]))}
    drive, unit = used_drive(tree, namespaces=factory, **state)
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], drive["namespaces"]) == ([], factory)
    assert not [call for call in drive.writes if call.startswith(("delete", "detach"))]


@pytest.mark.parametrize("left", ["no namespace", "all but one step"])
@pytest.mark.parametrize("state", STEPPED.values(), ids=STEPPED)
def test_a_drive_gets_every_step_back_that_a_tenant_left_unallocated(tree, state, left):
    every = range(state["extents"])
    namespaces = {} if left == "no namespace" else {"1": namespace(*every[1:])}
    drive, unit = used_drive(tree, namespaces=namespaces, **state)
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], drive["namespaces"]) == ([], {"1": namespace(*every)})


@pytest.mark.parametrize(
    ("state", "first"),
    [
        ({"extents": 40, "step": 128 * MIB, "remainder": MIB, "nn": 1}, 1),
        ({"extents": 40, "step": GIB, "remainder": 17_915_904, "nn": 1}, 0),
        ({"extents": 8, "step": 65 * MIB, "remainder": 40 * MIB, "rounds_up": False}, 1),
        ({"extents": 8, "step": 65 * MIB, "remainder": 4096, "rounds_up": False, "nn": 1}, 1),
    ],
    ids=["one namespace", "one namespace, as it came", "odd whole steps", "both"],
)
def test_a_step_that_the_drive_does_not_list_is_erased_too(tree, state, first):
    every = range(state["extents"])
    left = {"1": namespace(*every[first:]) | {"format": 1}}
    drive, unit = used_drive(tree, namespaces=left, **FORMATS, **state)
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], drive["namespaces"]) == ([], {"1": namespace(*every) | {"format": 1}})


def test_a_slow_format_or_deletion_is_not_cut_off_by_the_kernel(tree):
    drive, unit = used_drive(tree, namespaces={"1": namespace(0)}, seconds=7200, **FORMATS)
    DRIVER.release(tree.path, [unit])
    assert drive["dirty"] == []


@pytest.mark.parametrize("release", ["1.11", "1.16", "2.16", "3.0-rc1"])
def test_each_release_of_nvme_cli_checks_and_erases(tree, tmp_path, monkeypatch, release):
    nvme_cli.install(tmp_path / "bin", monkeypatch, release)
    drive, unit = used_drive(tree, namespaces={"1": namespace(0)}, duration=0, **DUAL_PORT)
    precheck(tree.path, [unit])
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], drive["namespaces"]) == ([], {"1": namespace(0, 1, 2, 3)})


@pytest.mark.parametrize("ending", [DONE, FAILED])
def test_a_sanitize_that_is_running_is_waited_for_and_proves_nothing(tree, ending):
    entry = {"status": RUNNING, "command": 4, "unwritten": 0}
    drive, unit = used_drive(tree, coming=[entry] * 3 + [{**entry, "status": ending}])
    DRIVER.release(tree.path, [unit])
    assert (erases(drive), drive["dirty"]) == (["sanitize --sanact=4"], [])


@pytest.mark.parametrize("unwritten", [0, 1])
@pytest.mark.parametrize("timing", [{"lag": 3}, {"duration": 0}, {"outcome": 4}])
def test_an_old_success_in_the_log_does_not_end_the_wait(tree, timing, unwritten):
    drive, unit = used_drive(tree, **timing)
    drive.set(log={"status": DONE, "command": 4, "unwritten": unwritten})
    DRIVER.release(tree.path, [unit])
    assert (drive["dirty"], drive["coming"]) == ([], [])


def test_a_sanitize_that_never_starts_is_a_failure(tree):
    old = {"status": DONE, "command": 4, "unwritten": 0}
    _, unit = used_drive(tree, log=old, ignored=["sanitize"])
    with pytest.raises(tool.DriveError, match="its log does not show it"):
        DRIVER.release(tree.path, [unit])


def test_a_format_that_leaves_the_partitions_is_a_failure(tree):
    _, unit = used_drive(tree, ignored=["format"], **FORMATS)
    add_partition(tree, "nvme0n1")
    with pytest.raises(
        tool.DriveError, match="reported that it was erased, but it holds the partition"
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


def _shared(ours_too):
    """A dual-port drive whose other controller has the second namespace."""
    other = {**namespace(2, 3, attached=ours_too), "others": [0x42]}
    return {**DUAL_PORT, "namespaces": {"1": namespace(0, 1), "2": other}}


def _open_exclusively(tree, drive, monkeypatch):
    real = os.open

    def busy(path, flags, *args, **options):
        if flags & os.O_EXCL and str(path).endswith("dev/nvme0n1"):
            raise OSError(errno.EBUSY, "busy")
        return real(path, flags, *args, **options)

    monkeypatch.setattr(os, "open", busy)


@pytest.mark.parametrize(
    "hook", [precheck, DRIVER.prepare, DRIVER.release], ids=["precheck", "prepare", "release"]
)
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t, d, m: add_partition(t, "nvme0n1", mounted=True), "host uses it"),
        (lambda t, d, m: t.write("sys/class/block/nvme0n1/holders/md0", ""), "host uses it"),
        (lambda t, d, m: t.write("proc/swaps", "Filename\n/dev/nvme0n1 partition"), "host uses it"),
        (_open_exclusively, "the host has nvme0n1 in use"),
        (lambda t, d, m: (t.path / "dev/nvme0n1").unlink(), "cannot be opened"),
        (lambda t, d, m: d.set(**_shared(True)), "attached to the controller 0x42.*single_ported"),
        (lambda t, d, m: d.set(**_shared(False)), "attached to the controller 0x42"),
        (lambda t, d, m: d.set(**DUAL_PORT, oacs=0b10), "does not say .* single_ported"),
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
    with pytest.raises((Refused, tool.DriveError), match=reason) as raised:
        hook(tree.path, [unit])
    assert drive.writes == []
    # A refusal leaves a drive on offer, so it is only for what the next scan will show.
    seen = [d for d in scan(tree, MODEL).devices if d.key == unit.device.key and not d.unusable]
    assert raised.type is tool.DriveError or not seen


@pytest.mark.parametrize("hook", [DRIVER.prepare, DRIVER.release], ids=["prepare", "release"])
def test_another_drive_or_one_with_vfs_is_refused(tree, hook):
    drive, unit = used_drive(tree, sn="S2")
    with pytest.raises(Refused, match="has the serial S2, but the instance had S1"):
        hook(tree.path, [unit])
    tree.add_vfs(DRIVE, 1)
    with pytest.raises(Refused, match="SR-IOV"):
        hook(tree.path, [unit])
    assert drive.writes == []


@pytest.mark.parametrize(
    ("state", "settings"),
    [
        ({"cmic": 0b11}, {}),
        (DUAL_PORT, {}),
        ({**DUAL_PORT, "cntlid": 0, "controllers": [0, 1]}, {}),
        (_shared(True), {"single_ported": True}),
        ({**DUAL_PORT, "oacs": 0b10}, {"single_ported": True}),
    ],
)
def test_a_dual_port_drive_that_no_other_machine_has_is_used(tree, state, settings):
    drive, unit = used_drive(tree, **state)
    driver = NvmeDriver(settings)
    driver.precheck(tree.path, unit.device)
    driver.prepare(tree.path, [unit])
    assert drive.writes == []
    driver.release(tree.path, [unit])
    assert drive["dirty"] == []


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"log": {"status": RUNNING, "command": 4, "unwritten": 0}}, "being sanitized"),
        (
            {"log": {"status": FAILED, "command": 4, "unwritten": 0}},
            "sanitize failed.*device clean",
        ),
        ({"namespaces": {}}, "no attached namespace.*device clean"),
        *(({"failing": [name]}, f"{name} on") for name in ("sanitize-log", "list-ns", "id-ns")),
    ],
)
def test_precheck_finds_a_drive_that_is_not_ready_for_a_tenant(tree, state, reason):
    drive, unit = used_drive(tree, **state)
    with pytest.raises(tool.DriveError, match=reason):
        precheck(tree.path, [unit])
    assert drive.writes == []


@pytest.mark.parametrize("parked", [False, True])
def test_precheck_gives_all_that_the_host_lacks(tree, monkeypatch, parked):
    _, unit = used_drive(tree)
    tree.write("proc/thread-self/status", "CapEff:\t0000000000200002\nCapBnd:\t0")
    precheck(tree.path, [unit])
    if parked:
        park_drive(tree, DRIVE)
    tree.write("proc/thread-self/status", "CapEff:\t0000000000000002\nCapBnd:\t0")
    monkeypatch.setattr(shutil, "which", lambda *args, **options: None)
    with pytest.raises(tool.DriveError, match=r"not installed.*1\.11.*CAP_SYS_ADMIN.*nvme\.conf"):
        precheck(tree.path, [unit])


@pytest.mark.parametrize("hook", [precheck, DRIVER.prepare], ids=["precheck", "prepare"])
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo nvme version 1.10.1", r"nvme-cli 1\.10 is too old"),
        ("echo nvme version 1.9", r"nvme-cli 1\.9 is too old"),
        ("echo libnvme.so.1 is missing >&2; exit 127", "not a working nvme-cli .*libnvme"),
        ("echo nvme version 2.8", "cannot be understood"),
    ],
)
def test_an_unfit_nvme_cli_is_named(tree, tmp_path, monkeypatch, hook, script, reason):
    _, unit = used_drive(tree)
    nvme_cli.install_script(tmp_path / "bin", monkeypatch, script)
    with pytest.raises(tool.DriveError, match=rf"{reason}.*install nvme-cli 1\.11 or newer"):
        hook(tree.path, [unit])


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
    with pytest.raises(tool.DriveError, match=DRIVE):
        DRIVER.release(tree.path, [broken, unit])
    assert drive["dirty"] == []


@pytest.mark.parametrize(
    "output", ["", "[]", '{"sn": 1}', '{"nsid_list": [{"nsid": 1}]}', "[   0]:1 and more"]
)
def test_an_answer_that_is_not_understood_is_a_failure(tmp_path, monkeypatch, output):
    script = f"[ $1 = version ] && echo nvme version 2.3 || echo '{output}'"
    nvme_cli.install_script(tmp_path / "bin", monkeypatch, script)
    controller = cli.Controller(DRIVE, tmp_path / "node", 60)
    asks = [controller.identify, controller.sanitize_log, lambda: controller.namespace(1)]
    for ask in asks + [lambda: controller.listing("list-ns")] * bool(output):
        with pytest.raises(tool.DriveError, match="cannot be understood"):
            ask()
