"""The health of a PCI function, read without waking it."""

import re
from collections.abc import Collection, Iterable, Iterator

from accel_drivers.model import Health, all_reasons
from accel_drivers.names import counted
from accel_drivers.pci import Bus, Function

#: What a driver found out about a device's health. Text is a warning.
Finding = Health | str | None

_OFF_THE_BUS = Health("failed", "it has fallen off the bus: its config space reads all ones")


def combine(findings: Iterable[Health | None]) -> tuple[Health, str | None]:
    """Combine findings into a device's health. Also returns why it fails temporarily, if hidden.

    The health names all lasting faults, since an operator clears them all at once. They hide a
    temporary failure, whose reason the caller must put in `Device.withheld`. The device then stays
    withheld after the lasting faults are cleared.
    """
    known = [finding for finding in findings if finding]
    failed = [finding for finding in known if finding.state == "failed"]
    passing = all_reasons(*(each.reason or "failed" for each in failed if not each.lasting))
    if lasting := [finding.reason for finding in failed if finding.lasting]:
        return Health("failed", "; ".join(lasting), lasting=True), passing
    if passing:
        return Health("failed", passing), None
    ok = next((finding for finding in known if finding.state == "ok"), None)
    return ok or Health("unknown", "no health data"), None


def of_pci(
    bus: Bus, functions: Iterable[Function], card: Collection[Function]
) -> tuple[list[Health], list[str]]:
    """What the PCI core knows about one device's functions: findings, and warnings.

    A VF shares its PF's health. `card` has the device's other functions too. Warnings leave out
    error counts, which could rise at every scan and cause a full report each time.
    """
    functions = list(functions)
    every = dict.fromkeys((*functions, *filter(None, (bus.get(f.physfn) for f in functions))))
    counts = [n for function in every if (n := _aer_total(function, "fatal")) is not None]
    at_port, warnings = _port_errors(bus, functions[0], {part.slot for part in (*every, *card)})
    if any(_aer_total(function, "nonfatal") for function in dict.fromkeys(functions)):
        warnings.insert(0, "it has had non-fatal PCIe errors; see its aer_dev_nonfatal")
    findings = list(_responses(every))
    # Take the larger count and not the sum: newer kernels count an error at both card and port.
    if fatal := max(sum(counts), at_port):
        findings.append(Health("failed", counted(fatal, "fatal PCIe error"), lasting=True))
    elif counts:
        findings.append(Health("ok"))
    return findings, warnings


def _responses(functions: Iterable[Function]) -> Iterator[Health]:
    # A healthy VF's IDs in `config` read as all ones, so only its PF can tell.
    for function in (function for function in functions if not function.physfn):
        if function.asleep:
            # Reading `config` would wake the function. Say "ok", because switching to "unknown" and
            # back would cause a full report each time it sleeps or wakes.
            yield Health("ok")
        elif header := function.header:
            gone = len(header) >= 4 and not header.strip(b"\xff")
            yield _OFF_THE_BUS if gone else Health("ok")


def _port_errors(bus: Bus, function: Function, slots: Collection[str]) -> tuple[int, list[str]]:
    """The fatal errors that the root port heard from the card in `slots`, and warnings.

    Linux 6.12 does not read an endpoint's status after a fatal error, so only the root port counts
    the error. That count also covers the port itself and all else below it, so the card is blamed
    only if it is alone there.
    """
    warnings, of_bridges = [], 0
    for port in filter(None, map(bus.get, function.bridges)):
        if (own := _aer_total(port, "fatal") or 0) > 0:
            warnings.append(f"its port {port.address} has had fatal PCIe errors")
        of_bridges += own
        heard = port.number("aer_rootport_total_err_fatal") or 0
        if heard > of_bridges:
            if all(other.slot in slots for other in bus.below(port.address)):
                return heard - of_bridges, warnings
            warnings.append(f"a card below its root port {port.address} has had fatal PCIe errors")
    return 0, warnings


def _aer_total(function: Function, severity: str) -> int | None:
    counters = function.text(f"aer_dev_{severity}") or ""
    found = re.search(rf"^TOTAL_ERR_{severity.upper()} +([0-9]{{1,20}})\s*$", counters, re.M)
    return int(found[1]) if found else None
