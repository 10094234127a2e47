"""The health of a PCI function, read without waking it."""

import re

from accel_drivers.model import Health
from accel_drivers.names import counted
from accel_drivers.pci import Bus, Function

_ORDER = {("failed", True): 3, ("failed", False): 2, ("ok", False): 1}


def worst(*findings: Health | None) -> Health:
    """A lasting failure, else a passing one, else ok if anything says so."""
    known = [finding for finding in findings if finding]
    return max(known, key=lambda h: _ORDER.get((h.state, h.lasting), 0), default=Health())


def pci_health(bus: Bus, function: Function) -> Health:
    fatal = _aer_total(function, "fatal")
    if fatal:
        return Health("failed", counted(fatal, "fatal PCIe error"), lasting=True)
    if function.physfn:
        # A healthy VF's IDs in `config` read as all ones, so its PF answers for it.
        pf = bus.get(function.physfn)
        if pf and not pf.physfn:
            return pci_health(bus, pf)
    elif function.asleep:
        # The kernel saw it go to sleep in order. Any other answer would change at every wake-up.
        return Health("ok")
    elif header := function.sysfs.data(f"{function.directory}/config", 16):
        if len(header) >= 4 and not header.strip(b"\xff"):
            return Health("failed", "it has fallen off the bus: its config space reads all ones")
        return Health("ok")
    return Health("unknown", "no health data") if fatal is None else Health("ok")


def pci_warnings(bus: Bus, function: Function) -> list[str]:
    """Errors that leave the function usable. No counts, since those can rise at every scan."""
    warnings = []
    if _aer_total(function, "nonfatal"):
        warnings.append("it has had non-fatal PCIe errors; see its aer_dev_nonfatal")
    if (port := bus.get(function.bridge)) and _aer_total(port, "fatal"):
        warnings.append(f"its port {port.address} has had fatal PCIe errors")
    return warnings


def _aer_total(function: Function, severity: str) -> int | None:
    counters = function.text(f"aer_dev_{severity}") or ""
    found = re.search(rf"^TOTAL_ERR_{severity.upper()} +([0-9]{{1,20}})\s*$", counters, re.M)
    return int(found[1]) if found else None
