"""Which NVIDIA GPUs the host is using, and which are partitioned with MIG."""

import re
from collections.abc import Mapping, Sequence

from accel_drivers.driver import Machine
from accel_drivers.drivers.gpu.nvml import Facts
from accel_drivers.model import PROCESS, all_reasons
from accel_drivers.pci import Function
from accel_drivers.usage import Usage

_PROC = "proc/driver/nvidia"


def in_use(nvml: Mapping[str, Facts]) -> dict[str, Usage]:
    """By address, the GPUs that are held open, and so cannot be taken from the driver."""
    uses = {}
    for address, facts in nvml.items():
        users = (PROCESS,) if facts.get("compute") or facts.get("graphics") else ()
        persistent = "persistence mode keeps it open; turn that off with nvidia-smi -pm 0"
        if reason := all_reasons(
            persistent if facts.get("persistence") else None,
            "NVML shows a process on it" if users else None,
        ):
            uses[address] = Usage(reason, users)
    return uses


def mig_gpus(machine: Machine, gpus: Sequence[Function]) -> set[str]:
    """The addresses of the GPUs that have MIG instances."""
    sysfs = machine.sysfs
    instances = sysfs.find(f"{_PROC}/capabilities", r"gpu\d+", "mig", r"gi\d+")
    partitioned = {path.split("/")[-3] for path in instances}
    found = set()
    for gpu in gpus:
        if partitioned and not gpu.asleep:
            information = sysfs.text(f"{_PROC}/gpus/{gpu.address}/information") or ""
            minor = re.search(r"^Device Minor:\s*(\d+)", information, re.MULTILINE)
            if minor and f"gpu{minor[1]}" in partitioned:
                found.add(gpu.address)
    return found
