import uuid

import pytest

from accel_drivers import open_root
from accel_drivers.scanning.capture import capture
from accel_drivers.testing import make_scanner, scan
from tests.drivers.helpers import as_conductor_sees, offered, only, skipped, warnings

GPU = "0000:3b:00.0"
VGPU = f"[gpu]\nvgpu_types = {GPU}=nvidia-222"
ONE, TWO = (str(uuid.UUID(int=n)) for n in (1, 2))


@pytest.mark.parametrize("driver", [None, "nvidia", "nouveau", "vfio-pci"])
def test_a_gpu_is_found_under_any_driver_and_the_bmc_is_skipped(tree, driver):
    tree.add_gpu(GPU, "10de:20b0", driver=driver, numa_node=1)
    tree.add_pci("0000:03:00.0", "1a03:2000", "0300", files={"drm/card0/dev": "226:0"})
    found = scan(tree)
    gpu = only(found)
    assert (gpu.name, gpu.resource_class, gpu.numa_node) == (f"gpu_{GPU}", "PGPU", 1)
    assert {"CUSTOM_NVIDIA_20B0", "OWNER_CYBORG"} <= set(gpu.traits)
    assert skipped(found) == {"0000:03:00.0": "a BMC's console display"}


def test_another_vendors_display_needs_include(tree):
    tree.add_gpu(GPU, "1ed5:0101")
    assert "[gpu] include" in skipped(scan(tree))[GPU]
    assert "CUSTOM_1ED5_0101" in only(scan(tree, "[gpu]\ninclude = 1ed5")).traits


def test_nvidia_vfs_are_never_whole_gpus(tree):
    pfs = [tree.add_gpu(f"0000:0{bus}:00.0", "10de:20b0") for bus in range(1, 5)]
    vfs = [vf for pf in pfs for vf in tree.add_vfs(pf, 32)]
    found = scan(tree)
    assert ([gpu.address for gpu in found.devices], offered(found)) == (pfs, [])
    assert sorted(skipped(found)) == vfs


@pytest.mark.parametrize(
    ("pf_ids", "vf_ids", "kind"), [("1002:74a1", "1002:74b5", "1200"), ("8086:56c0", None, "0380")]
)
def test_amd_and_intel_offer_the_pf_or_its_vfs(tree, pf_ids, vf_ids, kind):
    tree.add_gpu(GPU, pf_ids, pci_class=kind)
    assert offered(scan(tree)) == [GPU]
    vfs = tree.add_vfs(GPU, 8, vf_ids)
    found = scan(tree)
    assert offered(found) == vfs
    assert {(d.driver, d.total, d.handles[0].address) for d in found.devices} == {
        ("gpu", 1, vf) for vf in vfs
    }
    assert len({device.path for device in found.devices}) == 8


@pytest.mark.parametrize(("ids", "integrated"), [("8086:46a6", True), ("8086:e20b", False)])
def test_integrated_is_told_by_more_than_the_address(tree, ids, integrated):
    tree.add_gpu("0000:00:02.0", ids, files={"drm/card1/lmem_total_bytes": "0x400000000"})
    gpu = only(scan(tree))
    assert ("CUSTOM_GPU_INTEGRATED" in gpu.traits) == integrated
    assert gpu.attributes["memory_mib"] == "16384"


def test_an_amd_serial_never_changes_with_the_driver(tree):
    tree.add_gpu(GPU, "1002:740f", files={"serial_number": "00-11-22-33-44-55-66-77"})
    assert only(scan(tree)).serial is None
    tree.set(GPU, {"unique_id": "0123456789abcdef", "serial_number": "PCB1"})
    assert only(scan(tree)).serial == "0123456789abcdef"


def test_vgpu_total_counts_available_and_existing(tree):
    tree.add_vgpu_parent(GPU, capacity=4, name="GRID T4-2B")
    before = only(scan(tree, VGPU))
    tree.add_mdev(GPU, ONE)
    tree.add_mdev(GPU, TWO)
    after = only(scan(tree, VGPU))
    assert as_conductor_sees(after) == as_conductor_sees(before)
    assert (after.total, after.instances) == (4, {ONE: GPU, TWO: GPU})
    assert [(h.type, h.address, h.mdev_type) for h in after.handles] == [
        ("MDEV", GPU, "nvidia-222")
    ] * 4
    assert "CUSTOM_NVIDIA_1EB8_T4_2B" in after.traits
    assert "CUSTOM_NVIDIA_1EB8" not in after.traits
    tree.remove_mdev(ONE)
    assert only(scan(tree, VGPU)).instances == {TWO: GPU}


