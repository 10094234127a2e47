"""Secrets that the API and the conductors share through the database."""

import secrets

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db.database import Database
from accel_agent.db.models import Secret

_SIGNING_KEY = "signing_key"


def signing_key(database: Database) -> str:
    """The key that signs the API's calls. The first process that asks for it creates it.

    If two processes race, the loser's transaction is retried and then finds the winner's key.
    """

    def get_or_create(session: Session) -> str:
        key = session.scalar(sa.select(Secret.value).where(Secret.name == _SIGNING_KEY))
        if key is None:
            key = secrets.token_hex(32)
            session.add(Secret(name=_SIGNING_KEY, value=key))
        return key

    return database.transact(get_or_create)
