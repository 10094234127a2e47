"""What the vendors' drivers know about a GPU's health. Nothing here wakes a sleeping GPU.

A file or an answer that is missing or garbled is ignored, and never counts as a fault.
"""

import re
from dataclasses import dataclass, field

from accel_drivers import catalog
from accel_drivers.drivers.gpu import amd
from accel_drivers.drivers.gpu.nvml import Facts
from accel_drivers.model import Health
from accel_drivers.names import counted
from accel_drivers.pci import Function

_ECC_ERROR = "uncorrected ECC error"
_NEEDS_RESET = Health("failed", "NVML says that it needs a reset")

#: By `nvmlReturn_t`. Any other error may be the library's or the host's, and is a warning.
_NVML_ERRORS = {
    "8": Health("failed", "NVML says that its power cables are not properly attached"),
    "16": _NEEDS_RESET,
}
#: NVIDIA replaces a GPU that shows one of these.
_NVML_WORN_OUT = {
    "remap_failed": "a row remapping has failed, so its memory cannot be repaired",
    "unrepairable": "NVML says that its memory cannot be repaired",
    "sram_worn": "its uncorrected SRAM errors have passed NVIDIA's threshold",
}
#: These repairs are only warnings: NVIDIA lets new work start while they are pending, and giving
#: the whole GPU to a guest resets it, which completes them.
_NVML_PENDING = {
    "remap_pending": "a row remapping",
    "retirement_pending": "a page retirement",
    "repair_pending": "a repair",
}
#: Counters over the GPU's whole life. A guest's driver can clear the ECC count, but not the others.
_NVML_LIFETIME = {
    "ecc_lifetime": _ECC_ERROR,
    "remapped": "uncorrectable row remapping",
    "retired_double": "double-bit page retirement",
}
#: By `nvmlDeviceGpuRecoveryAction_t`. Action 5 is ignored: it concerns a fabric of several hosts.
_NVML_RECOVERIES = {
    **dict.fromkeys((1, 3, 4, 6), _NEEDS_RESET),
    **dict.fromkeys((2, 7), Health("failed", "NVML says that the host needs a reboot")),
}
#: A GPU with this many retired pages is worn out. It is the lowest limit that DCGM has used.
_MAX_RETIRED_PAGES = 60

#: `aca_<block>` replaces `<block>_err_count` on the MI300 and later.
_RAS_FILE = r"(\w+)_err_count|aca_(\w+)"
#: A deferred error is an uncorrected one in data that nothing has read yet.
_RAS_COUNTERS = {"ue": "uncorrected", "de": "deferred"}
_BAD_PAGE = "0x[0-9a-f]{8} : 0x[0-9a-f]{8} : ([RPF])\n"
#: The most lines of the table of bad pages that fit one read from sysfs.
_VISIBLE_BAD_PAGES = 146

_I915_MEMORY = {
    "DEGRADED": Health("failed", "i915 says that its memory is degraded", lasting=True),
    "EC_PENDING": Health("failed", "i915 says that its memory awaits an error correction"),
}


@dataclass
class Signs:
    findings: list[Health] = field(default_factory=list)
    #: Warnings hold no counts, because a count that rises at each scan would cost a report each
    #: time.
    warnings: list[str] = field(default_factory=list)
    #: For `Device.error_counts`: only counters that survive a reset and a reboot.
    counts: dict[str, int] = field(default_factory=dict)

    def add_lasting(self, reason: str) -> None:
        self.findings.append(Health("failed", reason, lasting=True))

    def __or__(self, other: "Signs") -> "Signs":
        return Signs(
            list(dict.fromkeys(self.findings + other.findings)),
            list(dict.fromkeys(self.warnings + other.warnings)),
            self.counts | other.counts,
        )


def signs_of(gpu: Function, facts: Facts) -> Signs:
    signs = Signs()
    _nvml(facts, signs)
    if gpu.driver == "amdgpu":
        _ras_counters(gpu, signs)
        _bad_pages(gpu, signs)
    if gpu.driver == "i915" and not gpu.asleep:
        _i915(gpu, signs)
    # xe makes this file only in survivability mode. Test that it exists, as only root can read it.
    if gpu.vendor == catalog.INTEL and gpu.has("survivability_mode"):
        reason = "xe has put it in survivability mode; flash its firmware"
        signs.findings.append(Health("failed", reason))
    return signs


