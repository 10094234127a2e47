"""What happened to a card."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.api.http import device_lookup, parameters
from accel_agent.api.http.call import PAGE_SIZE, Call, Json, timestamp
from accel_agent.common import inputs
from accel_agent.common.errors import NotFound
from accel_agent.db.events import Event, EventKind
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.records.holds import Hold, State
from accel_drivers.selection import pci_address

FILTERS = ("limit", "end")
_SERIAL = "serial:"
_NEVER = datetime(9999, 1, 1)
#: Times are whole seconds. Entries of the same second are sorted by this rank, and others last.
_FIRST = {EventKind.APPEARED: 0, "bound": 1, "released": 1}


def of_device(call: Call, device: str) -> Json:
    """The latest entries, oldest first."""
    limit = min(inputs.number(call.query.get("limit", PAGE_SIZE), "limit"), PAGE_SIZE)
    end = parameters.time(call.query["end"], "end") if "end" in call.query else _NEVER

    def read(session: Session) -> list[Json]:
        row, uuid, card = _identify(session, device)

        def latest(time: Any) -> Sequence[Any]:
            table = time.class_
            marks = [getattr(table, name) == value for name, value in card.items()]
            own = sa.or_(table.device_uuid == uuid, *([sa.and_(*marks)] if marks else []))
            query = sa.select(table).where(own, time < end).order_by(time.desc(), table.id.desc())
            return session.scalars(query.limit(limit + 1)).all()[::-1]

        # Look up the latest binds and the latest releases apart: on a card with several vGPUs,
        # the attachment that was bound first may be the last to be released.
        uses = {*latest(Attachment.bound_at), *latest(Attachment.unbound_at)}
        events = latest(Event.created_at)
        found = entries(sorted(uses, key=lambda use: use.id), events)
        # A device that came from an earlier release or from Cyborg has no `appeared` event.
        if row and not any(e.kind == EventKind.APPEARED and e.device_uuid == uuid for e in events):
            name = f"{row.name}@{session.get_one(Host, row.host_id).name}"
            found.append(_entry(row.created_at, EventKind.APPEARED, name))
        return [entry for entry in in_order(found) if entry["time"] < f"{timestamp(end)}"]

    found = call.transact(read)
    call.keystone.add_names(found[-limit:])
    if len(found) > limit:
        # The limit may split one second's entries, so the suggested `end` includes that second.
        cut = datetime.fromisoformat(found[-limit - 1]["time"]) + timedelta(seconds=1)
        call.warnings.append(f"There is more before {cut.isoformat()}")
    return {"history": found[-limit:], "warnings": call.warnings}


def entries(uses: Iterable[Attachment], events: Iterable[Event]) -> list[Json]:
    return in_order([*_uses(uses), *map(_event, events)])


def _identify(session: Session, name: str) -> tuple[DeviceRow | None, str | None, dict[str, str]]:
    """Find the device whose history is wanted.

    Returns its row (None once it is purged), its UUID, and the column values, such as the serial,
    that find the same card's entries in other slots and hosts.
    """
    if name.lower().startswith(_SERIAL):
        serial = name[len(_SERIAL) :].strip()
        seen = (sa.select(t.id).where(t.serial == serial).limit(1) for t in (Event, Attachment))
        if not any(map(session.scalar, seen)):
            raise NotFound(f"no card has had the serial {inputs.shown(serial)}")
        return None, None, {"serial": serial}
    try:
        uuid = device_lookup.identify(session, name)
    except NotFound:
        if not (last := _purge_of(session, name)):
            raise
        row, uuid, identity, mark = None, last.device_uuid, last.identity, last.serial
    else:
        row = session.scalars(sa.select(DeviceRow).filter_by(uuid=uuid)).one()
        identity, mark = row.spec.identity, None if _is_shared(session, row) else row.spec.serial
    return row, uuid, {"identity": identity or "", "serial": mark} if mark else {}


def _is_shared(session: Session, row: DeviceRow) -> bool:
    """Whether another card that is present has the same serial, as some vendors' cards all do.

    When two cards of a host show one serial, the scan reports no serial for either. So another card
    that once had this serial, and has none now, counts too.
    """
    if not (serial := row.spec.serial):
        return False
    seen = sa.union(
        *(sa.select(t.device_uuid).filter_by(serial=serial) for t in (Event, Attachment))
    )
    others = sa.select(DeviceRow).where(
        DeviceRow.uuid.in_(set(session.scalars(seen)) - {row.uuid}),
        DeviceRow.state != State.MISSING,
    )
    return Hold.MISSING not in row.holds and any(
        other.spec.serial in (serial, None) for other in session.scalars(others)
    )


def _purge_of(session: Session, name: str) -> Event | None:
    named = (Event.device_name == name) | (Event.device_uuid == name.lower())
    address, _, host = name.rpartition("@")
    with contextlib.suppress(ValueError):
        named |= Event.device_name.endswith(f"_{pci_address(address)}@{host}", autoescape=True)
    query = sa.select(Event).where(named, Event.kind == EventKind.PURGED).order_by(Event.id.desc())
    return session.scalar(query.limit(1))


def _uses(attachments: Iterable[Attachment]) -> Iterator[Json]:
    for each in attachments:
        if each.bound_at:
            entry = partial(
                _entry,
                device=each.device_name,
                instance=each.instance_uuid,
                project=each.project_id,
                serial=each.serial,
            )
            yield entry(each.bound_at, "bound", detail=each.resource_class or "")
            if each.unbound_at:
                yield entry(
                    each.unbound_at, "released", detail="" if each.ended_at else "not yet clean"
                )


def _event(event: Event) -> Json:
    # The end of a hold stores the hold's reason, which alone would read as if it still applied.
    is_end = event.kind in (EventKind.RESTORED, EventKind.ENABLED)
    detail = f"the reason was: {event.detail}" if is_end else event.detail
    entry = _entry(event.created_at, event.kind, event.device_name, detail)
    return entry | {
        "instance_uuid": event.instance_uuid,
        "user": event.user_name,
        "serial": event.serial,
    }


def _entry(
    time: datetime,
    event: str,
    device: str,
    detail: str = "",
    instance: str | None = None,
    project: str | None = None,
    serial: str | None = None,
) -> Json:
    return bare_entry(time, event, detail) | {
        "device": device,
        "serial": serial,
        "instance_uuid": instance,
        "project_id": project,
        "user": None,
    }


def bare_entry(time: datetime, event: str, detail: str) -> Json:
    """The fields of an entry that tenants see too."""
    return {"time": timestamp(time), "event": event, "detail": detail}


def in_order(found: Iterable[Json]) -> list[Json]:
    return sorted(found, key=lambda entry: (entry["time"], _FIRST.get(entry["event"], 2)))
