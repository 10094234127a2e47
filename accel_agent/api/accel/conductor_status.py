"""Warn callers while no conductor answers. The API can still read, but the records grow stale."""

from datetime import datetime

from accel_agent.api.http.call import Call, Json
from accel_agent.db import heartbeats
from accel_agent.db.models import now

NONE_ANSWERS = (
    "no conductor answers, so no agent is heard and nothing can be bound: an operator must check "
    "that accel-conductor runs and reaches the broker"
)


def last_heard(call: Call) -> datetime | None:
    """When a conductor last showed that it takes agents' reports. None if no conductor answers."""
    return call.transact(heartbeats.last_heard) if call.remote_conductor else now()


def void_if_down(call: Call, fits: list[Json]) -> list[Json]:
    """Without a conductor nothing can be bound, so report that each profile fits 0 times."""
    if last_heard(call):
        return fits
    return [
        fit
        | {"fits": 0, "problems": [NONE_ANSWERS, *fit["problems"]]}
        | ({"hosts": {}} if "hosts" in fit else {})
        for fit in fits
    ]
