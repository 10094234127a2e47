"""No guest can have a PCI function that no IOMMU covers."""

import pytest

from accel_drivers import open_root
from accel_drivers.scanning.capture import capture
from accel_drivers.testing import make_scanner, scan
from tests.drivers.helpers import by_address, offered, only

GPU = "0000:3b:00.0"
GROUPS = "sys/kernel/iommu_groups"
VGPU = f"[gpu]\nvgpu_types = {GPU}=nvidia-222"


def iommu_off(tree):
    for link in tree.path.glob("sys/bus/pci/devices/*/iommu_group"):
        group = link.resolve()
        link.unlink()
        group.rename(tree.path / group.name)
    (tree.path / GROUPS).mkdir(parents=True, exist_ok=True)


def only_an_mdev_has_a_group(tree):
    iommu_off(tree)
    tree.write(f"{GROUPS}/0/type", "unknown")


def unsafe_mode(tree):
    tree.bind(GPU, "vfio-pci")
    tree.write(f"sys/bus/pci/devices/{GPU}/iommu_group/name", "vfio-noiommu")


@pytest.mark.parametrize("change", [iommu_off, only_an_mdev_has_a_group, unsafe_mode])
@pytest.mark.parametrize("ids", ["10de:1eb8", "8086:09c4", "1d0f:7064", "1da3:1020"])
def test_it_is_withheld_also_in_a_capture(tree, tmp_path, ids, change):
    tree.add_pci(GPU, ids, "0302" if ids.startswith("10de") else "1200")
    assert offered(scan(tree)) == [GPU]
    change(tree)
    found = capture(make_scanner(), tree.path, tmp_path / "c.tgz")
    assert "IOMMU" in only(found).withheld
    with open_root(tmp_path / "c.tgz") as root:
        assert scan(root) == found


def test_a_tree_that_does_not_say_gets_only_a_warning(tree):
    tree.add_gpu(GPU, iommu_group=False)
    device = only(scan(tree))
    assert device.unusable is None
    assert "IOMMU" in device.warnings[0]


@pytest.mark.parametrize("vfs", [0, 2])
def test_mdevs_need_an_iommu_only_on_vfs_and_usb_needs_none(tree, vfs):
    tree.add_vgpu_parent(GPU, vfs=vfs)
    tree.add_edge_tpu()
    iommu_off(tree)
    gpu, stick = by_address(scan(tree, VGPU)).values()
    assert "IOMMU" in (gpu.withheld if vfs else gpu.warnings[0])
    assert len(gpu.warnings) == (not vfs)
    assert (bool(gpu.unusable), stick.unusable) == (bool(vfs), None)
