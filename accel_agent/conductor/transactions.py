"""Wrap the conductor's transactions, so that each one also updates holds, history and bills."""

from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.conductor.telemetry.notifications import Notifier
from accel_agent.db import queries
from accel_agent.db.database import TIMEOUT, Database
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.records import billing, history, holds
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

T = TypeVar("T")

_CHANGES = "accel changes"
#: The columns of a host that its devices' holds depend on. When one of them changes, the holds of
#: all its devices are derived again.
_HOST_FACTS = ("disabled_reason", "duplicate_reason", "silent", "last_sighting", "libvirt_version")


class _Changes:
    """What one transaction has changed. The dicts are sets that keep their order."""

    def __init__(self) -> None:
        #: The hosts and devices whose holds must be derived again.
        self.hosts: dict[Host, None] = {}
        self.devices: dict[DeviceRow, None] = {}
        #: The attachments that were bound or released, for the log.
        self.uses: list[Attachment] = []
        #: The attachments whose charges may have to begin or end.
        self.billed: dict[Attachment, None] = {}

    def note_facts(self, session: Session) -> None:
        for changed in (*session.new, *session.dirty):
            state = sa.inspect(changed)
            if isinstance(changed, DeviceRow):
                self.devices[changed] = None
            elif isinstance(changed, Attachment) and changed.device_id:
                key = session.identity_key(DeviceRow, changed.device_id)
                if row := session.identity_map.get(key):
                    self.devices[row] = None
            elif isinstance(changed, Host) and state.persistent:
                facts = (state.attrs[name].history for name in _HOST_FACTS)
                if any(any(each.added) or any(each.deleted) for each in facts):
                    self.hosts[changed] = None

    def before_flush(self, session: Session, *_: object) -> None:
        self.note_facts(session)
        new = session.new
        for changed in sorted((*new, *session.dirty), key=lambda each: getattr(each, "id", 0) or 0):
            if isinstance(changed, DeviceRow):
                events = history.changes_of(session, changed, changed in new)
                history.pending_events(session).extend(events)
            elif isinstance(changed, Attachment) and billing.is_affected(changed):
                self.billed[changed] = None
                times = (sa.inspect(changed).attrs[name] for name in ("bound_at", "unbound_at"))
                if any(any(time.history.added) for time in times):
                    self.uses.append(changed)


def derive_holds(session: Session) -> list[DeviceRow]:
    """Derive the holds of all changed devices. Returns the devices that gained a hold."""
    changes: _Changes = session.info[_CHANGES]
    changes.note_facts(session)
    rows = [row for host in list(changes.hosts) for row in queries.devices_of(session, host)]
    withheld = []
    for row in dict.fromkeys([*rows, *changes.devices]):
        # Skip a device that was purged, and one that was loaded without its attachments: the code
        # that changes a device's facts always loads them.
        if row in session and "attachments" not in sa.inspect(row).unloaded:
            before = set(row.holds)
            holds.derive(session.get_one(Host, row.host_id), row)
            withheld += [row] * bool(row.holds.keys() - before)
    changes.hosts.clear()
    changes.devices.clear()
    return withheld


class RecordedDatabase(Database):
    """A Database that adds holds, history, charges and notifications to each transaction."""

    def __init__(self, database: Database, notifier: Notifier) -> None:
        self.engine, self._database, self._notifier = database.engine, database, notifier

    def transact(self, work: Callable[[Session], T], timeout: float = TIMEOUT) -> T:
        def recorded(session: Session) -> tuple[T, list[Attachment], bool]:
            changes = session.info[_CHANGES] = _Changes()
            sa.event.listen(session, "before_flush", changes.before_flush)
            result = work(session)
            # No agent has been told of a hold that begins here, at the commit, so mark its device
            # for publishing. A device that is being bound needs no mark, because the bind makes its
            # agent run a pass anyway.
            for row in derive_holds(session):
                if not any(each.pending for each in row.attachments):
                    row.publish_soon()
            session.flush()
            events = history.pending_events(session)
            history.store(session, events)
            just_bound = {use for use in changes.uses if not use.unbound_at}
            notify = self._notifier.enabled
            ended, begun = billing.follow(session, changes.billed, just_bound, notify)
            self._notifier.store_changes(session, ended, begun, events)
            return result, changes.uses, bool(events or changes.billed)

        result, uses, changed = self._database.transact(recorded, timeout)
        for use in uses:
            verb = "Released %s from %s" if use.unbound_at else "Bound %s to %s"
            LOG.info(verb, printable(use.device_name), use.instance_uuid)
        if changed:
            self._notifier.wake()
        return result
