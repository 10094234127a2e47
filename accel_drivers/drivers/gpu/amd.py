"""What amdgpu and its compute interface, KFD, add to plain PCI. Nothing here wakes a GPU."""

import re
from collections.abc import Sequence

from accel_drivers.model import PROCESS
from accel_drivers.pci import Function
from accel_drivers.sysfs import Sysfs
from accel_drivers.usage import Usage

_KFD = "sys/class/kfd/kfd"
#: The memory controller's bit in `ras/features`.
_RAS_MEMORY = 1
_SEEN = Usage("KFD shows a process on it", (PROCESS,))
_UNPLACED = Usage(
    "a process is using one of the host's AMD GPUs; to tell which, the agent needs the "
    "drop-in device-nodes.conf"
)


def has_started(gpu: Function) -> bool:
    """Whether amdgpu has finished starting the GPU. `drm` is the last directory that it makes."""
    return gpu.driver == "amdgpu" and bool(gpu.find("drm", r"card\d+"))


def has_ecc_on(gpu: Function) -> bool | None:
    """Whether memory ECC is on. None for a VF, or for a card that amdgpu has not started."""
    if gpu.physfn or not has_started(gpu):
        return None
    mask = re.match(r"feature mask: 0x([0-9a-f]+)", gpu.text("ras/features") or "")
    return bool(mask and int(mask[1], 16) & _RAS_MEMORY)


def in_use(sysfs: Sysfs, gpus: Sequence[Function]) -> dict[str, Usage]:
    """By address, the GPUs on which a process has memory or a queue. All of them if unsure."""
    bound = [gpu for gpu in gpus if gpu.driver == "amdgpu"]
    busy = _busy_ids(sysfs) if bound else set()
    if not busy:
        return {}
    slots = {
        sysfs.number(f"{node}/gpu_id"): _slot(sysfs, node)
        for node in sysfs.find(f"{_KFD}/topology/nodes", r"\d+")
    }
    busy_slots = {slots.get(gpu_id) for gpu_id in busy}
    # KFD hides a GPU's node from a process that may not open the GPU. If the busy GPU is hidden
    # from the agent, it may be any of them, so all count as in use.
    unplaced = {gpu.address: _UNPLACED for gpu in bound if None in busy_slots}
    return unplaced | {gpu.address: _SEEN for gpu in bound if gpu.slot in busy_slots}


def _busy_ids(sysfs: Sysfs) -> set[int]:
    # A process has a `vram_<ID>` for every GPU, whether it uses that one or not.
    memory = sysfs.find(f"{_KFD}/proc", r"\d+", r"vram_\d{1,10}")
    queues = sysfs.find(f"{_KFD}/proc", r"\d+", "queues", r"\d+")
    return {int(path.rpartition("_")[2]) for path in memory if sysfs.number(path)} | {
        gpu_id for queue in queues if (gpu_id := sysfs.number(f"{queue}/gpuid"))
    }


def _slot(sysfs: Sysfs, node: str) -> str | None:
    """A KFD node's PCI slot. The function is left out: KFD puts a partition's number there."""
    lines = re.findall(r"^(\w+) ([0-9]{1,20})$", sysfs.text(f"{node}/properties") or "", re.M)
    properties = {name: int(value) for name, value in lines}
    if (location := properties.get("location_id")) is None:
        return None
    return f"{properties.get('domain', 0):04x}:{location >> 8 & 255:02x}:{location >> 3 & 31:02x}"
