"""Delete what is no longer of use, a batch at a time so that no transaction is long."""

from datetime import datetime, time, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db import queries
from accel_agent.db.charges import Charge, Retention
from accel_agent.db.events import Event
from accel_agent.db.models import Attachment, Request, now

_BATCH = 2000


def expire(retention: timedelta, session: Session) -> None:
    """Delete requests that were left unbound, and history from before the retention period."""
    expired = sa.select(Request.id).where(queries.is_expired())
    if ids := session.scalars(expired.limit(_BATCH)).all():
        queries.delete_unbound(session, Request.id.in_(ids), queries.is_expired())
    cutoff = now() - retention
    # Attachments with `card_left` never expire. Such a row is the only evidence that a card was
    # dirty when it left its slot, and is needed if that card turns up again.
    _delete(session, Attachment, (Attachment.ended_at < cutoff) & ~Attachment.card_left)
    _delete(session, Event, Event.created_at < cutoff)
    _expire_charges(session, datetime.combine(cutoff, time.min))


def _expire_charges(session: Session, cutoff: datetime) -> None:
    """Move `Retention.kept_since` forward in one sweep, and delete the older charges in later ones.

    The API thus knows that a period is incomplete before any of that period's charges are gone.
    """
    kept = session.scalar(sa.select(Retention))
    if kept is None:
        session.add(Retention(id=1, kept_since=cutoff))
    elif kept.kept_since < cutoff:
        kept.kept_since = cutoff
    elif kept.kept_since > now():
        # `kept_since` is in the future, so a conductor with a fast clock set it, and may have
        # deleted every ended charge. Only the charges after this moment are sure to be complete.
        kept.kept_since = now()
    else:
        _delete(session, Charge, Charge.ended_at < kept.kept_since)


def _delete(
    session: Session, table: type[Attachment | Event | Charge], old: sa.ColumnElement[bool]
) -> None:
    if ids := session.scalars(sa.select(table.id).where(old).limit(_BATCH)).all():
        session.execute(sa.delete(table).where(table.id.in_(ids)))
