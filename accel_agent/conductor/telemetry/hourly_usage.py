"""Send the hourly `attachment.exists` notifications, and correct attachments' projects."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.conductor.telemetry import notifications
from accel_agent.conductor.telemetry.notifications import Notifier
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, DeviceRow, Host, now
from accel_agent.placement.client import Placement
from accel_agent.records import billing

AUDIT_PERIOD = timedelta(hours=1)
#: The most attachments that one sweep announces. At six sweeps a minute, one conductor keeps up
#: with 180,000 units an hour.
_BATCH = 500
_PROJECTS_ASKED = 20
_BOUND = (Attachment.request_id > 0, Attachment.pending.is_(None))


def announce_exists(database: Database, placement: Placement, notifier: Notifier) -> None:
    """Queue `attachment.exists` for each bound attachment that was last announced an hour ago.

    An attachment from a migration or an import may name the wrong project. Its project is first set
    to that of its instance's allocation.
    """
    unchecked = sa.select(Attachment.instance_uuid).where(*_BOUND, Attachment.audited_at.is_(None))
    instances = database.transact(
        lambda session: session.scalars(unchecked.distinct().limit(_PROJECTS_ASKED)).all()
    )
    if owners := {instance: placement.owner(instance) for instance in instances if instance}:
        database.transact(partial(_correct_projects, owners))
    if notifier.enabled:
        database.transact(partial(_store_exists, notifier))


def _correct_projects(owners: Mapping[str, str | None], session: Session) -> None:
    """Give the instances' attachments Placement's project. Hours already billed do not change."""
    theirs = (*_BOUND, Attachment.audited_at.is_(None), Attachment.instance_uuid.in_(owners))
    hosts = session.scalars(sa.select(DeviceRow.host_id).join(Attachment).where(*theirs))
    queries.lock_hosts(session, Host.id.in_(set(hosts)))
    for each in session.scalars(sa.select(Attachment).where(*theirs)):
        each.project_id = owners[each.instance_uuid or ""] or each.project_id
        each.audited_at = now()


def _store_exists(notifier: Notifier, session: Session) -> None:
    # While the broker is down, nothing is queued, so that the outbox does not fill up. The next
    # notification of each attachment then covers more than an hour.
    if notifications.has_backlog(session):
        return
    due = _lock_due(session)
    charges, moment = billing.running(session, due), now()
    since = {charges[a.uuid]: a.audited_at or moment for a in due if a.uuid in charges}
    notifier.store_exists(session, since, moment)
    for each in due:
        each.audited_at = moment


def _lock_due(session: Session) -> Sequence[Attachment]:
    # An attachment is also due if its `audited_at` is over an hour in the future, since that time
    # came from a clock that has been corrected since.
    due = ~Attachment.audited_at.between(
        now() - AUDIT_PERIOD + timedelta(seconds=1), now() + AUDIT_PERIOD
    )
    ids = session.scalars(sa.select(Attachment.id).where(*_BOUND, due).limit(_BATCH)).all()
    # The attachments are selected again under a lock, so that only one of several conductors
    # announces each of them.
    query = sa.select(Attachment).where(*_BOUND, due, Attachment.id.in_(ids))
    return session.scalars(query.order_by(Attachment.id).with_for_update()).all() if ids else []
