"""Deleting, emptying and garbling files costs at most the devices that they belong to."""

import dataclasses
import random
import re
import shutil

from accel_drivers.testing import Tree, check_contract, damage, make_scanner
from tests.support import captures

CONFIG = "[gpu]\nvgpu_types = 20:00.0=nvidia-222, 21:00.0=nvidia-222\n"


def every_kind(path):
    """Each card has a bus of its own, so its files can be told by their path."""
    tree = Tree(path)
    tree.set_aer(tree.add_gpu("0000:10:00.0", pci_class="0300", iommu_group=1, numa_node=0))
    tree.add_pci("0000:10:00.1", "10de:10f8", "0403", iommu_group=1)
    tree.add_vfs(tree.add_gpu("0000:11:00.0", "1002:74a1", pci_class="1200"), 2, "1002:74b5")
    tree.add_gpu("0000:12:00.0", "1002:740f", files={"mem_info_vram_total": 1 << 36})
    tree.add_mdev(tree.add_vgpu_parent("0000:20:00.0"), "83b8f4f2-509f-382f-3c1e-e6bfe0fa1001")
    tree.add_vgpu_parent("0000:21:00.0", capacity=2, vfs=3)
    tree.add_vfs(tree.add_fpga("0000:30:00.0"), 1, "8086:09c5")
    tree.add_alveo("0000:31:00.0")
    tree.add_pci("0000:32:00.0", "1d0f:9048", "0580")
    tree.add_pci("0000:32:00.1", "1d0f:9248", "0580")
    tree.add_vfs(tree.add_pci("0000:40:00.0", "8086:37c8", "0b40"), 2, "8086:37c9")
    tree.add_neuron("inf2", 6)
    tree.add_usb_controller("0000:50:00.0", peers={1: 1, 2: 2})
    tree.add_edge_tpu("2-1")
    tree.add_usb("1-2", "03e7:2485", files={"serial": "03e72485"})
    return tree


def owners(path):
    """The prefixes of the keys that a file or link may affect."""
    if sticks := re.findall(r"(?:/[12]-|port)([12])(?![\d:])", path):
        return {f"usb:0000:50:00.0-{sticks[-1]}"}
    if "neuron-ls" in path:
        return {"pci:0000:e"}
    return {f"{bus}:0000:{n}" for n in re.findall(r"0000:(\w\w):", path) for bus in ("pci", "usb")}


def files_of(root):
    return sorted(p for p in root.rglob("*") if p.is_symlink() or p.is_file())


def damaged_scans(scanner, root, scratch, rounds, seed):
    """Scans with a few files damaged at a time, and the paths of those files."""
    rng, files = random.Random(seed), files_of(root)
    for _ in range(rounds):
        victims = rng.sample(files, rng.choice((1, 3, 8)))
        for number, victim in enumerate(victims):
            shutil.copy(victim, scratch / str(number), follow_symlinks=False)
            damage(victim, rng)
        found = scanner.scan(root)
        assert not found.failed_drivers, (victims, found.verdicts)
        assert not any("wrongly" in item.reason for item in found.skipped), (victims, found.skipped)
        keys = [item.key for item in (*found.devices, *found.skipped)]
        assert len(keys) == len(set(keys))
        yield found, [str(victim.relative_to(root)) for victim in victims]
        for number, victim in enumerate(victims):
            if victim.is_dir() and not victim.is_symlink():
                victim.rmdir()
            (scratch / str(number)).replace(victim)


def test_the_built_in_drivers_keep_the_contract(tmp_path):
    found = check_contract(make_scanner(CONFIG), every_kind(tmp_path), rounds=20)
    assert {device.driver for device in found.devices} == {
        "gpu",
        "fpga",
        "usb",
        "inferentia",
        "pci",
    }
    assert not any(device.unusable for device in found.devices)


def test_damage_changes_no_untouched_device(tmp_path):
    root, scanner = every_kind(tmp_path / "root").path, make_scanner(CONFIG)
    healthy, changed = scanner.scan(root).devices, 0
    for found, victims in damaged_scans(scanner, root, tmp_path, 120, seed=0):
        touched = tuple(prefix for victim in victims for prefix in owners(victim))
        untouched = [device for device in healthy if not device.key.startswith(touched)]
        assert [d for d in found.devices if not d.key.startswith(touched)] == untouched, victims
        changed += found.devices != healthy
    assert changed > 30  # The damage does reach the drivers.


def test_damage_to_a_real_kernels_tree_shifts_no_index(tmp_path):
    root, scanner = captures.unpack("kernel/mdev-pci-2-after", tmp_path / "root"), make_scanner()
    read = {"vendor", "device", "class", "config", "numa_node", "iommu_group", "boot_vga"}
    for file in files_of(root / "sys/devices"):
        if file.name not in read:
            file.unlink()
    healthy = {device.key: device.link for device in scanner.scan(root).devices}
    for found, victims in damaged_scans(scanner, root, tmp_path, 50, seed=0):
        for device in found.devices:
            link = healthy[device.key]
            assert device.link in (link, link and dataclasses.replace(link, index=None)), victims
