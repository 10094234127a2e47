"""Made-up hosts for GPU pools, on which the gpu driver's `prepare` and `release` work.

    with stand_ins():
        host = hgx(tree)  # or t4s(tree), a100s(tree, mig=True)
        ...  # run an agent on the tree, with the sections in `host.config`
        assert host.fabric.active == [[1, 3]]

Scans read recorded answers, which the stand-ins keep true, and so start no process.
"""

import contextlib
import json
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from accel_drivers import actions
from accel_drivers.drivers.gpu import host_tools, nvml_script
from accel_drivers.testing import fmpm
from accel_drivers.testing.fmpm import MODULES, PARTITIONS
from tests.support import nvml, nvml_host

T4_TYPES = (
    (231, "GRID T4-2Q", 8, None),
    (232, "GRID T4-4Q", 4, None),
    (233, "GRID T4-8Q", 2, None),
)
A100_TYPES = (
    (471, "GRID A100-10C", 4, None),
    (472, "GRID A100-20C", 2, None),
    (474, "GRID A100-1-5C", 7, 19),
    (475, "GRID A100-2-10C", 3, 14),
    (476, "GRID A100-3-20C", 2, 9),
    (478, "GRID A100-7-40C", 1, 0),
    (706, "GRID A100-1-5CME", 1, 20),
)

L40S_TYPES = (
    (1149, "NVIDIA L40S-16Q", 3, None),
    (1150, "NVIDIA L40S-24Q", 2, None),
    (1151, "NVIDIA L40S-48Q", 1, None),
)

_CHECKOUT = Path(__file__).resolve().parents[2]
_SITECUSTOMIZE = f"""
import sys
if "accel_agent.hardware.privileged.hook_process" in sys.orig_argv:
    sys.path.append({str(_CHECKOUT)!r})
    from tests.support import nvml_host
    from accel_drivers.drivers.gpu import host_tools
    nvml_host.actions.write_attribute = nvml_host.write_attribute
    host_tools.NVIDIA_DRIVER = "/proc/absent"
"""


@contextlib.contextmanager
def stand_ins():
    """Put NVML, `fmpm`, `sriov-manage` and the mdev core in place, also for child processes."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "pynvml.py").symlink_to(nvml.__file__)
        (directory / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        for tool, arguments in {
            "fmpm": f"-IS {fmpm.__file__}",
            "sriov-manage": "-m tests.support.nvml_host",
        }.items():
            script = f'#!/bin/sh\ncd {_CHECKOUT} && exec {sys.executable} {arguments} "$@"\n'
            (directory / tool).write_text(script)
            (directory / tool).chmod(0o755)
        paths = {
            variable: os.pathsep.join(filter(None, (name, os.environ.get(variable))))
            for variable in ("PATH", "PYTHONPATH")
        }
        with (
            mock.patch.dict(os.environ, paths),
            mock.patch.object(sys, "path", [name, *sys.path]),
            mock.patch.object(actions, "write_attribute", nvml_host.write_attribute),
            # No real tool is reached, so it does not matter if this machine has GPUs.
            mock.patch.object(host_tools, "NVIDIA_DRIVER", "/proc/absent"),
        ):
            yield


class GpuHost:
    def __init__(self, tree, **gpu_options):
        self.tree = tree
        #: The sections for its agent.
        self.config = {"gpu": gpu_options, "hardware": {"driver_work": "gpu"}}
        #: By address.
        self.cards = {}
        self.fabric = fmpm.FabricManager(tree.path)

    def add(self, address, ids, *, vfs=0, options=None, **facts):
        """`options` are those of `Tree.add_pci`, and `facts` those of `nvml.Card.update`."""
        self.tree.add_gpu(address, ids, driver="nvidia", **options or {})
        card = self.cards[address] = nvml.Card(self.tree.path, address)
        card.update(**facts)
        if vfs:
            self.tree.set(address, {"sriov_totalvfs": vfs})
            nvml_host.set_vfs(self.tree, card, True)
        else:
            nvml_host.add_types(self.tree, card, address)
            card.count_room()

    def record(self):
        """Call it after changing what NVML says, such as a card's MIG mode."""
        with mock.patch.dict(os.environ, ACCEL_ROOT=str(self.tree.path)):
            nvml.nvmlInit()
        try:
            answer = nvml_script.survey(nvml, *self.cards)
        finally:
            nvml.nvmlShutdown()
            (self.tree.path / "stand-ins/nvml-starts").unlink()
        self.tree.record_answer("nvml-survey", json.dumps(answer))
        return self

    def set_nvml(self, **trouble):
        """Make `nvmlInit` take so many `seconds` for each card, or fail with the code `error`."""
        self.tree.write("stand-ins/nvml.json", json.dumps(trouble))

    @property
    def nvml_starts(self):
        """How often a process has loaded NVML since the last `record`."""
        return (self.tree.path / "stand-ins/nvml-starts").stat().st_size

    @property
    def mdevs(self):
        """The name of each mdev's type, such as `T4-4Q`, by UUID."""
        links = (self.tree.path / "sys/bus/mdev/devices").glob("*")
        return {link.name: (link / "mdev_type/name").read_text().split()[-1] for link in links}

    @property
    def typed_vfs(self):
        """The ID of the vGPU type of each VF that has one, by address."""
        return {vf: kind for card in self.cards.values() for vf, kind in card.typed_vfs.items()}

    def slices(self, address):
        """The first slice and the size of each of a card's GPU instances."""
        return sorted((each["start"], each["size"]) for each in self.cards[address]["instances"])

    @property
    def calls(self):
        """Those of `fmpm` and `sriov-manage` that ask for a change."""
        file = self.tree.path / "stand-ins/calls"
        return [line.strip() for line in file.read_text().splitlines()] if file.exists() else []

    def start_guest(self, *addresses):
        """Do what libvirt does to whole cards."""
        for address in addresses:
            assert not self.cards[address].vfs + self.cards[address].mdevs
            self.tree.bind(address, "vfio-pci")
            self.tree.set(address, {"enable": 1})

    def stop_guest(self, *addresses):
        for address in addresses:
            self.tree.bind(address, "nvidia")

    def reboot(self):
        """Lose the mdevs, VFs, GPU instances, active partitions and, from Hopper on, MIG mode."""
        self.stop_guest(*self.cards)
        for card in self.cards.values():
            if (card.directory / "sriov_totalvfs").exists():
                nvml_host.set_vfs(self.tree, card, False)
            for mdev in card.mdevs:
                self.tree.remove_mdev(mdev.name)
            card.update(running=[], **{"mig": [0, 0]} if card["hopper"] else {})
        if (self.tree.path / "stand-ins/fabric.json").exists():
            self.fabric.restart(resilient=False)


