"""What NVML, amdgpu, i915 and xe say about a GPU's health."""

import ctypes
import json
import random
import sys
from types import SimpleNamespace

import pytest

from accel_drivers.drivers.gpu import nvml_script
from accel_drivers.testing import check_contract, damage, make_scanner, scan
from tests.drivers.helpers import by_address, only

GPU = "0000:3b:00.0"
OK, PASSING, LASTING = ("ok", False), ("failed", False), ("failed", True)


def state(device):
    return device.health.state, device.health.lasting


class NvmlError(Exception):
    def __init__(self, value):
        self.value = value


class SramStatus(ctypes.Structure):
    _fields_ = [("bThresholdExceeded", ctypes.c_uint)]


def fails(code):
    def call(*_):
        raise NvmlError(code)

    return call


def gives(value):
    return lambda *_: value


def ecc(since_reset, lifetime):
    return lambda _, kind, counter: {(1, 0): since_reset, (1, 1): lifetime}[kind, counter]


def retired(single, double):
    return lambda _, cause: [0x1000] * (single, double)[cause]


def recovery(action, status=0):
    answer = SimpleNamespace(nvmlReturn=status, value=SimpleNamespace(uiVal=action))
    return lambda _, fields: [answer] if fields == [230] else []


def worn_sram(_, status):
    ctypes.cast(status, ctypes.POINTER(SramStatus)).contents.bThresholdExceeded = 1


@pytest.fixture
def asked(tree):
    """The GPU as a scan sees it, once the probe has asked an NVML with only these functions."""
    tree.add_vgpu_parent(GPU)

    def ask(config="", **functions):
        nvml = SimpleNamespace(NVMLError=NvmlError, c_nvmlEccSramErrorStatus_v1_t=SramStatus)
        for name, function in {"HandleByPciBusId": gives(None), **functions}.items():
            setattr(nvml, f"nvmlDeviceGet{name}", function)
        tree.record_answer("nvml", json.dumps({GPU: nvml_script.probe(nvml, GPU)}))
        return only(scan(tree, config, ["gpu"]))

    return ask


@pytest.mark.parametrize(
    ("function", "answer", "expected", "said"),
    [
        ("RemappedRows", gives((0, 8, 0, 1)), LASTING, "row remapping has failed"),
        ("RemappedRows", gives((0, 1, 1, 0)), OK, "row remapping waits"),
        ("TotalEccErrors", ecc(2, 9), LASTING, "2 uncorrected ECC errors"),
        ("RetiredPages", retired(50, 10), LASTING, "60 retired memory pages"),
        ("RetiredPagesPendingStatus", gives(1), OK, "page retirement waits"),
        ("RepairStatus", gives([0, 1]), OK, "repair waits"),
        ("UnrepairableMemoryFlag_v1", gives(1), LASTING, "cannot be repaired"),
        ("SramEccErrorStatus", worn_sram, LASTING, "SRAM"),
        ("FieldValues", recovery(1), PASSING, "needs a reset"),
        ("FieldValues", recovery(2), PASSING, "needs a reboot"),
        ("FieldValues", recovery(0, status=16), PASSING, "needs a reset"),
        ("TotalEccErrors", fails(16), PASSING, "needs a reset"),
        ("HandleByPciBusId", fails(16), PASSING, "needs a reset"),
        ("HandleByPciBusId", fails(15), PASSING, "fallen off the bus"),
        ("HandleByPciBusId", fails(8), PASSING, "power cables"),
        ("HandleByPciBusId", fails(4), OK, "error 4"),
        ("HandleByPciBusId", fails(999), OK, "error 999"),
        ("TotalEccErrors", fails(999), OK, "error 999"),
    ],
)
def test_what_nvml_shows(asked, function, answer, expected, said):
    gpu = asked(**{function: answer})
    assert state(gpu) == expected
    assert gpu.unusable is None if expected == OK else said in gpu.unusable
    assert any(said in warning for warning in gpu.warnings) == (expected == OK)


def test_a_feature_that_the_gpu_lacks_is_no_news(asked):
    lacking = {"RemappedRows": fails(3), "RepairStatus": fails(13), "FieldValues": recovery(1, 3)}
    assert asked(**lacking) == asked()


