"""What NVIDIA's driver and library add to plain PCI."""

import importlib.util
import json
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from accel_drivers import commands
from accel_drivers.driver import Machine
from accel_drivers.errors import NoAnswer
from accel_drivers.model import PROCESS
from accel_drivers.pci import Function
from accel_drivers.usage import Usage

_PROC = "proc/driver/nvidia"

Facts = Mapping[str, str | int]


def ask_nvml(machine: Machine, gpus: Sequence[Function], timeout: float) -> dict[str, Facts]:
    """NVML's facts for each address. Whatever goes wrong costs only these extras."""
    bound = [gpu for gpu in gpus if gpu.driver == "nvidia"]
    if not bound or any(gpu.asleep for gpu in bound):  # Starting NVML wakes them all.
        return {}

    def probe() -> str:
        if importlib.util.find_spec("pynvml") is None:
            raise NoAnswer("nvidia-ml-py is not installed")
        script = str(Path(__file__).with_name("nvml_probe.py"))
        command = [sys.executable, "-P", script, *(gpu.address for gpu in bound)]
        try:
            return commands.output_of("NVML", command, timeout)
        except NoAnswer as error:
            return json.dumps({"error": str(error)})

    try:
        answer = json.loads(machine.sysfs.ask("nvml", probe, unless_here=f"/{_PROC}"))
    except NoAnswer:
        return {}  # It is optional, so only a failure is worth a warning.
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict) or "error" in answer:
        problem = answer["error"] if isinstance(answer, dict) else "its answer is malformed"
        machine.warnings.append(f"NVML gives no memory sizes, ECC state or processes: {problem}")
        return {}
    return {
        address: {name: value for name, value in facts.items() if isinstance(value, str | int)}
        for address, facts in answer.items()
        if isinstance(facts, dict)
    }


def in_use(nvml: Mapping[str, Facts]) -> dict[str, Usage]:
    """By address, the GPUs that are held open, and so cannot be taken from the driver."""
    uses = {}
    for address, facts in nvml.items():
        users = (PROCESS,) if facts.get("compute") or facts.get("graphics") else ()
        if facts.get("persistence"):
            reason = "persistence mode keeps it open; turn that off with nvidia-smi -pm 0"
            uses[address] = Usage(reason, users)
        elif users:
            uses[address] = Usage("NVML shows a process on it", users)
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
