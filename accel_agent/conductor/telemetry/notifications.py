"""Versioned notifications, each put into the outbox by the transaction that made the change."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from oslo_config import cfg
from oslo_versionedobjects import base, fields
from sqlalchemy.orm import Session

from accel_agent.conductor.telemetry import outbox_sender
from accel_agent.db.charges import Charge
from accel_agent.db.database import Database
from accel_agent.db.events import Event, EventKind
from accel_agent.db.outbox import Message

#: With more messages than this in the outbox, the broker is taken to be down.
BACKLOG = 1000


class _Payload(base.VersionedObject):
    """The base of all payloads. To add a field, raise VERSION's minor number. Never remove one."""

    OBJ_PROJECT_NAMESPACE = "accel_agent"
    OBJ_SERIAL_NAMESPACE = "accel_object"
    VERSION = "1.0"


def _texts(names: str) -> dict[str, Any]:
    return {name: fields.StringField(nullable=True) for name in names.split()}


def _times(names: str) -> dict[str, Any]:
    return {name: fields.DateTimeField(nullable=True) for name in names.split()}


@base.VersionedObjectRegistry.register
class AttachmentPayload(_Payload):
    """Describes one charge: `bound_at` and `unbound_at` are the start and end of billed time."""

    #: 1.1 adds product, vgpu_type and mdev_type.
    VERSION = "1.1"
    fields = {  # noqa: RUF012
        **_texts("uuid instance_uuid project_id device_uuid device_name serial"),
        **_texts("resource_class model product vgpu_type mdev_type"),
        **_times("bound_at unbound_at audit_period_beginning audit_period_ending"),
    }


@base.VersionedObjectRegistry.register
class HoldPayload(_Payload):
    fields = _texts("device_uuid device_name serial hold detail user_name")


class Notifier:
    """Queues notifications, but only if [oslo_messaging_notifications] names a driver."""

    def __init__(self, conf: cfg.ConfigOpts, database: Database) -> None:
        self._sender = outbox_sender.start(conf, database)

    @property
    def enabled(self) -> bool:
        return self._sender is not None

    def wake(self) -> None:
        """Wake the thread that sends the outbox, whichever conductor stored the messages."""
        if self._sender:
            self._sender.wake()

    def store_changes(
        self,
        session: Session,
        ended: Iterable[Charge],
        begun: Iterable[Charge],
        events: Iterable[Event],
    ) -> None:
        if self.enabled:
            messages = [each for charge in ended for each in _release(charge)]
            messages += map(_bind, begun)
            _store(session, [*messages, *(_hold(event) for event in events if event.hold)])

    def store_exists(
        self, session: Session, since: Mapping[Charge, datetime], until: datetime
    ) -> None:
        """`since` has the end of the last period that was announced for each charge."""
        if self.enabled:
            _store(session, [m for charge in since for m in _exists(charge, since[charge], until)])


def has_backlog(session: Session) -> bool:
    return session.scalar(sa.select(Message.id).offset(BACKLOG).limit(1)) is not None


def _store(session: Session, messages: list[dict[str, Any]]) -> None:
    if messages:
        session.connection().execute(sa.insert(Message), messages)


def _bind(charge: Charge) -> dict[str, Any]:
    return _of_charge("bind", charge, charge.began_at)


def _late_bind(charge: Charge) -> Iterator[dict[str, Any]]:
    """Yield the `attachment.bind` of a charge that began while notifications were off."""
    if not charge.announced:
        charge.announced = True
        yield _bind(charge)


def _exists(charge: Charge, since: datetime, until: datetime) -> Iterator[dict[str, Any]]:
    yield from _late_bind(charge)
    beginning = max(since, charge.began_at)
    if beginning < until:
        period = {"audit_period_beginning": beginning, "audit_period_ending": until}
        yield _of_charge("exists", charge, until, **period)


def _release(charge: Charge) -> Iterator[dict[str, Any]]:
    yield from _late_bind(charge)
    yield _of_charge("release", charge, charge.ended_at, unbound_at=charge.ended_at)


def _of_charge(action: str, charge: Charge, time: datetime | None, **times: Any) -> dict[str, Any]:
    own = dict.fromkeys(("unbound_at", "audit_period_beginning", "audit_period_ending")) | times
    own |= {"uuid": charge.attachment_uuid, "bound_at": charge.began_at}
    return _message(f"attachment.{action}", time, AttachmentPayload, charge, own)


def _hold(event: Event) -> dict[str, Any]:
    phase = "start" if event.kind in (EventKind.WITHHELD, EventKind.DISABLED) else "end"
    return _message(f"device.hold.{phase}", event.created_at, HoldPayload, event, {})


def _message(
    event_type: str, time: datetime | None, kind: type[_Payload], row: object, own: dict[str, Any]
) -> dict[str, Any]:
    """The payload's fields that are not in `own` are copied from the row."""
    payload = kind(**{name: getattr(row, name) for name in kind.fields if name not in own}, **own)
    payload.obj_reset_changes()
    return {
        "uuid": str(uuid4()),
        "created_at": time,
        "event_type": event_type,
        "payload": payload.obj_to_primitive(),
    }
