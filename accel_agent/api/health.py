"""The health check. It tests only the database, since reads work while other services are down."""

import math
import secrets
import threading
import time
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.api.http.call import Call, Json
from accel_agent.common.errors import AccelError, Unavailable
from accel_agent.db.database import Database
from accel_agent.db.models import Host

LOG = log.getLogger(__name__)

#: The least seconds between trial writes. Anyone can call the check, so it must stay cheap.
WRITE_INTERVAL = 5
_TIMEOUT = 5
#: Larger than one storage page of any database engine, and small enough for MariaDB's TEXT.
_TRIAL_BYTES = 20_000


class _Trials:
    """Callers share the outcome of the last trial write."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ended = -math.inf
        self._problem: str | None = None

    def require_room(self, database: Database) -> None:
        with self._lock:
            if time.monotonic() - self._ended >= WRITE_INTERVAL:
                try:
                    database.transact(_write, _TIMEOUT)
                    self._problem = None
                except AccelError as error:
                    self._problem = str(error)
                self._ended = time.monotonic()
            if self._problem:
                raise Unavailable(self._problem)


_trials: WeakKeyDictionary[Database, _Trials] = WeakKeyDictionary()


def check(call: Call) -> Json:
    # This UPDATE matches no row, but still fails if the database is read-only.
    nothing = sa.update(Host).where(sa.false()).values(ticket=0)
    try:
        call.database.transact(lambda session: session.execute(nothing), _TIMEOUT)
        _trials.setdefault(call.database, _Trials()).require_room(call.database)
    except Unavailable as error:
        LOG.warning("The health check failed: %s", error)
        raise Unavailable("the database cannot be used") from None
    return {"status": "ok"}


def _write(session: Session) -> None:
    """Insert and delete a made-up host in one transaction, so that nobody else ever sees it."""
    trial = Host.id == -1
    session.execute(sa.insert(Host).values(id=-1, name=" health check"))
    # A database on a full disk still has room for a small row, so the row is made large. That
    # update is rolled back, to keep it out of the replication log.
    with session.begin_nested() as savepoint:
        session.execute(
            sa.update(Host).where(trial).values(last_error=secrets.token_hex(_TRIAL_BYTES // 2))
        )
        savepoint.rollback()
    session.execute(sa.delete(Host).where(trial))
