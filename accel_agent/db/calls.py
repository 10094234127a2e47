"""What the database keeps of the API's calls: their nonces, and deletions that must wait."""

from collections.abc import Collection
from datetime import UTC, datetime
from functools import partial

import sqlalchemy as sa
from oslo_db.exception import DBDuplicateEntry
from sqlalchemy.orm import Session

from accel_agent.db import secrets
from accel_agent.db.database import Database
from accel_agent.db.models import Nonce, Request, now
from accel_agent.rpc.signing import Signatures

_BATCH = 1000


class _Spent(Exception):
    """The nonce is already stored. This replaces DBDuplicateEntry, which `transact` would retry."""


def signatures(database: Database) -> Signatures:
    return Signatures(partial(secrets.signing_key, database), partial(spend_nonce, database))


def spend_nonce(database: Database, nonce: str, keep_until: float) -> bool:
    """Store the nonce, in one statement. Returns False if any process has stored it before."""
    expires_at = datetime.fromtimestamp(int(keep_until), UTC).replace(tzinfo=None)

    def insert(session: Session) -> None:
        try:
            session.execute(sa.insert(Nonce).values(value=nonce, expires_at=expires_at))
        except DBDuplicateEntry:
            raise _Spent from None

    try:
        database.transact(insert)
    except _Spent:
        return False
    return True


def expire_nonces(session: Session) -> None:
    session.execute(sa.delete(Nonce).where(Nonce.expires_at < now()))


def delete_later(request_uuids: Collection[str], session: Session) -> None:
    """Mark the requests for a sweep to delete, because no conductor answers now.

    Nova asks for the deletion only once, and deletes the server whatever the answer is.
    """
    session.execute(
        sa.update(Request).where(Request.uuid.in_(request_uuids)).values(delete_due=True)
    )


def due_deletions(session: Session) -> tuple[str, ...]:
    query = sa.select(Request.uuid).where(Request.delete_due == sa.true())
    return tuple(session.scalars(query.order_by(Request.id).limit(_BATCH)))