def test_a_reset_that_is_due_hides_no_lasting_fault(asked):
    gpu = asked(UUID=fails(16), RemappedRows=gives((0, 0, 0, 1)))
    assert (state(gpu), gpu.withheld) == (LASTING, "NVML says that it needs a reset")


@pytest.mark.parametrize("config", ["", "[gpu]\nvgpu_types = 10de:1eb8=T4-4Q"])
def test_old_errors_are_counted_and_are_no_fault(asked, config):
    old = {"RemappedRows": gives((5, 3, 0, 0)), "RetiredPages": retired(57, 2)}
    gpu = asked(config, TotalEccErrors=ecc(0, 7), **old)
    assert (state(gpu), gpu.unusable) == (OK, None)
    assert gpu.error_counts == {
        "uncorrected ECC error": 7,
        "uncorrectable row remapping": 3,
        "double-bit page retirement": 2,
    }


def test_a_count_of_zero_differs_from_none(asked):
    assert asked(TotalEccErrors=ecc(0, 0)).error_counts == {"uncorrected ECC error": 0}
    assert asked(TotalEccErrors=fails(3)).error_counts == {}


@pytest.mark.parametrize("garbage", [-1, "1", 2**64 - 1, None, [1], 1.5])
def test_a_garbled_answer_says_nothing(tree, garbage):
    tree.add_gpu(GPU, driver="nvidia")
    names = ("lost", "ecc", "ecc_lifetime", "remap_failed", "retired_double", "recovery")
    tree.record_answer("nvml", json.dumps({GPU: dict.fromkeys(names, garbage)}))
    gpu = only(scan(tree, drivers=["gpu"]))
    assert (state(gpu), gpu.error_counts) == (OK, {})


@pytest.mark.parametrize("has_driver", [True, False])
def test_a_missing_library_matters_only_beside_the_driver(
    tmp_path, monkeypatch, capsys, has_driver
):
    monkeypatch.setitem(sys.modules, "pynvml", SimpleNamespace(nvmlInit=fails(12)))
    monkeypatch.setattr(nvml_script, "_DRIVER", tmp_path / ("" if has_driver else "absent"))
    nvml_script.main("read", GPU)
    assert ("error" in json.loads(capsys.readouterr().out)["facts"]) == has_driver


def pages(states):
    return "".join(f"0x{n:08x} : 0x00001000 : {state}\n" for n, state in enumerate(states)).encode()


AMD, FLEX, ARC = ("1002:74a1", "amdgpu"), ("8086:56c0", "i915"), ("8086:e211", "xe")
PAGES, COUNTERS = "ras/gpu_vram_bad_pages", "drm/card1/gt/gt1/error_counter"
MEMORY = "drm/card1/device_memory_health"
FILES = [
    (AMD, "ras/umc_err_count", "ue: 0\nce: 900\nde: 0", OK, None),
    (AMD, "ras/umc_err_count", "Query currently inaccessible", OK, None),
    (AMD, "ras/umc_err_count", "ue: 0\nce: 0\nde: 1", LASTING, "1 deferred ECC error"),
    (AMD, "ras/gfx_err_count", "ue: 2\nce: 0", LASTING, "2 uncorrected GFX errors"),
    (AMD, "ras/xgmi_wafl_err_count", "ue: 1\nce: 0", LASTING, "1 uncorrected XGMI_WAFL error"),
    (AMD, "ras/aca_umc", "ue: 4\nce: 0\nde: 0", LASTING, "4 uncorrected ECC errors"),
    (AMD, PAGES, pages("RR"), OK, None),
    (AMD, PAGES, pages("RP"), OK, "waits to be retired"),
    (AMD, PAGES, pages("RF"), LASTING, "could not retire 1 bad memory page"),
    (AMD, PAGES, pages("R" * 200), OK, "would go unseen"),
    (FLEX, MEMORY, "OK", OK, None),
    (FLEX, MEMORY, "MEMORY_HEALTH_ALARM", OK, "alarm"),
    (FLEX, MEMORY, "EC_PENDING", PASSING, "awaits an error correction"),
    (FLEX, MEMORY, "DEGRADED", LASTING, "degraded"),
    (FLEX, f"{COUNTERS}/correctable_l3_sng", 5, OK, None),
    (FLEX, f"{COUNTERS}/sgunit_nonfatal", 5, OK, "non-fatal"),
    (FLEX, f"{COUNTERS}/fatal_l3_double", 1, LASTING, "1 fatal hardware error"),
    (FLEX, f"{COUNTERS}/soc_fatal_hbm_ss0_3", 2, LASTING, "2 fatal hardware errors"),
    (ARC, "survivability_mode", b"", PASSING, "survivability mode"),
]


