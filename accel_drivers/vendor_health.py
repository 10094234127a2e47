"""What vendors' kernel drivers say in sysfs about cards other than GPUs.

A value counts only if the driver is known to write it, so a garbled file is ignored. Each error
count starts again from 0 when the driver loads or the card resets.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from accel_drivers.health import Finding
from accel_drivers.model import Health
from accel_drivers.names import counted
from accel_drivers.pci import Function
from accel_drivers.sysfs import Sysfs

_OK = Health("ok")
_NUMBER = re.compile(r"0x[0-9a-f]{1,16}|0|[1-9][0-9]{0,9}")
#: The values that a 32-bit and a 64-bit register read as when the card does not answer.
_ALL_ONES_32, _ALL_ONES_64 = 2**32 - 1, 2**64 - 1
#: The temperature that the apex driver computes from a register of all ones.
_NO_TEMPERATURE = "-89700"
_GAUDI_FAULTS = re.compile(
    r"in reset( after device release)?|disabled|malfunction|needs reset|in device creation"
)
_OLD_GAUDIS = "sys/class/habanalabs"
_MANAGEMENT_ENGINE = (
    "fpga_region|fpga",
    r"region\d+|intel-fpga-dev\.\d+",
    r"(dfl|intel-fpga)-fme\.\d+",
)
_NEURON_PARTS = re.compile(
    r"hbm|sram|axi_fabric|device_unreachable|(firmware_service|link)_[a-z_]{1,20}"
)


def _values(sysfs: Sysfs, paths: Iterable[str]) -> list[int]:
    texts = (sysfs.text(path) or "" for path in paths)
    return [int(text, 0) for text in texts if _NUMBER.fullmatch(text)]


def _counts(sysfs: Sysfs, paths: Iterable[str]) -> list[int]:
    return [value for value in _values(sysfs, paths) if value < _ALL_ONES_32]


def _errors(counts: Sequence[int], noun: str, *, lasting: bool = True) -> Health | None:
    if total := sum(counts):
        return Health("failed", counted(total, noun), lasting)
    return _OK if counts else None


def _awake(*functions: Function) -> list[Function]:
    """The functions that are not suspended. Reading a health file would wake the others."""
    return [function for function in functions if not function.asleep]


def coral(function: Function) -> Iterator[Finding]:
    """A Coral Edge TPU's health, after `apex_driver.c` and `gasket_core.c` in Google's driver."""
    for directory in function.find("apex", r"apex_\d+") if _awake(function) else ():
        status = function.sysfs.text(f"{directory}/status")
        if function.sysfs.text(f"{directory}/temp") == _NO_TEMPERATURE:
            yield Health("failed", "it does not answer: its temperature sensor reads all ones")
        elif status in ("DEAD", "LAMED"):
            yield Health("failed", f"its driver says that it is {status}")


def gaudi(function: Function) -> Iterator[Finding]:
    """A Gaudi's health, after Linux's `sysfs-driver-habanalabs`.

    sysfs has no count of memory errors, so one shows only if it changes the card's status.
    """
    sysfs = function.sysfs
    paths = [
        *function.find("accel", r"accel\d+", "device", "status"),
        f"{function.directory}/status",
    ]
    # Older drivers have a directory of their own for each card.
    for directory in sysfs.find(_OLD_GAUDIS, r"hl\d+"):
        if sysfs.text(f"{directory}/pci_addr") == function.address:
            paths.append(f"{directory}/status")
    status = next(filter(None, map(sysfs.text, paths)), "")
    if status.lower() == "operational":
        yield _OK
    elif _GAUDI_FAULTS.fullmatch(status.lower()):
        yield Health("failed", f"its driver says that it is {status}")


def quickassist(pf: Function) -> Iterator[Finding]:
    """A QuickAssist card's health, after Linux's `sysfs-driver-qat_ras`."""
    counters = f"{pf.directory}/qat_ras/errors"
    yield _errors(_counts(pf.sysfs, [f"{counters}_fatal"]), "fatal QuickAssist error")
    if any(_counts(pf.sysfs, [f"{counters}_nonfatal"])):
        yield f"it has had non-fatal errors; see qat_ras/errors_nonfatal of {pf.address}"


def dfl(pf: Function) -> Iterator[Finding]:
    """An Intel FPGA's health, after Linux's documentation of DFL in sysfs.

    The files are in `sysfs-platform-dfl-fme` and `sysfs-bus-dfl-devices-emif`.
    """
    sysfs = pf.sysfs
    for engine in pf.find(*_MANAGEMENT_ENGINE) if _awake(pf) else ():
        for bits in _values(sysfs, [f"{engine}/errors/catfatal_errors"]):
            if bits == _ALL_ONES_64:
                yield Health("failed", "it does not answer: its error register reads all ones")
            elif bits:
                yield Health(
                    "failed", f"its management engine has the fatal errors {bits:#x}", True
                )
        if any(_values(sysfs, sysfs.find(f"{engine}/errors", "nonfatal_errors|fme_errors"))):
            yield "its management engine has had non-fatal errors; see fpgainfo errors"
        if 1 in _values(sysfs, sysfs.find(engine, r"dfl_dev\.\d+", r"inf\d+_cal_fail")):
            yield Health("failed", "its memory failed calibration")


def alveo(functions: Sequence[Function]) -> Iterator[Finding]:
    """An Alveo's health, after XRT's `xocl` and `xclmgmt` drivers and the V80's `ami`.

    `functions` has the management function first.
    """
    functions, sysfs = _awake(*functions), functions[0].sysfs

    def below(directory: str, name: str) -> list[str]:
        # Read only the first function that has the file. The user function would just repeat the
        # management function's value, and errors would be counted twice.
        found = (function.find(rf"({directory})\.[um]\.\d+", name) for function in functions)
        return next(filter(None, found), [])

    for function in functions:
        if function.text("ready") in ("0", "0x0"):
            yield Health("failed", "its driver says it is not ready")
        state = function.text("dev_state")
        if function.text("dev_offline") == "1" or state == "SHUTDOWN":
            yield Health("failed", "its driver has taken it offline")
        elif state in ("NO_AMC", "INIT_ERROR", "MISSING_INFO", "COMPAT"):
            yield f"its management controller is in the state {state}"
    banks = r"mig\w*|mem_hbm"
    counts = _counts(sysfs, below(banks, "ecc_ue_cnt"))
    yield _errors(counts, "uncorrected ECC error")
    # DDR banks have no count. Of their status, 1 is for uncorrected errors and 2 for corrected.
    if not any(counts) and {1, 3} & set(_values(sysfs, below(banks, "ecc_status"))):
        yield Health("failed", "its memory has had an uncorrected ECC error", lasting=True)
    if any(_values(sysfs, below("firewall", "status"))):
        yield Health("failed", "its AXI firewall has tripped; reset it with xbmgmt")
    elif any(_values(sysfs, below("firewall", "detected_status"))):
        yield "its AXI firewall has tripped before"


def neuron(sysfs: Sysfs, directory: str) -> Iterator[Health | None]:
    """A Neuron chip's health, after AWS's sysfs guide.

    `directory` ends in a name like `neuron0`.
    """

    def count(name: str) -> list[int]:
        places = ("health_status/ecc_counters", "stats/hardware")
        return _counts(sysfs, (f"{directory}/{place}/{name}" for place in places))[:1]

    counts = count("mem_ecc_uncorrected") + count("sram_ecc_uncorrected")
    yield _errors(counts, "uncorrected ECC error")
    # The chip repairs these when the driver next loads.
    repairable = count("mem_ecc_repairable_uncorrected")
    yield _errors(repairable, "unrepaired memory error", lasting=False)
    listed = (sysfs.text(f"{directory}/health_status/unhealthy_components") or "").split(",")
    if parts := sorted(set(filter(_NEURON_PARTS.fullmatch, map(str.strip, listed)))):
        yield Health("failed", f"its firmware reports faults in {', '.join(parts)}")
