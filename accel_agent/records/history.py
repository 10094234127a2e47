"""Devices' history, which is read from the rows that a transaction changes.

Code that changes a device therefore need not record an event, and cannot forget to.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sa
from oslo_context import context
from sqlalchemy.orm import Session, object_session

from accel_agent.db.events import Event, EventKind
from accel_agent.db.models import DeviceRow, Host, now
from accel_agent.records import card_identity, holds
from accel_agent.records.holds import DISABLING, Hold
from accel_drivers.names import printable

#: How many events are kept for each combination of device, kind and hold. A card that keeps
#: vanishing and returning thus cannot fill the table, nor push its own fault out of the history.
KEPT = 100
_EVENTS = "accel events"


def pending_events(session: Session) -> list[Event]:
    """The events of this transaction so far, which `store` writes."""
    events: list[Event] = session.info.setdefault(_EVENTS, [])
    return events


def note(row: DeviceRow, kind: EventKind, detail: str = "", **fields: Any) -> None:
    """Record an event that the rows do not show, such as an operator's clear."""
    if session := object_session(row):
        pending_events(session).append(_event(session, row, kind, detail, **fields))


def note_failed_bind(places: Iterable[tuple[str, str]], error: Exception, session: Session) -> None:
    """Record a failed bind. Each place is an instance, and the device or group it asked for."""
    for instance, uuid in sorted(set(places)):
        query = sa.select(DeviceRow).where(
            (DeviceRow.uuid == uuid) | (DeviceRow.group_uuid == uuid)
        )
        row = session.scalars(query.limit(1)).first()
        event = Event(
            created_at=now(), kind=EventKind.BIND_FAILED, device_uuid=uuid, device_name=uuid
        )
        if row and row.uuid == uuid:
            event = _event(session, row, EventKind.BIND_FAILED, "")
        elif row and row.spec.link:
            event.device_name = f"{row.spec.link.group}@{session.get_one(Host, row.host_id).name}"
        event.instance_uuid, event.detail = instance, printable(error)
        pending_events(session).append(event)


def caller() -> str | None:
    """The name of the user whose API call the conductor is serving, or None outside a call."""
    request = context.get_current()
    name = request and (request.user_name or request.user_id)
    return printable(name, 255) if name else None


def changes_of(session: Session, row: DeviceRow, is_new: bool) -> Iterator[Event]:
    """The events for the device's changes that are about to be flushed."""
    attributes = sa.inspect(row).attrs
    if is_new:
        yield _event(session, row, EventKind.APPEARED, card_identity.describe(row.spec))
    for old in attributes.spec.history.deleted:
        if not card_identity.is_same(old, row.spec):
            change = f"({card_identity.describe(old)}) became ({card_identity.describe(row.spec)})"
            yield _event(session, row, EventKind.SWAPPED, change)
            if old.serial:
                yield _event(session, row, EventKind.REMOVED, card_identity.describe(old), card=old)
    before = {} if is_new else next(iter(attributes.holds.history.deleted), row.holds)
    # The hold `dirty` gets no events. It begins with each bind, and the history shows binds
    # already, from the attachments.
    for hold in (hold for hold in Hold if hold != Hold.DIRTY):
        if (reason := (row.holds or {}).get(hold)) == before.get(hold):
            continue
        kind = EventKind.WITHHELD if reason else EventKind.RESTORED
        event = _event(session, row, kind, reason or before[hold], hold=hold)
        if hold in DISABLING:
            event.kind = EventKind.DISABLED if reason else EventKind.ENABLED
            event.user_name = caller()
        if hold == Hold.TAGGED:
            then, tags = next(iter(attributes.tags.history.deleted), None) or {}, row.tags or {}
            ended = {tag: then[tag] for tag in then.keys() - tags.keys()}
            event.kind = EventKind.ENABLED if ended else EventKind.DISABLED
            event.detail = holds.worded_tags(ended or dict(tags.items() - then.items())) or ""
        yield event


def _event(session: Session, row: DeviceRow, kind: EventKind, detail: str, **fields: Any) -> Event:
    card = fields.pop("card", row.spec)
    return Event(
        created_at=now(),
        kind=kind,
        device_uuid=row.uuid,
        device_name=f"{row.name}@{session.get_one(Host, row.host_id).name}",
        identity=card.identity,
        serial=card.serial,
        detail=detail,
        **fields,
    )


def store(session: Session, events: list[Event]) -> None:
    if not events:
        return
    columns = [column.name for column in Event.__table__.columns if not column.primary_key]
    values = [{name: getattr(event, name) for name in columns} for event in events]
    session.connection().execute(sa.insert(Event), values)
    uuids = {event.device_uuid for event in events if event.kind != EventKind.APPEARED}
    keys = (Event.device_uuid, Event.kind, Event.hold)
    counts = sa.select(*keys).where(Event.device_uuid.in_(uuids))
    counts = counts.group_by(*keys).having(sa.func.count() > KEPT)
    for uuid, kind, hold in session.execute(counts).all() if uuids else ():
        alike = sa.select(Event.id).filter_by(device_uuid=uuid, kind=kind, hold=hold)
        oldest = session.scalars(alike.order_by(Event.id.desc()).offset(KEPT)).all()
        session.execute(sa.delete(Event).where(Event.id.in_(oldest)))
