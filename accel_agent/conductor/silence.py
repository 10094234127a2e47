"""Withhold the devices that no agent or driver has looked at lately, since their binds fail."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import DeviceRow, Host, now, silence_limit
from accel_agent.placement.client import Placement
from accel_agent.records.holds import Hold
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

HOSTS_A_SWEEP = 10
#: A longer wait between two signs of the broker means a frozen conductor, or a clock that was set.
_LONGEST_GAP = timedelta(seconds=12)


class Silence:
    """Silence counts only for as long as this conductor could have heard a report."""

    def __init__(self, database: Database, placement: Placement) -> None:
        self._database = database
        self._placement = placement
        self._since = now()
        #: The last sign of the broker. None where calls are direct.
        self._until: datetime | None = None

    def note_broker(self, answered: bool) -> None:
        moment = now()
        if not answered or abs(moment - (self._until or moment)) > _LONGEST_GAP:
            self._since = moment
        self._until = moment

    def note_outage(self) -> None:
        """The database or Placement has failed, so agents may have been unable to report."""
        self._since = now()

    def withhold_silent(self) -> None:
        heard = ~Host.silent | Host.last_sighting.is_not(None)
        query = sa.select(Host).where(heard, Host.root_uuid.is_not(None))
        query = query.options(sa.orm.defer(Host.confirmed))
        hosts = self._database.transact(lambda session: session.scalars(query).all())
        overdue = [host for host in hosts if self._is_overdue(host)]
        if overdue:
            # Agents cannot report without Placement. If it is down, this raises.
            self._placement.find(uuid=overdue[0].root_uuid or "")
            for host in overdue[:HOSTS_A_SWEEP]:
                self._database.transact(partial(self._withhold, host.id))

    def _is_overdue(self, host: Host) -> bool:
        """For its next report or, on a host that is silent already, for its next sighting."""
        last = host.last_sighting if host.silent else host.last_report or host.created_at
        return last is not None and self._is_long_ago(host, last)

    def _is_long_ago(self, host: Host, moment: datetime) -> bool:
        limit = silence_limit(host.pass_interval)
        # A time too far ahead was set by a clock that has been corrected since.
        since = self._since if moment > now() + limit else max(moment, self._since)
        return (self._until or now()) - since > limit

    def _withhold(self, host_id: int, session: Session) -> None:
        for host in filter(self._is_overdue, queries.lock_hosts(session, Host.id == host_id)):
            host.silent = True
            if host.last_sighting and self._is_long_ago(host, host.last_sighting):
                host.last_sighting = None
            reason = f"its agent has not reported since {host.last_report or host.created_at} UTC"
            if host.last_sighting:
                reason += f", although it runs: {host.last_error}"
            LOG.warning("Withholding the devices of %s: %s", printable(host.name), reason)
            for row in queries.devices_of(session, host):
                row.set_hold(Hold.SILENT, reason)
                if not host.last_sighting and any(b.handle_type == "PCI" for b in row.bindings):
                    row.set_hold(
                        Hold.UNVERIFIED,
                        "its guest cannot start meanwhile, unless you check that the card is in "
                        "place and run `openstack accel device clear`",
                    )
                row.close_soon()


def note_scan(host: Host, rows: Iterable[DeviceRow]) -> None:
    """The records are up to date with a new scan, in which some drivers may have failed."""
    was_silent, host.silent, host.last_sighting = host.silent, False, None
    for row in rows:
        if was_silent:
            row.set_hold(Hold.SILENT, None)
            row.set_hold(Hold.UNVERIFIED, None)
        hold_unseen(host, row)


def hold_unseen(host: Host, row: DeviceRow, *, at_once: bool = False) -> None:
    """Derive the hold `unseen`. `at_once` is for a card on which a bind has just failed."""
    if row.unseen_since is None:
        if Hold.UNSEEN in row.holds:
            row.set_hold(Hold.UNSEEN, None)
    elif at_once or now() - row.unseen_since > silence_limit(host.pass_interval):
        row.set_hold(
            Hold.UNSEEN,
            f"the {row.driver} driver has failed since {row.unseen_since} UTC: "
            "`openstack accel host show` says why",
        )