def add(tree, card, files, address=GPU):
    ids, driver = card
    files = {"drm/card1/dev": "226:1", **files}
    return tree.add_gpu(address, ids, pci_class="0380", driver=driver, files=files)


@pytest.mark.parametrize(
    ("card", "file", "content", "expected", "said"), FILES, ids=lambda value: str(value)[-20:]
)
def test_what_sysfs_shows(tree, card, file, content, expected, said):
    add(tree, card, {file: content})
    gpu = only(scan(tree, drivers=["gpu"]))
    assert state(gpu) == expected
    (shown,) = (gpu.unusable, *gpu.warnings)[expected == OK :] or [None]
    assert said in shown if said else shown is None


@pytest.mark.parametrize(
    ("content", "counts"),
    [(b"", [0]), (pages("RRP"), [3]), (pages("RR") + b"0x00", []), (b"\xff\n", [])],
)
def test_amdgpus_bad_pages_are_a_lifetime_count(tree, content, counts):
    add(tree, AMD, {PAGES: content})
    assert list(only(scan(tree, drivers=["gpu"])).error_counts.values()) == counts


def test_bad_pages_are_not_counted_before_amdgpu_has_loaded_them(tree):
    tree.add_gpu(GPU, AMD[0], driver="amdgpu", files={PAGES: b""})
    assert only(scan(tree, drivers=["gpu"])).error_counts == {}


def test_vfs_share_what_the_pfs_driver_shows(tree):
    tree.add_vfs(add(tree, ARC, {"survivability_mode": "Runtime"}), 2)
    assert [state(vf) for vf in scan(tree, drivers=["gpu"]).devices] == [PASSING] * 2


@pytest.mark.parametrize(
    ("card", "file", "content"),
    [(AMD, "ras/aca_gfx", "ue: 1"), (FLEX, f"{COUNTERS}/fatal_guc", 1), (FLEX, MEMORY, "DEGRADED")],
)
def test_counters_that_could_wake_a_gpu_wait_until_it_is_awake(tree, card, file, content):
    add(tree, card, {file: content, "power/runtime_status": "suspended"})
    assert state(only(scan(tree, drivers=["gpu"]))) == OK


def test_a_damaged_file_never_fails_a_gpu(tree):
    healthy = {"ras/aca_umc": "ue: 0", PAGES: pages("R"), MEMORY: "OK", f"{COUNTERS}/fatal_guc": 0}
    cards = [add(tree, card, healthy, f"0000:0{n}:00.0") for n, card in enumerate((AMD, FLEX))]
    scanner, rng = make_scanner(drivers=["gpu"]), random.Random(0)
    for _ in range(40):
        files = [tree.path / tree.directory(card) / name for card in cards for name in healthy]
        for file in files:
            damage(file, rng)
        assert [gpu.unusable for gpu in by_address(scanner.scan(tree.path)).values()] == [None] * 2
        for file in files:
            file.rmdir() if file.is_dir() else file.unlink(missing_ok=True)
            file.touch()


def test_every_signal_survives_a_capture(tree):
    for number, (card, file, content, _, _) in enumerate(FILES):
        add(tree, card, {file: content}, f"0000:{number:02x}:00.0")
    found = check_contract(make_scanner(drivers=["gpu"]), tree, rounds=10)
    assert [state(gpu) for gpu in found.devices] == [row[3] for row in FILES]
