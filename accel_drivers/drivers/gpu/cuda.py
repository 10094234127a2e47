"""The cleaner `cuda-overwrite`: what it needs of the card and the host, and its command.

The checks only read files. Starting CUDA would open the card, and so be in a guest's way.
"""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from accel_drivers import catalog
from accel_drivers.actions import Cleaner, Refused
from accel_drivers.model import Device
from accel_drivers.sysfs import Sysfs

_SCRIPT = (sys.executable, "-I", "-S", str(Path(__file__).with_name("cuda_script.py")))
_LIBRARY = "libcuda.so.1"
#: The dynamic loader's list of libraries. The script runs on this machine, whatever the root.
_LOADER_CACHE = Path("/etc/ld.so.cache")
_OTHER_CLEANER = "give it another cleaner in [hardware] clean_command"


def _plan(root: Path, device: Device, may_leave: str) -> Sequence[str]:
    if device.vendor_id != catalog.NVIDIA:
        raise Refused(f"it is not an NVIDIA GPU: {_OTHER_CLEANER}")
    if "physical_function" in device.attributes or not all(h.whole_card for h in device.handles):
        raise Refused(f"CUDA on the host cannot reach a vGPU's memory: {_OTHER_CLEANER}, or none")
    sysfs = Sysfs(root)
    if reasons := [*_card_obstacles(sysfs, device), *_host_obstacles(sysfs)]:
        raise Refused(", and ".join(reasons))
    options = {
        "uuid": device.attributes.get("uuid"),
        "memory-mib": device.attributes.get("memory_mib"),
        "may-leave-mib": may_leave,
    }
    return [*_SCRIPT, *(f"--{name}={value}" for name, value in options.items() if value)]


def _card_obstacles(sysfs: Sysfs, device: Device) -> Iterator[str]:
    if (driver := device.attributes.get("kernel_driver")) != "nvidia":
        yield f"the card is on {driver or 'no driver'} (keep it on nvidia between guests)"
    # With MIG on, CUDA sees one instance at most, and would take that for the whole card.
    if device.attributes.get("mig"):
        yield "MIG is on (turn it off with nvidia-smi -mig 0)"
    is_switched = device.board or (device.link and device.link.sets)
    if is_switched and "NvLinkDisable: 1" not in (sysfs.text("proc/driver/nvidia/params") or ""):
        yield f"CUDA does not start on a GPU whose NVSwitches are left to guests ({_OTHER_CLEANER})"


def _host_obstacles(sysfs: Sysfs) -> Iterator[str]:
    libraries, module = _libraries(), sysfs.text("sys/module/nvidia/version")
    if not libraries:
        yield f"the host has no {_LIBRARY} (install the NVIDIA driver's CUDA library)"
    elif module and not any(_suits(library, module) for library in libraries):
        yield f"{_LIBRARY} is not of the loaded driver's version {module} (reboot the host)"
    # A copied tree has no device nodes at all, and so says nothing about these.
    if sysfs.exists("dev/null"):
        for node in ("dev/nvidiactl", "dev/nvidia-uvm"):
            if not sysfs.exists(node):
                yield f"/{node} is absent (install the drop-in cuda.conf, and restart the agent)"


def _libraries() -> list[Path]:
    """The copies of libcuda that the dynamic loader knows."""
    directories = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    found = [Path(directory, _LIBRARY) for directory in directories]
    if _LOADER_CACHE.exists():
        ending = f"/{_LIBRARY}".encode()
        entries = _LOADER_CACHE.read_bytes().split(b"\0")
        found += [Path(os.fsdecode(entry)) for entry in entries if entry.endswith(ending)]
    return [path for path in found if os.access(path, os.F_OK)]


def _suits(library: Path, module: str) -> bool:
    """False after an upgrade of the driver's packages, while the old kernel module is loaded."""
    version = re.fullmatch(r"libcuda\.so\.(\d{3}\.[\d.]+)", library.resolve().name)
    return version is None or version[1] == module


CLEANERS = {
    "cuda-overwrite": Cleaner(
        _plan, "[0-9]{0,7}", "no argument, or the most MiB that it may leave, such as 1500"
    )
}
