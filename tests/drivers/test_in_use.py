"""Cards that something else on the host has open. NVML's part is in test_gpu.py."""

import pytest

from accel_drivers.testing import check_contract, make_scanner, scan
from accel_drivers.testing.peripherals import add_drive, add_partition
from tests.drivers.helpers import by_address, offered, only

GPU, OTHER = "0000:3b:00.0", "0001:3b:00.0"
KFD = "sys/class/kfd/kfd"
HOLDER = "sys/class/block/nvme0n1p1/holders/dm-0"


@pytest.mark.parametrize(
    ("driver", "enable", "used"),
    [
        ("vfio-pci", 0, False),
        ("vfio-pci", 1, True),
        ("nvgrace_gpu_vfio_pci", 2, True),
        ("nouveau", 1, False),  # A host's driver enables whatever it has.
        ("pci-stub", 1, False),
    ],
)
def test_a_function_that_is_enabled_under_vfio_is_open(tree, driver, enable, used):
    tree.add_gpu(GPU, driver=driver, files={"enable": enable})
    gpu = only(scan(tree))
    assert gpu.in_use == (f"a process has {GPU} open through VFIO" if used else None)
    assert (gpu.defect, gpu.users) == (None, ("process",) * used)


def test_any_function_of_the_card_counts_but_not_another_vf(tree):
    tree.add_gpu(GPU, pci_class="0300", driver="vfio-pci", files={"enable": 0})
    audio = tree.add_pci("0000:3b:00.1", "10de:10f8", "0403")
    busy, free = tree.add_vfs(tree.add_gpu(OTHER, "8086:56c0"), 2)
    (port,) = tree.add_vfs(tree.add_fpga("0000:5e:00.0"), 1, "8086:09c5")
    for function in (audio, busy, port):
        tree.bind(function, "vfio-pci")
        tree.set(function, {"enable": 1})
    found = scan(tree)
    assert offered(found) == [free]
    assert port in by_address(found)["0000:5e:00.0"].in_use


@pytest.fixture
def two_instincts(tree):
    tree.write(f"{KFD}/topology/nodes/0/gpu_id", 0)  # A CPU.
    tree.write(f"{KFD}/topology/nodes/0/properties", "cpu_cores_count 8\nlocation_id 0\ndomain 0")
    # The second GPU is partitioned, which KFD shows in the bits of the function.
    for node, (domain, location) in enumerate([(0, 0x3B00), (1, 0x3B00), (1, 0x3B01)], 1):
        tree.write(f"{KFD}/topology/nodes/{node}/gpu_id", 100 + node)
        properties = f"simd_count 416\nlocation_id {location}\ndomain {domain}\nunique_id 7"
        tree.write(f"{KFD}/topology/nodes/{node}/properties", properties)
        tree.write(f"{KFD}/proc/4242/vram_{100 + node}", 0)
    for address in (GPU, OTHER):
        tree.add_gpu(address, "1002:74a1", pci_class="1200", driver="amdgpu")


@pytest.mark.parametrize(
    ("file", "content", "free"),
    [
        ("vram_101", 0, [GPU, OTHER]),
        ("vram_101", 4096, [OTHER]),
        ("vram_103", 4096, [GPU]),
        ("queues/0/gpuid", 102, [GPU]),
    ],
)
def test_kfd_tells_which_gpu_a_process_uses(tree, two_instincts, file, content, free):
    tree.write(f"{KFD}/proc/4242/{file}", content)
    found = check_contract(make_scanner(), tree, rounds=10)
    assert offered(found) == free
    assert [device.address for device in found.devices if not device.users] == free
    (tree.path / KFD / "proc/4242").rename(tree.path / KFD / "proc/77")
    assert scan(tree) == found


def test_while_kfd_hides_its_topology_a_process_could_be_on_any_gpu(tree, two_instincts):
    for file in (tree.path / KFD).glob("topology/nodes/[123]/*"):
        file.unlink()
    nvidia = tree.add_gpu("0002:3b:00.0")
    assert offered(scan(tree)) == [GPU, OTHER, nvidia]
    tree.write(f"{KFD}/proc/4242/vram_101", 4096)
    assert offered(scan(tree)) == [nvidia]
    assert "device-nodes.conf" in by_address(scan(tree))[OTHER].in_use
    assert not any(device.users for device in scan(tree).devices)


@pytest.mark.parametrize("driver", ["nvme", "pci"])
@pytest.mark.parametrize(
    ("files", "users"),
    [
        ({}, ()),
        ({"sys/fs/ext4/nvme0n1p1/errors_count": 0}, ("host",)),
        ({"proc/swaps": "Filename\n/dev/nvme0n1p1 partition"}, ("host",)),
        ({HOLDER: ""}, ("volumes",)),
        ({HOLDER: "", "sys/fs/xfs/dm-0/stats": ""}, ("host", "volumes")),
    ],
)
def test_only_a_mount_swap_or_a_volume_makes_the_host_a_user(tree, driver, files, users):
    add_partition(tree, add_drive(tree, GPU, "S1"))
    for name, content in files.items():
        tree.write(name, content)
    assert only(scan(tree, f"[{driver}]\ninclude = 144d:a80a")).users == users


def test_a_boot_display_is_no_user(tree):
    tree.add_gpu(GPU, pci_class="0300", files={"boot_vga": 1})
    gpu = only(scan(tree))
    assert (bool(gpu.host_use), gpu.users) == (True, ())
