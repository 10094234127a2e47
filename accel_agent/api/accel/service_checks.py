"""Ask the services behind the API whether they work, and wait only a few seconds for them."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

from oslo_context import context

from accel_agent.common import names
from accel_agent.common.errors import AccelError, NoAnswer, Refusing
from accel_agent.placement.client import Placement, PlacementError
from accel_agent.records.fleet_problems import HostProblems
from accel_agent.records.problems import Cause
from accel_drivers.scanning.deadline import Attempt, Overdue

T = TypeVar("T")

#: How long a service may take before it counts as slow. oslo.messaging needs 3 s to find that a
#: broker is down.
SECONDS = 6.0
#: While this many checks of a service are still hanging, a new one fails without being sent.
_MOST_STUCK = 3
#: The traits that our scheduler filter puts on the root provider of a host that is half set up.
_MARKS = {names.LACKS_NETWORKS: Cause.NUMA_NETWORKS, names.LACKS_BY_NODE: Cause.NUMA_POOL}


class ServiceState(StrEnum):
    OK = "ok"
    DOWN = "down"
    SLOW = "slow"
    #: It answers, and does not accept our credentials or settings.
    REFUSING = "refusing"
    #: The outage of another service hides this one.
    UNKNOWN = "unknown"
    #: `accel standalone` has no broker.
    UNUSED = "unused"


class Finding(NamedTuple):
    state: ServiceState
    reason: str = ""


class Check(Generic[T]):
    """A question to one service. It runs in the background, so that several checks overlap."""

    def __init__(self, service: object, ask: Callable[[], T], seconds: float | None = None) -> None:
        request = context.get_current()

        def run() -> T:
            if request:
                request.update_store()
            return ask()

        self._attempt = Attempt((Check, service), run, seconds or SECONDS, _MOST_STUCK)
        #: Set by `finish`, if the service has answered.
        self.answer: T | None = None
        self._finding: Finding | None = None

    def finish(self) -> Finding:
        """Wait for the service. A later call gives the same finding at once."""
        self._finding = self._finding or self._wait()
        return self._finding

    def _wait(self) -> Finding:
        try:
            self.answer = self._attempt.result()
        except (Overdue, NoAnswer):
            return Finding(ServiceState.SLOW, "it did not answer within a few seconds")
        except AccelError as error:
            state = ServiceState.REFUSING if isinstance(error, Refusing) else ServiceState.DOWN
            return Finding(state, str(error))
        return Finding(ServiceState.OK)


#: A check whose answer has, for each cause, the UUIDs of the root providers marked with it.
Marks = Check[dict[Cause, set[str]]]


def ask_placement(placement: Placement, seconds: float | None = None) -> Marks:
    """Check Placement by asking which root providers our scheduler filter has marked."""

    def ask() -> dict[Cause, set[str]]:
        found = {}
        for trait, cause in _MARKS.items():
            try:
                found[cause] = {provider.uuid for provider in placement.find(required=trait)}
            except PlacementError as error:
                # Placement answers 400 until the filter first creates the trait.
                if error.http_status != 400:
                    raise
        return found

    return Check(placement, ask, seconds)


def add_marks(hosts: Iterable[HostProblems], marks: dict[Cause, set[str]] | None) -> None:
    for host in hosts:
        for cause, roots in (marks or {}).items():
            if host.root_uuid in roots:
                host.own[cause] = ""
