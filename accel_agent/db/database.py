"""Connections and transactions."""

import itertools
import random
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa
from oslo_config import cfg
from oslo_db import exception as db_errors
from oslo_db import options as db_options
from oslo_db.sqlalchemy import engines
from sqlalchemy.orm import Session

from accel_agent.common.deadlines import Bounded
from accel_agent.common.errors import Conflict, Unavailable
from accel_drivers import ConfigError
from accel_drivers.names import printable

T = TypeVar("T")

TIMEOUT = 30
#: The key in a connection's `info` that says whether its server is a Galera node.
GALERA = "galera"
_ATTEMPTS = 5
#: Galera reports a deadlock wherever another database would wait for a lock. Deadlocks are
#: therefore routine there, and get many more attempts than other conflicts.
_DEADLOCK_ATTEMPTS = 60
#: Connection parameters that apply unless the URL sets them. Without these timeouts, a call on a
#: lost connection would wait for ever.
_URL_DEFAULTS = {
    "sqlite": {"timeout": str(TIMEOUT)},
    "mysql": {"charset": "utf8mb4", "connect_timeout": "10", "read_timeout": "600"},
    "postgresql": {"connect_timeout": "10", "keepalives_idle": "30"},
}


class Database:
    """Runs transactions. It first connects when it is used, and not when it is created."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        conf.register_opts(db_options.database_opts, "database")
        self.engine = _create_engine(conf.database)
        self._bounded = Bounded("the database", most_stuck=64)

    def transact(self, work: Callable[[Session], T], timeout: float = TIMEOUT) -> T:
        """Run `work` in one transaction, and again if it lost a race with another.

        The rows that `work` returns can still be read afterwards, as far as they were loaded.
        """
        deadline = time.monotonic() + timeout

        def in_time(session: Session) -> T:
            result = work(session)
            session.flush()
            # The caller has timed out and moved on. Roll back, since a late commit could overwrite
            # what the caller has done since.
            if time.monotonic() > deadline:
                raise Unavailable("the database does not answer")
            return result

        return self._bounded.call(timeout, lambda: self._retry(in_time))

    def _retry(self, work: Callable[[Session], T]) -> T:
        for attempt in itertools.count(1):
            try:
                with Session(self.engine, expire_on_commit=False) as session, session.begin():
                    return work(session)
            except (
                db_errors.DBDeadlock,
                db_errors.DBDuplicateEntry,
                db_errors.DBReferenceError,
                sa.orm.exc.StaleDataError,
            ) as error:
                deadlock = isinstance(error, db_errors.DBDeadlock)
                if attempt >= (_DEADLOCK_ATTEMPTS if deadlock else _ATTEMPTS):
                    raise Conflict(
                        "another change got in the way: try again", "concurrent_update"
                    ) from error
                time.sleep(random.uniform(0, 0.02 * 2 ** min(attempt, _ATTEMPTS - 1)))
            except (db_errors.DBError, sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
                raise self.unusable(error) from error
        raise AssertionError

    def unusable(self, error: Exception) -> Unavailable:
        """An error with the database driver's message, without the statement and its parameters."""
        inner = getattr(error, "inner_exception", None) or error
        cause = str(getattr(inner, "orig", inner)).strip().partition("\n")[0]
        return Unavailable(
            f"the database cannot be used: {printable(cause, 200)}. Check that it is running, "
            "and [database] connection"
        )


def _create_engine(settings: Any) -> sa.Engine:
    if not settings.connection:
        raise ConfigError("[database] connection is not set: give the database's URL")
    try:
        url = sa.make_url(settings.connection)
        # oslo.db knows MariaDB's errors and modes only under the dialect mysql.
        url = url.set(drivername=re.sub("^mariadb", "mysql", url.drivername))
        backend = url.get_backend_name()
        url = url.set(query=_URL_DEFAULTS.get(backend, {}) | dict(url.query))
        engine: sa.Engine = engines.create_engine(
            url.render_as_string(hide_password=False),
            sqlite_fk=True,
            sqlite_synchronous=settings.sqlite_synchronous,
            mysql_sql_mode=settings.mysql_sql_mode,
            mysql_wsrep_sync_wait=settings.mysql_wsrep_sync_wait,
            connection_recycle_time=settings.connection_recycle_time,
            connection_debug=settings.connection_debug,
            connection_parameters=settings.connection_parameters,
            max_pool_size=settings.max_pool_size,
            max_overflow=settings.max_overflow,
            pool_timeout=settings.pool_timeout,
            max_retries=0,
        )
    except ImportError as error:
        raise ConfigError(
            f"[database] connection needs the module {error.name}: use mysql+pymysql:// with the "
            "extra `mysql`, or postgresql+psycopg:// with the extra `postgresql`"
        ) from None
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigError(
            "[database] connection is not a database URL such as "
            "mysql+pymysql://user:password@host/accel"
        ) from None
    if backend == "sqlite":
        sa.event.listen(engine, "before_cursor_execute", _lock_at_begin, retval=True)
    elif backend == "mysql":
        sa.event.listen(engine, "connect", _read_committed)
        sa.event.listen(engine, "connect", partial(_set_up_galera, settings.mysql_wsrep_sync_wait))
    return engine


def _lock_at_begin(
    connection: Any, cursor: Any, statement: str, parameters: Any, *_: Any
) -> tuple[str, Any]:
    """Make each SQLite transaction take the write lock when it begins.

    SQLite has no row locks. If a transaction reads and then writes while another one writes, SQLite
    fails it instead of making it wait.
    """
    return "BEGIN IMMEDIATE" if statement == "BEGIN" else statement, parameters


def _read_committed(connection: Any, _: Any) -> None:
    """Use READ COMMITTED, as PostgreSQL does, so that rows read after taking a lock are current."""
    with connection.cursor() as cursor:
        cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")


def _set_up_galera(sync_wait: int | None, connection: Any, record: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SHOW GLOBAL VARIABLES LIKE 'wsrep_on'")
        record.info[GALERA] = any(value == "ON" for _, value in cursor.fetchall())
        if record.info[GALERA] and sync_wait is None:
            # Before a transaction reads or writes, its node applies what the others have committed.
            cursor.execute("SET SESSION wsrep_sync_wait = @@wsrep_sync_wait | 7")
