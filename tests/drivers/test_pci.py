"""What every PCI driver does, and the `pci` driver's own choices."""

import shutil

import pytest

from accel_drivers import Health, Sysfs, retention
from accel_drivers.testing import Tree, make_scanner, scan
from tests.drivers.helpers import (
    as_placement_sees,
    by_address,
    offered,
    only,
    skipped,
    verdict,
    warnings,
)

GPU, OTHER = "0000:3b:00.0", "0000:5e:00.0"


class Watched(Sysfs):
    def __init__(self, root):
        super().__init__(root)
        self.touched = []

    def data(self, path, limit=4096):
        self.touched.append(path)
        return super().data(path, limit)

    def listing(self, path, pattern=".*"):
        self.touched.append(path)
        return super().listing(path, pattern)

    def link(self, path):
        self.touched.append(path)
        return super().link(path)


def touched(tree, config=""):
    sysfs = Watched(tree.path)
    assert not make_scanner(config).read(sysfs).failed_drivers
    return sysfs.touched


def test_a_scan_lists_a_cards_directory_once_and_opens_nothing_that_it_lacks(tree):
    tree.add_gpu(GPU)
    paths = touched(tree)
    assert paths.count(f"sys/bus/pci/devices/{GPU}") == 2  # Its link is read too.
    assert not [path for path in paths if path.endswith(("boot_vga", "mem_info_vram_total"))]


def test_none_excluded_and_could_not_look_read_differently(tree):
    nothing = verdict(scan(tree), "gpu")
    tree.add_gpu(GPU)
    excluded = scan(tree, "[gpu]\nexclude = 10de")
    shutil.rmtree(tree.path / "sys/bus/pci/devices")
    blind = scan(tree)
    assert (nothing.status, nothing.detail) == ("ok", "no devices")
    assert verdict(excluded, "gpu").detail == "no devices, 1 skipped (1 excluded)"
    assert skipped(excluded) == {GPU: "excluded by [gpu] exclude = 10de"}
    assert "could not look" in verdict(blind, "gpu").detail
    assert blind.failed_drivers == {"gpu", "fpga", "inferentia", "pci"}


def test_the_path_follows_a_card_through_renumbered_buses(tree):
    tree.add_gpu("0000:03:00.0", port="0000:00:02.0", files={"serial_number": "00-11"})
    before = only(scan(tree))
    tree.remove("0000:03:00.0")
    tree.add_gpu("0000:03:00.0", port="0000:00:01.0", files={"serial_number": "00-22"})
    tree.add_gpu("0000:04:00.0", port="0000:00:02.0", files={"serial_number": "00-11"})
    newcomer, moved = scan(tree).devices
    assert (
        (moved.path, moved.serial) == (before.path, before.serial) == ("0000:00/02.0/00.0", "00-11")
    )
    assert newcomer.path != before.path


def test_a_disk_at_a_gpus_old_address_is_not_offered(tree):
    tree.add_pci(GPU, "144d:a808", "010802")
    found = scan(tree, f"[gpu]\ninclude = {GPU}\n[fpga]\ninclude = {GPU}")
    assert not found.devices
    assert "is not a GPU" in skipped(found)[GPU]


def test_shared_and_blank_serials_identify_nothing(tree):
    for bus, serial in enumerate(["ab-cd", "ab-cd", "00-00", "ff-ff", "12-34"], 1):
        tree.add_gpu(f"0000:0{bus}:00.0", files={"serial_number": serial})
    assert [d.serial for d in scan(tree).devices] == [None, None, None, None, "12-34"]


def test_pci_ids_is_never_read(tree):
    tree.add_gpu(GPU, "10de:3fff")
    before = only(scan(tree))
    tree.write("usr/share/misc/pci.ids", "10de  Odd\n\t3fff  New [card] / ü")
    assert as_placement_sees(only(scan(tree))) == as_placement_sees(before)
    assert "CUSTOM_NVIDIA_3FFF" in before.traits


def test_aliases_name_every_address_that_nova_could_offer(tree):
    tree.add_vgpu_parent(GPU, vfs=2)
    (vf,) = tree.add_vfs(tree.add_gpu(OTHER, "8086:56c0"), 1)
    devices = by_address(scan(tree, f"[gpu]\nvgpu_types = {GPU}=nvidia-222"))
    assert devices[GPU].aliases == ("0000:3b:00.4", "0000:3b:00.5")
    assert devices[vf].aliases == (OTHER,)