def test_more_vfs_than_the_type_allows(tree):
    tree.add_vgpu_parent(GPU, capacity=3, vfs=12)
    empty = only(scan(tree, VGPU))
    vfs = [handle.address for handle in empty.handles]
    assert (empty.total, len(set(vfs)), vfs) == (3, 12, sorted(vfs))
    for number, vf in enumerate(vfs[:3]):
        tree.add_mdev(vf, str(uuid.UUID(int=number)))
        assert only(scan(tree, VGPU)).total == 3
    for vf in vfs[3:]:
        tree.set(vf, {"mdev_supported_types/nvidia-222/available_instances": 0})
    full = only(scan(tree, VGPU))
    assert (full.total, full.unusable, full.handles) == (3, None, empty.handles)


def test_a_long_type_name_gives_cyborgs_trait_and_the_right_one(tree):
    tree.add_vgpu_parent(GPU, name="NVIDIA RTX Pro 6000 Blackwell DC-48C")
    gpu = only(scan(tree, "[gpu]\nvgpu_types = 3B:00.0 = dc-48c"))
    assert {"CUSTOM_NVIDIA_1EB8_RTX", "CUSTOM_NVIDIA_1EB8_DC_48C"} <= set(gpu.traits)
    assert gpu.handles[0].mdev_type == "nvidia-222"


def test_a_vgpu_card_never_falls_back_to_a_whole_gpu(tree):
    tree.add_gpu(GPU)
    driverless = only(scan(tree, VGPU))
    tree.add_mdev_type(GPU, "nvidia-9", "GRID T4-1Q", 16)
    mistyped = only(scan(tree, VGPU))
    assert driverless.resource_class == mistyped.resource_class == "VGPU"
    assert "load the vGPU host driver" in driverless.withheld
    assert "one of nvidia-9" in mistyped.withheld


def test_vgpu_types_that_name_a_vf_or_nothing_warn(tree):
    tree.add_vgpu_parent(GPU, vfs=1)
    found = scan(tree, "[gpu]\nvgpu_types = 3b:00.4=nvidia-222, 77:00.0=nvidia-1")
    assert f"name its PF {GPU}" in warnings(found)
    assert "0000:77:00.0 matches nothing" in warnings(found)
    assert "SR-IOV is on" in only(found).withheld


def test_a_gpu_with_anyones_mdevs_is_not_offered_whole(tree):
    tree.add_vgpu_parent(GPU)
    assert f"{GPU}=nvidia-222" in only(scan(tree)).warnings[0]
    tree.add_mdev(GPU, ONE)
    assert "1 mediated device" in only(scan(tree)).withheld


def test_vendor_specific_vfio_is_explained_and_withheld_by_default(tree):
    vfs = tree.add_vfs(tree.add_gpu(GPU, "10de:2235", driver="nvidia"), 2)
    for vf, current in zip(vfs, (558, 0), strict=True):
        tree.set(vf, {"nvidia/current_vgpu_type": current})
    for config in ("", "[gpu]\ninclude = 10de:2235"):
        found = scan(tree, config)
        assert "vendor-specific VFIO" in only(found).withheld
        assert all("vendor-specific VFIO" in skipped(found)[vf] for vf in vfs)
    named = only(scan(tree, f"[gpu]\ninclude = {','.join(vfs)}"))
    assert (named.address, named.resource_class) == (vfs[0], "VGPU")
    assert "libvirt would take it from its driver" in named.withheld


def test_mig_is_explained(tree):
    other = "0000:5e:00.0"
    for minor, address in enumerate((other, GPU)):
        tree.add_gpu(address, "10de:20b0")
        tree.write(f"proc/driver/nvidia/gpus/{address}/information", f"Device Minor: \t {minor}")
    tree.write("proc/driver/nvidia/capabilities/gpu1/mig/gi3/access", "")
    found = scan(tree)
    assert offered(found) == [other]
    assert "MIG" in found.devices[0].withheld


NVML = """
import types
def nvmlInit(): pass
def nvmlDeviceGetHandleByPciBusId(bus_id): assert bus_id == "00000000:3B:00.0"
def nvmlDeviceGetUUID(gpu): return "GPU-secret"
def nvmlDeviceGetMemoryInfo(gpu): return types.SimpleNamespace(total=16 << 30)
"""
LOST = "class Lost(Exception): value = 15\ndef nvmlDeviceGetUUID(gpu): raise Lost"


