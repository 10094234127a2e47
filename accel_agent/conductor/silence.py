"""Withhold the devices whose agent is silent or whose driver fails, since binds would fail too."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import DeviceRow, Host, now, silence_limit
from accel_agent.placement.client import Placement
from accel_agent.records import problems
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

#: A sweep withholds this many silent hosts, and then goes on until it has spent SECONDS_A_SWEEP.
HOSTS_A_SWEEP = 10
SECONDS_A_SWEEP = 10
#: In seconds. If two calls of `note_broker` are further apart than this, the conductor was frozen
#: or its clock was set, so it may have missed reports.
_LONGEST_GAP = 12


class Silence:
    """Finds the hosts whose agents have stopped reporting, and marks them as silent.

    An agent's silence counts only while this conductor could have heard a report. An outage of the
    broker therefore does not withhold the whole cloud.
    """

    def __init__(
        self, database: Database, placement: Placement, clock: Callable[[], float]
    ) -> None:
        self._database = database
        self._placement = placement
        self._clock = clock
        self._listening_since = clock()
        #: When the broker was last probed. None in `accel standalone`, which has no broker.
        self._broker_seen: float | None = None

    def note_broker(self, answered: bool) -> None:
        moment = self._clock()
        if not answered or abs(moment - (self._broker_seen or moment)) > _LONGEST_GAP:
            self._listening_since = moment
        self._broker_seen = moment

    def note_outage(self) -> None:
        """The database or Placement has failed, so agents may have been unable to report."""
        self._listening_since = self._clock()

    def mark_silent(self) -> Iterator[int]:
        """Mark the overdue hosts one by one, and yield the ID of each for the caller to publish.

        A conductor thus makes one call to Placement at a time, even if the whole fleet is silent.
        Several conductors share the work, since each skips the hosts that another has marked.
        """
        heard = ~Host.silent | Host.last_sighting.is_not(None)
        query = sa.select(Host).where(heard, Host.root_uuid.is_not(None))
        query = query.options(sa.orm.defer(Host.confirmed), sa.orm.defer(Host.probes))
        hosts = self._database.transact(lambda session: session.scalars(query).all())
        overdue = [host for host in hosts if self._is_overdue(host)]
        if overdue:
            # Agents cannot report while Placement is down, which is no reason to withhold their
            # devices. In that case this call raises, and no host is marked as silent.
            self._placement.check()
        started = self._clock()
        for count, host in enumerate(overdue):
            if count >= HOSTS_A_SWEEP and abs(self._clock() - started) >= SECONDS_A_SWEEP:
                return
            if self._database.transact(partial(self._mark, host.id)):
                yield host.id

    def _is_overdue(self, host: Host) -> bool:
        """Whether the host's next report is overdue or, for a silent host, its next sighting."""
        if host.silent:
            return host.last_sighting is not None and self._is_long_ago(host, host.last_sighting)
        times = host.last_report or host.created_at, host.awaited_since
        return all(self._is_long_ago(host, time) for time in times if time)

    def _is_long_ago(self, host: Host, moment: datetime) -> bool:
        limit, present = silence_limit(host.pass_interval).total_seconds(), self._clock()
        until, age = self._broker_seen or present, (now() - moment).total_seconds()
        # A time far in the future came from a wrong clock, so it counts as long ago.
        is_old = age - (present - until) > limit or age < -limit
        return is_old and until - self._listening_since > limit

    def _mark(self, host_id: int, session: Session) -> bool:
        for host in filter(self._is_overdue, queries.lock_hosts(session, Host.id == host_id)):
            host.silent = True
            if host.last_sighting and self._is_long_ago(host, host.last_sighting):
                host.last_sighting = None
            cause = "cannot report, although it runs" if host.last_sighting else "is silent"
            LOG.warning(
                "Withholding the devices of %s, whose agent %s", printable(host.name), cause
            )
            return True
        return False


def note_scan(host: Host, rows: Iterable[DeviceRow]) -> None:
    """Note that the host's records match a fresh scan, which ends the host's silence.

    A device whose driver has been failing for longer than the silence limit gets the hold `unseen`.
    """
    host.silent, host.last_sighting = False, None
    limit = silence_limit(host.pass_interval)
    for row in rows:
        problems.note_time(host, row)
        if row.presence_vouched:
            row.presence_vouched = False
        if row.unseen_since and now() - row.unseen_since > limit:
            row.unseen_too_long = True
