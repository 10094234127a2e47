"""Whether any conductor takes calls, which the API can learn only from the database.

Heartbeats go by the database's clock, because the controllers' clocks may be minutes apart.
"""

from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db.models import Heartbeat, Host, now

#: Seconds between a conductor's heartbeats.
INTERVAL = 5
#: Seconds after its last heartbeat for which a conductor counts as running.
LIFETIME = 20

_EPOCH_SECONDS = {
    "sqlite": "CAST(strftime('%s', 'now') AS INTEGER)",
    "mysql": "UNIX_TIMESTAMP()",
    "postgresql": "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS BIGINT)",
}


def age(session: Session) -> int | None:
    """Seconds since the latest heartbeat, or None if no conductor answers."""
    ages = sa.select(sa.func.min(_age(session))).where(_age(session) <= LIFETIME)
    return session.scalar(ages)


def last_heard(session: Session) -> datetime | None:
    """When a conductor last showed that it takes agents' reports. None if no conductor answers."""
    seconds = age(session)
    return None if seconds is None else now() - timedelta(seconds=seconds)


def beat(conductor: str, session: Session) -> None:
    if age(session) is None:
        # No conductor was running, so no agent could report. Each host that was not already silent
        # gets its full time to report, counted from now.
        session.execute(sa.update(Host).where(~Host.silent).values(awaited_since=now()))
    own = sa.update(Heartbeat).filter_by(conductor=conductor).values(beat_at=_clock(session))
    if not session.connection().execute(own).rowcount:
        session.execute(sa.delete(Heartbeat).where(_age(session) > LIFETIME))
        session.execute(sa.insert(Heartbeat).values(conductor=conductor, beat_at=_clock(session)))


def end(conductor: str, session: Session) -> None:
    session.execute(sa.delete(Heartbeat).filter_by(conductor=conductor))


def _clock(session: Session) -> sa.ColumnElement[int]:
    return sa.literal_column(_EPOCH_SECONDS[session.get_bind().dialect.name], sa.BigInteger)


def _age(session: Session) -> sa.ColumnElement[int]:
    """A heartbeat's age. If the clock was set back, a heartbeat far in the future counts as old."""
    return sa.func.abs(_clock(session) - Heartbeat.beat_at)
