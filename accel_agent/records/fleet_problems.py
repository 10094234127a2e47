"""Read the problems of many hosts at once, in the same few statements whatever is broken."""

import functools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session, load_only

from accel_agent.db.events import Event, EventKind
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, DeviceRow, Host, now
from accel_agent.records import problems
from accel_agent.records.holds import Hold
from accel_agent.records.problems import Cause

#: Failed binds are a problem only if more than this many instances had one within this period.
_BIND_PERIOD, _TOLERATED_BINDS = timedelta(minutes=15), 3
#: The columns that `problems.of_host` reads. Loading every column takes several times as long.
_COLUMNS = (
    *(Host.name, Host.root_uuid, Host.pass_interval, Host.last_seen, Host.awaited_since),
    *(Host.failing, Host.silent, Host.last_error, Host.refused_at, Host.verdicts),
    *(Host.disabled_reason, Host.duplicate_reason, Host.libvirt_version, Host.driver_due_at),
)


@dataclass
class HostProblems:
    name: str
    root_uuid: str | None
    #: The host's own problems, each with its reason, which may be empty.
    own: dict[Cause, str]
    #: How many of its devices have each problem.
    devices: Counter[Cause] = field(default_factory=Counter)


class Example(NamedTuple):
    """A device that has a problem."""

    host: str
    #: The device's name, with its host.
    device: str
    reason: str


def read(session: Session, heard: datetime | None, *conditions: Condition) -> list[HostProblems]:
    """Every host that meets the conditions, by name. For `heard`, see `problems.agent_state`."""
    bound = sa.select(DeviceRow.host_id).join(Attachment).join(Host).distinct()
    bound = bound.where(Attachment.request_id > 0, *conditions)
    disabled_with_guests = set(session.scalars(bound.where(Host.disabled_reason.is_not(None))))
    query = sa.select(Host).options(load_only(*_COLUMNS, raiseload=True)).where(*conditions)
    found = {
        host.id: HostProblems(
            host.name,
            host.root_uuid,
            dict(problems.of_host(host, heard, host.id in disabled_with_guests)),
        )
        for host in session.scalars(query)
    }

    # This is `compute_driver.needs_driver` in SQL. A host that has appeared since the statement
    # above is left out, here and below.
    needs_driver = Attachment.from_allocation | Attachment.unmanaged
    for host_id in session.scalars(bound.where(needs_driver, ~Host.has_our_driver)):
        if host_id in found:
            found[host_id].own[Cause.STRANDED] = ""

    keys, parse = (DeviceRow.host_id, DeviceRow.problems), functools.cache(problems.parse)
    counts = sa.select(*keys, sa.func.count()).join(Host).where(problems.device_has(), *conditions)
    for host_id, stored, count in session.connection().execute(counts.group_by(*keys)).all():
        for cause in parse(stored) if host_id in found else ():
            found[host_id].devices[cause] += count
    return sorted(found.values(), key=lambda host: host.name)


def examples(
    session: Session, most: int, *conditions: Condition, by_host: bool = False
) -> dict[Cause, list[Example]]:
    """The first devices with each problem: at least `most`, in the cloud or on each host."""
    # Cards with the same problem and another health have other reasons, such as one that is off
    # the bus beside many without an IOMMU. So each health gets its own examples.
    alike = [DeviceRow.problems, DeviceRow.health, *[DeviceRow.host_id] * by_host]
    place = sa.func.row_number().over(partition_by=alike, order_by=(Host.name, DeviceRow.name))
    ranked = sa.select(DeviceRow.id, place.label("place")).join(Host)
    first = ranked.where(problems.device_has(), *conditions).subquery()
    query = sa.select(Host.name, DeviceRow.name, DeviceRow.problems, DeviceRow.holds)
    query = query.join_from(DeviceRow, Host).join(first, first.c.id == DeviceRow.id)
    query = query.where(first.c.place <= most).order_by(Host.name, DeviceRow.name)
    found = defaultdict(list)
    for host, name, stored, holds in session.execute(query):
        for cause in problems.parse(stored):
            reason = holds.get(Hold.DRIVER if cause == Cause.FABRIC_MANAGER else cause, "")
            found[cause].append(Example(host, f"{name}@{host}", reason))
    return found


def failed_binds(session: Session, most: int) -> tuple[int, list[Event]]:
    """How many instances' binds have failed lately, and the latest. Only a few count as none."""
    recent = (Event.kind == EventKind.BIND_FAILED) & (Event.created_at > now() - _BIND_PERIOD)
    count = session.scalar(sa.select(sa.func.count(Event.instance_uuid.distinct())).where(recent))
    if not count or count <= _TOLERATED_BINDS:
        return 0, []
    latest = sa.select(Event).where(recent).order_by(Event.id.desc()).limit(most)
    return count, list(session.scalars(latest))