def _nvml(facts: Facts, signs: Signs) -> None:
    numbers = {name: n for name, n in facts.items() if isinstance(n, int) and 0 <= n < 1 << 63}
    if numbers.get("lost"):
        signs.findings.append(Health("failed", "NVML says that it has fallen off the bus"))
    for code in re.findall(r"\b[0-9]{1,4}\b", str(facts.get("errors", "")))[:8]:
        if code in _NVML_ERRORS:
            signs.findings.append(_NVML_ERRORS[code])
        else:
            signs.warnings.append(
                f"NVML answers with error {code}, so its health is partly unknown"
            )
    if recovery := _NVML_RECOVERIES.get(numbers.get("recovery", 0)):
        signs.findings.append(recovery)
    if since_reset := numbers.get("ecc"):
        signs.add_lasting(counted(since_reset, _ECC_ERROR))
    for name, reason in _NVML_WORN_OUT.items():
        if numbers.get(name):
            signs.add_lasting(reason)
    retired = numbers.get("retired_single", 0) + numbers.get("retired_double", 0)
    if retired >= _MAX_RETIRED_PAGES:
        signs.add_lasting(counted(retired, "retired memory page"))
    for name, repair in _NVML_PENDING.items():
        if numbers.get(name):
            signs.warnings.append(f"{repair} waits for its next reset")
    signs.counts |= {
        noun: numbers[name] for name, noun in _NVML_LIFETIME.items() if name in numbers
    }


def _ras_counters(gpu: Function, signs: Signs) -> None:
    """Read amdgpu's errors since it took the GPU. Skip a sleeping GPU, which a read would wake."""
    for path in [] if gpu.asleep else gpu.find("ras", _RAS_FILE):
        block = path.rpartition("/")[2].removeprefix("aca_").removesuffix("_err_count")
        text = gpu.sysfs.text(path) or ""
        for counter, count in re.findall(r"^(ue|de): *([0-9]{1,20})\b", text, re.M):
            if int(count):
                kind = "ECC" if block == "umc" else block.upper()
                signs.add_lasting(counted(int(count), f"{_RAS_COUNTERS[counter]} {kind} error"))


def _bad_pages(gpu: Function, signs: Signs) -> None:
    """Read the bad pages. The card's EEPROM keeps them, including those that a guest found."""
    data = gpu.sysfs.data(f"{gpu.directory}/ras/gpu_vram_bad_pages")
    if data is None or not amd.has_started(gpu):
        return
    table = data.decode(errors="replace")
    states = re.findall(_BAD_PAGE, table)
    if not re.fullmatch(f"({_BAD_PAGE})*", table) and len(states) < _VISIBLE_BAD_PAGES:
        return
    signs.counts["bad memory page"] = len(states)
    if in_use := states.count("F"):
        signs.add_lasting(f"amdgpu could not retire {counted(in_use, 'bad memory page')}")
    if "P" in states:
        signs.warnings.append("a bad memory page waits to be retired")
    if len(states) >= _VISIBLE_BAD_PAGES:
        signs.warnings.append("it has so many bad memory pages that a new one would go unseen")


def _i915(gpu: Function, signs: Signs) -> None:
    """Read the health files of Intel's out-of-tree i915, for Flex and Max. Linux's lacks them."""
    sysfs = gpu.sysfs
    for card in gpu.find("drm", r"card\d+"):
        memory = sysfs.text(f"{card}/device_memory_health") or ""
        if memory in _I915_MEMORY:
            signs.findings.append(_I915_MEMORY[memory])
        elif memory == "MEMORY_HEALTH_ALARM":
            signs.warnings.append("i915 has raised an alarm about its memory")
        counters = sysfs.find(f"{card}/gt", r"gt\d+", "error_counter", r"\w*fatal\w*")
        risen = {path: n for path in counters if (n := sysfs.number(path) or 0) > 0}
        survived = {path for path in risen if "nonfatal" in path.rpartition("/")[2]}
        if fatal := sum(n for path, n in risen.items() if path not in survived):
            signs.add_lasting(counted(fatal, "fatal hardware error"))
        if survived:
            signs.warnings.append("it has had non-fatal hardware errors; see i915's error_counter")