@pytest.fixture
def with_nvml(tree, tmp_path, monkeypatch):
    """Installs a made-up pynvml, on a machine that has no NVIDIA driver of its own."""
    tree.add_gpu(GPU, driver="nvidia")
    monkeypatch.setattr("accel_drivers.drivers.gpu.host_tools.NVIDIA_DRIVER", "/proc/absent")

    def install(extra=""):
        (tmp_path / "pynvml.py").write_text(NVML + extra)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    return install


def test_nvml_adds_memory_and_changes_nothing_in_placement(tree, tmp_path, with_nvml):
    without = only(scan(tree, "[gpu]\nnvml_timeout = 0"))
    with_nvml()
    gpu = only(capture(make_scanner(), tree.path, tmp_path / "c.tgz"))
    assert (gpu.attributes["memory_mib"], gpu.attributes["uuid"]) == ("16384", "GPU-secret")
    assert as_conductor_sees(gpu) == as_conductor_sees(without)
    with open_root(tmp_path / "c.tgz") as root:
        recorded = only(scan(root)).attributes
    assert recorded["memory_mib"] == "16384"
    assert "secret" not in recorded["uuid"]


@pytest.mark.parametrize(
    ("extra", "reason", "lasting"),
    [
        ("def nvmlDeviceGetTotalEccErrors(*_): return 1", "1 uncorrected ECC error", True),
        ("def nvmlDeviceGetMigMode(_): return 1, 1", "MIG", False),
        (LOST, "fallen off the bus", False),
    ],
)
def test_what_nvml_says_can_withhold(tree, with_nvml, extra, reason, lasting):
    with_nvml(extra)
    gpu = only(scan(tree))
    assert reason in gpu.unusable
    assert gpu.health.lasting == lasting


PROCESSES = (
    "import os\ndef nvmlDeviceGet{}RunningProcesses(_): return [types.SimpleNamespace(pid={})]"
)


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        (PROCESSES.format("Compute", "os.getpid() + 1"), "a process"),
        (PROCESSES.format("Graphics", "os.getpid() + 1"), "a process"),
        ("def nvmlDeviceGetPersistenceMode(_): return 1", "persistence mode"),
        (PROCESSES.format("Compute", "os.getpid()"), None),
        ("def nvmlDeviceGetPersistenceMode(_): return 0", None),
    ],
)
def test_nvml_tells_whether_others_use_a_whole_gpu(tree, with_nvml, extra, said):
    with_nvml(extra)
    gpu = only(scan(tree))
    assert said in gpu.in_use if said else gpu.in_use is None
    assert (gpu.defect, only(scan(tree))) == (None, gpu)
    assert gpu.users == (("process",) if said == "a process" else ())


def test_a_card_that_serves_vgpus_is_meant_to_be_open(tree, with_nvml):
    with_nvml("def nvmlDeviceGetPersistenceMode(_): return 1")
    (vf,) = tree.add_vfs(GPU, 1)
    tree.add_mdev_type(vf, "nvidia-222", "GRID T4-4Q", 1)
    assert offered(scan(tree, VGPU)) == [GPU]
    tree.set(vf, {"nvidia/current_vgpu_type": 557})
    named = only(scan(tree, f"[gpu]\ninclude = {vf}, {GPU}"))
    assert (named.address, named.in_use) == (vf, None)


@pytest.mark.parametrize(("modes", "keeps"), [([1, 1], False), ([0, 1], True), ([1, 0], True)])
def test_a_gpu_whose_ecc_is_off_or_about_to_be_keeps_data(tree, with_nvml, modes, keeps):
    with_nvml(f"def nvmlDeviceGetEccMode(_): return {modes}")
    assert only(scan(tree)).keeps_data is keeps
    tree.bind(GPU, "vfio-pci")
    assert only(scan(tree)).keeps_data is None


def test_ecc_proves_nothing_on_a_card_that_the_catalog_does_not_trust(tree, with_nvml):
    with_nvml("def nvmlDeviceGetEccMode(_): return [1, 1]")
    tree.remove(GPU)
    tree.add_gpu(GPU, "10de:2684", driver="nvidia")
    assert only(scan(tree)).keeps_data is True


@pytest.mark.parametrize(
    ("extra", "timeout", "said"),
    [
        ("def nvmlInit(): raise OSError('no library')", 30, "no library"),
        ("import os; os._exit(139)", 30, "exited with 139"),
        ("import time; time.sleep(60)", 0.2, "did not finish"),
    ],
)
def test_a_broken_nvml_costs_only_a_warning(tree, with_nvml, extra, timeout, said):
    with_nvml(extra)
    found = scan(tree, f"[gpu]\nnvml_timeout = {timeout}")
    assert offered(found) == [GPU]
    assert said in warnings(found)
