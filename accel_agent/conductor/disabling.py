"""Disabling and enabling: a device, a device under a tag, or a whole host."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from accel_agent.common.errors import Conflict
from accel_agent.db import queries
from accel_agent.db.models import DeviceRow

MAX_TAGS = 16


def set_devices(
    uuids: Sequence[str], reason: str | None, tag: str | None, session: Session
) -> list[DeviceRow]:
    """Disable the devices or, if `reason` is None, enable them. Returns them in the given order."""
    rows = queries.lock_devices(session, uuids)
    for row in rows:
        if tag is None:
            row.disabled = _worded("disabled", reason)
        else:
            _set_tag(row, tag, reason)
        if reason is not None:
            row.publish_soon()
        elif tag is None:
            row.recovered = None
    return rows


def set_host(name: str, reason: str | None, session: Session) -> tuple[int, list[DeviceRow]]:
    host = queries.lock_host(session, name)
    host.disabled_reason = _worded("its host is disabled", reason)
    rows = queries.devices_of(session, host)
    for row in rows if reason is not None else ():
        row.publish_soon()
    return host.id, rows


def _set_tag(row: DeviceRow, tag: str, reason: str | None) -> None:
    wanted = {**(row.tags or {}), tag: reason}
    tags = {name: text for name, text in wanted.items() if text is not None}
    if reason is not None and len(tags) > MAX_TAGS:
        raise Conflict(
            f"{row.name} has {MAX_TAGS} tagged holds, which is the limit: end one with "
            "`openstack accel device enable --tag`"
        )
    row.tags = dict(sorted(tags.items())) or None


def _worded(prefix: str, reason: str | None) -> str | None:
    return None if reason is None else f"{prefix}: {reason}" if reason else prefix
