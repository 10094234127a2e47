"""Let the hosts of a fleet that starts at once pass a few at a time, so that Placement keeps up.

An agent asks before its first pass, and whenever its routine report is answered with MustWait. If
it must wait, the conductor that it asked calls its `sync` later. The host's pass lasts as long as
that call, so an agent that dies holds its place only until the call times out.

Each conductor has its own line, in memory. A waiting agent asks again in each interval, so nothing
is lost with a conductor. The conductors need not agree on a pace, since each slows down when
Placement does. Binds and operators call their agents directly, and so never wait in the line.
"""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa
from oslo_context import context
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.common.service import attempt
from accel_agent.conductor.reports import host_identity
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, DeviceRow, Host, now
from accel_agent.placement.client import Placement
from accel_agent.rpc.interfaces import Agents
from accel_agent.rpc.messages import Admission, Sender
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

#: While no host waits, this many hosts in FREE_TIME seconds may pass at once, as in a small cloud.
FREE_HOSTS, FREE_TIME = 8, 10
#: The bounds on how many hosts a conductor lets pass together, and the number that it begins with.
FEWEST, FIRST, MOST = 2, 8, 64
#: Seconds between the calls that time Placement while hosts wait.
TIMING_INTERVAL = 1.0
#: Placement counts as busy if its cheapest call takes more seconds than this. A bind makes about
#: four calls, so it stays near one second.
BUSY_LATENCY = 0.25

_WAITING = "it waits while the conductor lets many hosts update Placement, a few at a time"


class Pacer:
    def __init__(
        self, database: Database, placement: Placement, agents: Agents, clock: Callable[[], float]
    ) -> None:
        self._database = database
        self._placement = placement
        self._agents = agents
        self._clock = clock
        self._changed = threading.Condition()
        #: The hosts that wait, in the order of their first request, with their protocol and ticket.
        self._line: dict[str, tuple[str, int]] = {}
        self._is_calling = False
        self._passing = 0
        self._limit = FIRST
        #: When the latest hosts were admitted without waiting.
        self._free_starts: deque[float] = deque(maxlen=FREE_HOSTS)

    def admit(self, sender: Sender) -> Admission:
        """Let the host pass now, or put it in the line. This never waits for an agent."""
        if self._take_free_start():
            return Admission(granted=True)
        noted = self._database.transact(partial(_note_waiting, sender))
        if noted is None:
            return Admission(granted=True)
        ticket, has_guests = noted
        with self._changed:
            self._line[sender.host] = sender.protocol, ticket
            self._changed.notify()
            if not self._is_calling:
                self._is_calling = True
                self._limit = self._limit if self._passing else FIRST
                threading.Thread(target=self._call_hosts, daemon=True, name="pacer").start()
        return Admission(granted=False, has_guests=has_guests)

    def _take_free_start(self) -> bool:
        with self._changed:
            moment = self._clock()
            recent = sum(abs(moment - start) < FREE_TIME for start in self._free_starts)
            if self._line or self._passing or recent >= FREE_HOSTS:
                return False
            self._free_starts.append(moment)
            return True

    def _call_hosts(self) -> None:
        """Keep as many hosts passing as the limit allows, until the line is empty."""
        timed_at = self._clock()
        while True:
            with self._changed:
                while self._line and self._passing < self._limit:
                    name = next(iter(self._line))
                    call = partial(self._call, name, *self._line.pop(name))
                    threading.Thread(target=call, daemon=True, name="paced").start()
                    self._passing += 1
                if not self._line:
                    self._is_calling = False
                    return
                self._changed.wait(TIMING_INTERVAL)
            if abs(self._clock() - timed_at) >= TIMING_INTERVAL:
                self._follow_placement()
                timed_at = self._clock()

    def _follow_placement(self) -> None:
        """Let two more hosts pass together if Placement answers quickly, or else half as many."""
        started = self._clock()
        is_busy = attempt(self._placement.check) or self._clock() - started > BUSY_LATENCY
        self._limit = max(FEWEST, self._limit // 2) if is_busy else min(MOST, self._limit + 2)

    def _call(self, name: str, protocol: str, ticket: int) -> None:
        def call() -> None:
            # A host that has reported since it asked needs no call. It has passed for a bind, or
            # for another conductor in whose line it also stood.
            query = sa.select(Host.ticket).where(Host.name == name)
            if (self._database.transact(lambda session: session.scalar(query)) or 0) == ticket:
                self._agents(name, protocol).sync(False)

        context.RequestContext()
        if error := attempt(call):
            LOG.info("%s waited to pass, and will try again: %s", *map(printable, (name, error)))
        with self._changed:
            self._passing -= 1
            self._changed.notify()


def _note_waiting(sender: Sender, session: Session) -> tuple[int, bool] | None:
    """Record that the host waits and is not silent. Returns its ticket, and whether it has guests.

    Returns None for another machine with the host's name. That machine must not wait, because it
    would listen for the host's calls meanwhile. Its pass is refused before it writes anything.
    """
    for host in queries.lock_hosts(session, Host.name == sender.host):
        if host_identity.is_other_machine(host, sender.machine_id):
            return None
        host_identity.heard(host, sender)
        host.awaited_since = now()
        bound = sa.select(Attachment.id).join(DeviceRow).where(DeviceRow.host_id == host.id)
        bound = bound.where(Attachment.request_id.is_not(None)).limit(1)
        has_guests = session.scalar(bound) is not None
        if host.silent and has_guests:
            # The agent will send a sighting, after which the hold `silent` quotes this error.
            host.last_error, host.last_error_at = _WAITING, now()
        return host.ticket, has_guests
    return 0, False
