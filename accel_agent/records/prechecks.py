"""What the conductor keeps of each device's precheck, and when that check must run.

A check needs privilege and starts processes, so it does not run in every pass. It is due for a
device that has no result, when the device or its driver's tools change, after each use, and hourly.
A check that failed is due in every pass, so that the hold ends soon after its cause.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import msgspec

from accel_agent.db.models import UNKNOWN_CARD, DeviceRow, now
from accel_agent.rpc.messages import Directive, PrecheckResult
from accel_drivers.model import Device, Health, all_reasons, each_reason

_VALID_FOR = timedelta(hours=1)
_UNCHECKED = Health("unknown", "its driver has not checked it yet")


@dataclass(frozen=True)
class _Kept:
    """The value of `DeviceRow.precheck`."""

    #: None for a device that stays on offer until its first result.
    finding: Health | None = _UNCHECKED
    #: The token of the latest result, and its time. The time is None if the check must be repeated.
    token: str = ""
    checked_at: datetime | None = None
    #: How many uses have ended. It is a part of the token, so no check counts across a use.
    uses: int = 0
    #: The last use ended without an erase, so an earlier pass must wait for a new result.
    suspended: bool = False


def _read(row: DeviceRow) -> _Kept:
    return msgspec.convert(row.precheck, _Kept) if row.precheck else _Kept()


def _store(row: DeviceRow, kept: _Kept) -> None:
    row.precheck = msgspec.to_builtins(kept)


def _token(row: DeviceRow) -> str | None:
    """None if the device has no check, or must have none now, since that could disturb a use."""
    if not row.spec.precheck_stamp or row.attachments or row.missing or row.unseen_since:
        return None
    return f"{row.spec.precheck_stamp}-{_read(row).uses}"


def with_order(row: DeviceRow, directive: Directive) -> Directive:
    if (token := _token(row)) is None:
        return directive
    kept = _read(row)
    is_recent = kept.checked_at is not None and abs(now() - kept.checked_at) < _VALID_FOR
    return replace(directive, precheck=token, precheck_due=not is_recent or kept.token != token)


def finish(row: DeviceRow, result: PrecheckResult) -> bool:
    """Keep a check's result, unless it is outdated. Returns whether that changed the hold."""
    if result.token != _token(row):
        return False
    kept, before, finding = _read(row), why_withheld(row), result.finding
    repeat = finding.state == "failed" or not result.ran
    # A drive cannot be checked on vfio-pci, so a check that it passed before still counts.
    if finding.state == "unknown" and kept.finding and kept.finding.state == "ok":
        finding = kept.finding
    _store(row, _Kept(finding, result.token, None if repeat else now(), kept.uses))
    return why_withheld(row) != before


def note_scan(row: DeviceRow, spec: Device) -> None:
    """Call this with each new scan of the same card, before that is stored.

    An agent of release 2.0 offers drives without a check. So that its upgrade withholds none of
    them, they stay on offer for the moment that their first check takes.
    """
    old = row.spec
    was_offered = old.identity != UNKNOWN_CARD and not (old.defect or row.missing)
    if spec.precheck_stamp and not (old.precheck_stamp or row.precheck) and was_offered:
        _store(row, _Kept(finding=None))


def note_use(row: DeviceRow) -> None:
    if row.spec.precheck_stamp:
        kept = _read(row)
        _store(row, replace(kept, uses=kept.uses + 1))


def suspend(row: DeviceRow) -> None:
    """Withhold the device until its next check, since no erase has undone what its tenant did."""
    if row.spec.precheck_stamp:
        _store(row, replace(_read(row), suspended=True))


def is_awaited(row: DeviceRow) -> bool:
    """Whether the device only waits for its check, which the agent runs by itself."""
    kept = _read(row)
    return kept.suspended or kept.finding == _UNCHECKED


def why_withheld(row: DeviceRow) -> str | None:
    # The check is for the next tenant, so it says nothing while the card has one or is cleaned.
    is_used = any(not each.pending for each in row.attachments)
    if not row.spec.precheck_stamp or row.missing or is_used:
        return None
    finding = _UNCHECKED if is_awaited(row) else _read(row).finding
    if finding is None or finding.state == "ok":
        return None
    # The hold `driver` may already give this reason, or the reason why no check was possible.
    defects = each_reason(row.spec.defect)
    if defects and finding.state == "unknown":
        return None
    return all_reasons(*(each for each in each_reason(finding.reason) if each not in defects))
