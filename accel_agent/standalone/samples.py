"""Made-up hosts, so that someone without accelerators can watch the real drivers work."""

import contextlib
import hashlib
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from accel_drivers.testing import fmpm, nvme, peripherals
from accel_drivers.testing.tree import Tree

#: The file, in a sample's root, with the options that this host's agent needs.
CONFIG = "accel-agent.conf"

#: By a program's name, its stand-in and the shell test for the calls that the stand-in takes. Other
#: calls go to the installed program. `nvme version` names no host, so that stand-in takes them all.
_STAND_INS = {
    "fmpm": (fmpm, f'[ -e "$ACCEL_ROOT/{fmpm.STATE}" ]'),
    "nvme": (nvme, "true"),
}


def _gpu_server(tree: Tree) -> None:
    tree.add_gpu("0000:3b:00.0", "10de:1eb8", numa_node=0)
    tree.add_gpu("0000:af:00.0", "10de:20b5", numa_node=1)
    tree.add_fpga("0000:5e:00.0", numa_node=0)
    tree.add_pci("0000:03:00.0", "1a03:2000", "030000", driver="ast", files={"boot_vga": 1})


def _edge_box(tree: Tree) -> None:
    tree.add_gpu("0000:3b:00.0", "10de:1eb8", numa_node=0)  # The GPU server has this address too.
    tree.add_edge_tpu("2-1")
    tree.add_edge_tpu("2-2", running=True)


def _inferentia_server(tree: Tree) -> None:
    tree.add_neuron("inf1", 4, numa_node=0)


def _vgpu_server(tree: Tree) -> None:
    """Two A10s, each with room for four vGPUs."""
    for node, address in enumerate(["0000:31:00.0", "0000:b1:00.0"]):
        tree.add_vgpu_parent(
            address, "nvidia-594", 4, name="NVIDIA A10-6Q", ids="10de:2236", vfs=4, numa_node=node
        )
    tree.write(CONFIG, "[gpu]\nvgpu_types = 10de:2236=A10-6Q")


def _pool_server(tree: Tree) -> None:
    """Eight L40Ss. Each of the two sockets has two PCIe switches, with two cards on each."""
    for number, bus in enumerate([0x17, 0x3D, 0x97, 0xBD]):
        root_port, switch = f"0000:{bus:02x}:01.0", f"0000:{bus + 1:02x}:00.0"
        tree.add_pci(switch, "1000:c030", "060400", driver="pcieport", port=root_port)
        for slot in range(2):
            port, card = f"0000:{bus + 2:02x}:{slot:02x}.0", f"0000:{bus + 3 + slot:02x}:00.0"
            tree.add_pci(port, "1000:c030", "060400", driver="pcieport", port=switch)
            tree.add_gpu(card, "10de:26b9", numa_node=number // 2, port=port)
    tree.write(CONFIG, "[gpu]\npool = true")


def _hgx_server(tree: Tree) -> None:
    """An HGX H100, not yet pooled, with what NVML and Fabric Manager would tell a pool."""
    for number in range(4):
        tree.add_pci(f"0000:{7 + number:02x}:00.0", "10de:22a3", "068000", driver="nvidia-nvswitch")
    gpus = {}
    for number, module in enumerate(fmpm.MODULES):
        address = f"0000:{0x18 + 0x10 * number:02x}:00.0"
        tree.add_gpu(address, "10de:2330", driver="nvidia", numa_node=number // 4)
        gpus[address] = {"module": module, "switched": True}
    tree.record_answer("nvml-survey", json.dumps({"gpus": gpus}))
    fmpm.FabricManager(tree.path).update(partitions=fmpm.PARTITIONS)


def _storage_server(tree: Tree) -> None:
    """Two NVMe drives, each with some text for an erase to remove."""
    # The numbers are beyond the kernel's 2**20 minors, so no real drive has such a name in /dev.
    for number, address in enumerate(["0000:c1:00.0", "0000:c2:00.0"], 2_000_001):
        disk = peripherals.add_drive(tree, address, serial := f"SAMPLE{number}", number)
        tree.write(f"{nvme.SERIALS}/nvme{number}", serial)
        tree.write(f"dev/{disk}", "Some data")
    tree.write(CONFIG, "[nvme]\ninclude = 144d:a80a\n[hardware]\ndriver_work = nvme")


_HOSTS: dict[str, Callable[[Tree], None]] = {
    "sample-gpu": _gpu_server,
    "sample-edge": _edge_box,
    "sample-vgpu": _vgpu_server,
    "sample-pool": _pool_server,
    "sample-hgx": _hgx_server,
    "sample-inferentia": _inferentia_server,
}


def build_sample_hosts(directory: Path) -> dict[str, Path]:
    """Build the hosts that are safe without stand-ins, and return their roots by name."""
    return {name: _build(directory / name, fill) for name, fill in _HOSTS.items()}


@contextlib.contextmanager
def sample_hosts() -> Iterator[dict[str, Path]]:
    """All sample hosts' roots by name. The stand-ins are on the PATH for as long as those exist."""
    with _stand_ins() as programs, tempfile.TemporaryDirectory(prefix="accel-samples-") as scratch:
        roots = build_sample_hosts(Path(scratch))
        # A search of the PATH passes over a directory that is mounted noexec, and would then find
        # the real nvme-cli.
        if shutil.which("nvme") == str(programs / "nvme"):
            roots["sample-storage"] = _build(Path(scratch, "sample-storage"), _storage_server)
        else:
            print("sample-storage is left out: no program can run from TMPDIR", file=sys.stderr)
        yield roots


def _build(root: Path, fill: Callable[[Tree], None]) -> Path:
    tree = Tree(root)
    tree.set_machine_id(hashlib.sha256(root.name.encode()).hexdigest()[:32])
    tree.write(CONFIG, "")
    fill(tree)
    return root


@contextlib.contextmanager
def _stand_ins() -> Iterator[Path]:
    """Put a directory first on the PATH, with a script for each program that has a stand-in."""
    with tempfile.TemporaryDirectory(prefix="accel-stand-ins-") as scratch:
        path = os.environ.get("PATH", os.defpath)
        for name, (module, test) in _STAND_INS.items():
            command = shlex.join([sys.executable, "-IS", str(module.__file__)])
            Path(scratch, name).write_text(
                f'#!/bin/sh\n{test} && exec {command} "$@"\n'
                f'PATH={shlex.quote(path)}\nexec {name} "$@"\n'
            )
            Path(scratch, name).chmod(0o700)
        os.environ["PATH"] = scratch + os.pathsep + path
        try:
            yield Path(scratch)
        finally:
            os.environ["PATH"] = path