def test_what_the_host_uses_is_withheld_unless_named_by_address(tree):
    nic = tree.add_pci("0000:01:00.0", "8086:1572", "0200", files={"net/eno1/operstate": "up"})
    spare = tree.add_pci("0000:02:00.0", "8086:1572", "0200", files={"net/eno2/operstate": "down"})
    disk = tree.add_pci("0000:03:00.0", "8086:0a54", "010802", driver="nvme")
    parked = tree.add_pci("0000:04:00.0", "8086:0a54", "010802", driver="vfio-pci")
    console = tree.add_gpu("0000:05:00.0", "8086:56a0", pci_class="0300", files={"boot_vga": 1})
    tree.add_pci("0000:00:01.0", "8086:2030", "0604")
    found = scan(tree, "[gpu]\ninclude = 8086\n[pci]\ninclude = 8086")
    assert offered(found) == [spare, parked]
    for address, use in [(nic, "eno1"), (disk, "storage"), (console, "boot display")]:
        assert use in by_address(found)[address].host_use
    named = scan(tree, f"[gpu]\ninclude = {console}\n[pci]\ninclude = {nic},{disk}")
    assert offered(named) == [nic, disk, console]


def test_a_bare_vendor_does_not_offer_the_chipset(tree):
    uncore = tree.add_pci("0000:00:05.0", "8086:2024", "0880")
    smbus = tree.add_pci("0000:00:1f.4", "8086:a1a3", "0c05")
    dummy = tree.add_pci("0000:01:00.0", "1022:148a", "1300")
    npu = tree.add_pci("0000:02:00.0", "1022:1502", "1180")
    custom = tree.add_pci("0000:03:00.0", "abcd:0001", "0880")
    found = scan(tree, "[pci]\ninclude = 8086, 1022, abcd")
    assert list(by_address(found)) == [npu, custom]
    assert all("chipset" in skipped(found)[address] for address in (uncore, smbus, dummy))
    assert offered(scan(tree, f"[pci]\ninclude = 8086, 8086:2024, {smbus}")) == [uncore, smbus]


def test_a_cards_own_functions_and_bridges_do_not_block_its_group(tree):
    tree.add_pci("0000:00:01.0", "8086:2030", "0604", iommu_group=1)
    tree.add_gpu(GPU, pci_class="0300", iommu_group=1)
    for number, kind in enumerate(["0403", "0c03", "0c80"], 1):
        tree.add_pci(f"0000:3b:00.{number}", f"10de:10f{number}", kind, iommu_group=1)
    for drivers in (["gpu", "pci"], ["pci"]):
        found = scan(tree, "[pci]\ninclude = 10de", drivers)
        assert offered(found) == [GPU] == list(by_address(found))
        assert list(skipped(found).values()) == [f"part of the card at {GPU}"] * 3
    assert not scan(tree, "[pci]\ninclude = 3b:00.1", ["pci"]).devices


@pytest.mark.parametrize("group_directories", [True, False])
@pytest.mark.parametrize(("ids", "kind"), [("10de:1eb8", "0302"), ("8086:1572", "0200")])
def test_a_shared_group_is_withheld_naming_the_neighbour(tree, ids, kind, group_directories):
    tree.add_gpu(GPU, iommu_group=7)
    tree.add_pci(OTHER, ids, kind, iommu_group=7)
    if not group_directories:
        shutil.rmtree(tree.path / "sys/kernel")
    assert not offered(scan(tree))
    assert f"IOMMU group 7 with {OTHER}" in by_address(scan(tree))[GPU].withheld
    tree.bind(OTHER, "pci-stub")
    assert offered(scan(tree)) == ([GPU] if kind == "0200" else [])


def test_a_removed_device_comes_back_the_same(tree):
    scanner = make_scanner()
    tree.add_gpu(GPU)
    before = scanner.scan(tree.path)
    tree.remove(GPU)
    assert not scanner.scan(tree.path).devices
    tree.add_gpu(GPU)
    assert scanner.scan(tree.path) == before


def test_a_dead_gpu_is_told_from_a_sleeping_one_and_from_a_vf(tree):
    healthy, dead, asleep = (tree.add_gpu(f"0000:0{bus}:00.0") for bus in (1, 2, 3))
    pf = tree.add_gpu("0000:04:00.0", "8086:56c0")
    (vf,) = tree.add_vfs(pf, 1)
    tree.set_responding(dead, False)
    tree.set_responding(asleep, False)
    tree.set(asleep, {"power/runtime_status": "suspended"})
    assert offered(scan(tree)) == [healthy, asleep, vf]
    assert "fallen off the bus" in by_address(scan(tree))[dead].unusable
    tree.set_responding(pf, False)
    assert vf not in offered(scan(tree))


@pytest.mark.parametrize("status", ["active", "error"])
def test_a_gpu_that_the_kernel_gave_up_on_is_not_taken_for_asleep(tree, status):
    tree.add_gpu(GPU, files={"power_state": "D3cold", "power/runtime_status": status})
    tree.set_responding(GPU, False)
    assert "fallen off the bus" in only(scan(tree)).unusable