def _address(number):
    return f"0000:{0x18 + 0x10 * number:02x}:00.0"


def hgx(tree, modules=MODULES, partitions=PARTITIONS, ids="10de:2330", switches=4):
    """`modules` are the module IDs in address order, or a mapping from addresses to them."""
    host = GpuHost(tree, pool="true")
    for number in range(switches):
        tree.add_pci(f"0000:{7 + number:02x}:00.0", "10de:22a3", "068000", driver="nvidia-nvswitch")
    if not isinstance(modules, dict):
        modules = {_address(number): module for number, module in enumerate(modules)}
    links = [(nvml.NVML_NVLINK_DEVICE_TYPE_SWITCH, "0000:07:00.0")]
    for number, (address, module) in enumerate(modules.items()):
        host.add(address, ids, options={"numa_node": number // 4}, module=module, links=links)
    host.record().fabric.update(partitions=partitions)
    return host


def t4s(tree, count=2, shapes="T4-4Q+T4-8Q"):
    host = GpuHost(tree, shapes=f"10de:1eb8={shapes}")
    for number in range(count):
        host.add(_address(number), "10de:1eb8", types=T4_TYPES)
    return host.record()


def l40s(tree, count=1, vfs=4, **gpu_options):
    """Cards with vendor-specific VFIO, by default with a fixed type."""
    host = GpuHost(tree, **gpu_options or {"vgpu_types": "10de:26b9=L40S-24Q"})
    for number in range(count):
        host.add(_address(number), "10de:26b9", vfs=vfs, types=L40S_TYPES, vendor_vfio=True)
    return host.record()


def a100s(
    tree, count=1, *, mig=True, shapes="A100-1-5C+A100-2-10C+A100-3-20C+A100-10C", vfs=8, **facts
):
    host = GpuHost(tree, shapes=f"10de:20f1={shapes}")
    for number in range(count):
        host.add(
            _address(number), "10de:20f1", vfs=vfs, types=A100_TYPES, mig=[int(mig)] * 2, **facts
        )
    return host.record()
