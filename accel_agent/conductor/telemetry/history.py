"""Record what each transaction did to devices and to bills, and have it announced.

The changes are read from the rows themselves, so no way of making one can leave it out.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import sqlalchemy as sa
from oslo_context import context
from oslo_log import log
from sqlalchemy.orm import Session, object_session

from accel_agent.conductor.telemetry.notifications import Notifier
from accel_agent.db.database import TIMEOUT, Database
from accel_agent.db.events import Event, Kind
from accel_agent.db.models import Attachment, DeviceRow, Host, now
from accel_agent.records import billing, card_identity
from accel_agent.records.holds import DISABLING, Hold
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

T = TypeVar("T")

#: Of each device, kind and hold, so that a flapping card neither fills the table nor hides a fault.
KEPT = 100
_EVENTS, _USES, _BILLED = "accel events", "accel uses", "accel billed"


class RecordedDatabase(Database):
    """The conductor's view of the database."""

    def __init__(self, database: Database, notifier: Notifier) -> None:
        self.engine, self._database, self._notifier = database.engine, database, notifier

    def transact(self, work: Callable[[Session], T], timeout: float = TIMEOUT) -> T:
        def recorded(session: Session) -> tuple[T, list[Attachment], bool]:
            # `_BILLED` is a dict for its order, in which a set's units are announced.
            session.info.update({_EVENTS: [], _USES: [], _BILLED: {}})
            sa.event.listen(session, "before_flush", _notice_changes)
            result = work(session)
            session.flush()
            events, uses, billed = (session.info[key] for key in (_EVENTS, _USES, _BILLED))
            _store(session, events)
            just_bound = {use for use in uses if not use.unbound_at}
            ended, begun = billing.follow(session, billed, just_bound, self._notifier.enabled)
            self._notifier.store_changes(session, ended, begun, events)
            return result, uses, bool(events or billed)

        result, uses, changed = self._database.transact(recorded, timeout)
        for use in uses:
            verb = "Released %s from %s" if use.unbound_at else "Bound %s to %s"
            LOG.info(verb, printable(use.device_name), use.instance_uuid)
        if changed:
            self._notifier.wake()
        return result


def note(row: DeviceRow, kind: Kind, detail: str = "", **fields: Any) -> None:
    """For what the rows do not show."""
    if session := object_session(row):
        session.info[_EVENTS].append(_event(session, row, kind, detail, **fields))


def note_failed_bind(places: Iterable[tuple[str, str]], error: Exception, session: Session) -> None:
    """Each place is an instance, and the UUID of the device or provider that it was to get."""
    for instance, uuid in sorted(set(places)):
        query = sa.select(DeviceRow).where(
            (DeviceRow.uuid == uuid) | (DeviceRow.group_uuid == uuid)
        )
        row = session.scalars(query.limit(1)).first()
        event = Event(created_at=now(), kind=Kind.BIND_FAILED, device_uuid=uuid, device_name=uuid)
        if row and row.uuid == uuid:
            event = _event(session, row, Kind.BIND_FAILED, "")
        elif row and row.spec.link:
            event.device_name = f"{row.spec.link.group}@{session.get_one(Host, row.host_id).name}"
        event.instance_uuid, event.detail = instance, printable(error)
        session.info[_EVENTS].append(event)


def caller() -> str | None:
    """The user on whose word the conductor is acting."""
    request = context.get_current()
    name = request and (request.user_name or request.user_id)
    return printable(name, 255) if name else None


def _notice_changes(session: Session, *_: object) -> None:
    new = session.new
    for changed in sorted((*new, *session.dirty), key=lambda each: getattr(each, "id", 0) or 0):
        if isinstance(changed, DeviceRow):
            session.info[_EVENTS] += _changes_of(session, changed, changed in new)
        elif isinstance(changed, Attachment) and billing.is_affected(changed):
            session.info[_BILLED][changed] = None
            times = (sa.inspect(changed).attrs[name] for name in ("bound_at", "unbound_at"))
            if any(any(time.history.added) for time in times):
                session.info[_USES].append(changed)


def _changes_of(session: Session, row: DeviceRow, is_new: bool) -> Iterator[Event]:
    attributes = sa.inspect(row).attrs
    if is_new:
        yield _event(session, row, Kind.APPEARED, card_identity.describe(row.spec))
    for old in attributes.spec.history.deleted:
        if not card_identity.is_same(old, row.spec):
            change = f"({card_identity.describe(old)}) became ({card_identity.describe(row.spec)})"
            yield _event(session, row, Kind.SWAPPED, change)
            if old.serial:
                yield _event(session, row, Kind.REMOVED, card_identity.describe(old), card=old)
    before = {} if is_new else next(iter(attributes.holds.history.deleted), row.holds)
    # A device is dirty from each bind on, which its attachments tell already.
    for hold in (hold for hold in Hold if hold != Hold.DIRTY):
        if (reason := row.holds.get(hold)) == before.get(hold):
            continue
        kind = Kind.WITHHELD if reason else Kind.RESTORED
        event = _event(session, row, kind, reason or before[hold], hold=hold)
        if hold in DISABLING:
            event.kind = Kind.DISABLED if reason else Kind.ENABLED
            event.user_name = caller()
        if hold == Hold.TAGGED:
            then, tags = next(iter(attributes.tags.history.deleted), None) or {}, row.tags or {}
            ended = {tag: then[tag] for tag in then.keys() - tags.keys()}
            event.kind = Kind.ENABLED if ended else Kind.DISABLED
            event.detail = row.worded_tags(ended or dict(tags.items() - then.items())) or ""
        yield event


def _event(session: Session, row: DeviceRow, kind: Kind, detail: str, **fields: Any) -> Event:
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


def _store(session: Session, events: list[Event]) -> None:
    if not events:
        return
    columns = [column.name for column in Event.__table__.columns if not column.primary_key]
    values = [{name: getattr(event, name) for name in columns} for event in events]
    session.connection().execute(sa.insert(Event), values)
    uuids = {event.device_uuid for event in events if event.kind != Kind.APPEARED}
    keys = (Event.device_uuid, Event.kind, Event.hold)
    counts = sa.select(*keys).where(Event.device_uuid.in_(uuids))
    counts = counts.group_by(*keys).having(sa.func.count() > KEPT)
    for uuid, kind, hold in session.execute(counts).all() if uuids else ():
        alike = sa.select(Event.id).filter_by(device_uuid=uuid, kind=kind, hold=hold)
        oldest = session.scalars(alike.order_by(Event.id.desc()).offset(KEPT)).all()
        session.execute(sa.delete(Event).where(Event.id.in_(oldest)))