@pytest.mark.parametrize("ids", ["10de:1ac2", "10de:1af1", "10de:22a3", "10de:3fff"])
def test_an_nvswitch_is_offered_only_when_it_is_named(tree, ids):
    tree.add_pci(GPU, ids, "0680")
    assert "an NVSwitch" in skipped(scan(tree))[GPU]
    device = only(scan(tree, f"[pci]\ninclude = {ids}\n"))
    assert (device.driver, device.resource_class, device.unusable) == ("pci", "CUSTOM_PCI", None)


@pytest.mark.parametrize(("ids", "beside_isa"), [("10de:0aa3", False), ("abcd:0001", True)])
def test_a_chipsets_coprocessor_is_skipped_unless_it_is_named(tree, ids, beside_isa):
    part = tree.add_pci("0000:00:03.5", ids, "0b40")
    if beside_isa:
        tree.add_pci("0000:00:03.0", "abcd:0002", "0601")
    for config in ("", f"[pci]\ninclude = {ids[:4]}"):
        assert "chipset" in skipped(scan(tree, config))[part]
    assert offered(scan(tree, f"[pci]\ninclude = {ids}")) == [part]


def test_a_chipset_function_does_not_take_its_neighbours_along(tree):
    audio = tree.add_pci("0000:00:1f.3", "8086:a348", "0403", iommu_group=9)
    tree.add_pci("0000:00:1f.5", "8086:a324", "0c80", iommu_group=9)
    assert only(scan(tree, f"[pci]\ninclude = {audio}")).companions == ()


def test_a_quickassists_vf_is_one_whatever_its_ids(tree):
    tree.add_vfs(tree.add_pci(GPU, "8086:4948", "0b40"), 1, "8086:4fff")
    assert only(scan(tree)).resource_class == "CUSTOM_QAT"


def test_an_unknown_neuron_chip_is_explained(tree):
    tree.add_pci(GPU, "1d0f:7fff", "0880")
    assert "[inferentia] include" in skipped(scan(tree))[GPU]
    assert retention.keeps_data(only(scan(tree, "[inferentia]\ninclude = 1d0f:7fff")))


def test_a_scan_wakes_nothing_and_takes_no_device_lock(tree):
    tree.add_gpu(GPU, "1002:740f", driver="amdgpu", files={"power_state": "D3cold"})
    tree.add_vfs(tree.add_gpu(OTHER, "8086:56c0", files={"power/runtime_status": "suspended"}), 2)
    names = {path.rpartition("/")[2] for path in touched(tree)}
    assert "numa_node" in names
    assert not names & {"config", "sriov_numvfs", "current_link_speed", "umc_err_count"}


def test_passing_lasting_and_unknown_health(tree):
    def health():
        found = only(scan(tree)).health
        return found.state, found.lasting

    tree.add_gpu(GPU, "1002:740f", driver="amdgpu", files={"config": b""})
    assert health() == ("unknown", False)
    assert offered(scan(tree)) == [GPU]
    tree.set_responding(GPU, False)
    assert health() == ("failed", False)
    tree.set_responding(GPU, True)
    tree.set_aer(GPU, corrected=900)
    assert health() == ("ok", False)
    tree.set(GPU, {"ras/umc_err_count": "ue: 3\nce: 0"})
    assert health() == ("failed", True)
    assert only(scan(tree)).unusable == "3 uncorrected ECC errors"
    tree.set_aer(GPU, fatal=2)
    assert only(scan(tree)).unusable == "2 fatal PCIe errors; 3 uncorrected ECC errors"


@pytest.mark.parametrize(
    ("ids", "files", "said"),
    [
        ("10de:1eb8", {"config": b"\xff" * 64}, "fallen off the bus"),
        ("8086:09c4", {"config": b"\xff" * 64}, "fallen off the bus"),
        ("1d0f:7064", {"config": b"\xff" * 64}, "fallen off the bus"),
        ("1da3:1020", {"status": "In reset"}, "In reset"),
        ("10ee:5005", {"ready": 0}, "not ready"),
    ],
)
def test_a_lasting_fault_does_not_hide_a_passing_one(tree, ids, files, said):
    tree.set_aer(tree.add_pci(GPU, ids, "0302" if ids.startswith("10de") else "1200"), fatal=2)
    before = only(scan(tree))
    assert (before.health, before.withheld) == (Health("failed", "2 fatal PCIe errors", True), None)
    tree.set(GPU, files)
    after = only(scan(tree))
    assert after.health == before.health
    assert said in after.withheld


def test_nor_does_it_on_a_vgpu_parent(tree):
    tree.set_aer(tree.add_vgpu_parent(GPU), fatal=2)
    tree.set_responding(GPU, False)
    assert "fallen off" in only(scan(tree, f"[gpu]\nvgpu_types = {GPU}=nvidia-222")).withheld


@pytest.mark.parametrize(("ids", "kind"), [("8086:56c0", "0380"), ("8086:09c4", "1200")])
def test_a_vfs_errors_and_its_pfs_are_each_counted_once(tree, ids, kind):
    (vf,) = tree.add_vfs(tree.add_pci(GPU, ids, kind), 1)
    tree.set_aer(vf, fatal=1)
    assert only(scan(tree)).health.reason == "1 fatal PCIe error"
    tree.set_aer(GPU, fatal=1)
    assert only(scan(tree)).health.reason == "2 fatal PCIe errors"


@pytest.mark.parametrize(
    ("ids", "kind", "resource_class"),
    [
        ("1da3:1020", "1200", "CUSTOM_PCI"),
        ("abcd:0001", "0b40", "CUSTOM_PCI"),
        ("1022:1502", "1180", "CUSTOM_PCI"),
        ("1ac1:089a", "0000ff", "CUSTOM_EDGE_TPU"),
        ("8086:4940", "0b40", "CUSTOM_QAT"),
        ("8086:4948", "0b40", "CUSTOM_QAT"),
        ("8086:4949", "0b40", "CUSTOM_QAT"),
        ("8086:18a0", "0b40", "CUSTOM_QAT"),
        ("8086:6f54", "0b40", "CUSTOM_QAT"),
        ("8086:4fff", "0b40", "CUSTOM_PCI"),
        ("1022:17f1", "1180", "CUSTOM_PCI"),
    ],
)
def test_other_accelerators(tree, ids, kind, resource_class):
    tree.add_pci(GPU, ids, kind)
    device = only(scan(tree))
    assert (device.name, device.resource_class) == (f"pci_{GPU}", resource_class)
    assert {"OWNER_CYBORG", f"CUSTOM_PCI_PRODUCT_ID_{ids[5:].upper()}"} <= set(device.traits)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", "45"),
        ("include = 8086:37c8", "45"),
        ("include = 8086:37c9", "45"),
        ("include = 3b:00.0", "45"),
        ("include = 3b:00.5", "5"),
        ("exclude = 3b:00.5", "4"),
        ("exclude = 8086:37c8", ""),
        ("include = 3b:00.5\nexclude = 3b:00.0", ""),
    ],
)
def test_selectors_reach_vfs_through_their_pf(tree, config, expected):
    tree.add_vfs(tree.add_pci(GPU, "8086:37c8", "0b40"), 2, "8086:37c9")
    found = scan(tree, f"[pci]\n{config}")
    assert offered(found) == [f"0000:3b:00.{number}" for number in expected]
    assert len(found.devices) + len(found.skipped) == 3


def test_pci_yields_what_another_driver_reported_or_skipped(tree):
    tree.add_gpu(GPU, "1002:74a1", pci_class="1200")
    assert only(scan(tree)).driver == "gpu"
    assert not scan(tree, "[gpu]\nexclude = 1002").devices
    assert "left to the gpu driver" in warnings(scan(tree, f"[pci]\ninclude = {GPU}"))
    assert only(scan(tree, drivers=["pci"])).driver == "pci"


def test_ids_come_from_modalias_when_their_files_are_garbled(tree):
    modalias = "pci:v000010DEd00001EB8sv000010DEsd000012A2bc03sc02i00"
    tree.add_gpu(GPU, files={"vendor": "?", "class": b"", "modalias": modalias})
    assert only(scan(tree)).identity == "10de:1eb8"


@pytest.mark.parametrize("config", ["", "[pci]\ninclude = 8086:208d"])
def test_reads_grow_linearly_and_the_bus_is_listed_once(tmp_path, config):
    tree = Tree(tmp_path)
    tree.add_gpu(GPU)
    reads = []
    for _ in range(3):
        tree.add_filler(16)
        reads.append(touched(tree, config))
    assert len(reads[2]) - len(reads[1]) == len(reads[1]) - len(reads[0])
    assert reads[2].count("sys/bus/pci/devices") == 1
    assert config or len(reads[2]) - len(reads[1]) == 16 * 2


@pytest.mark.parametrize("flags", ["0x83", "0x1003", "0x11003"])
def test_an_interface_that_is_up_without_a_carrier_is_the_hosts(tree, flags):
    tree.add_pci(OTHER, "8086:1572", "0200")
    tree.set(OTHER, {"net/eth0/flags": flags, "net/eth0/operstate": "down"})
    assert "eth0, which is up" in only(scan(tree, "[pci]\ninclude = 8086:1572")).host_use
