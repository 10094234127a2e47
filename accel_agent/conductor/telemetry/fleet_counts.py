"""Count the fleet's devices and units for the metrics, without asking Placement."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common.names import TURN
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.records import capacity, fleet_problems
from accel_agent.records.holds import State
from accel_agent.records.problems import Cause

Counts = Counter[tuple[str, ...]]

_CLASS = DeviceRow.resource_class


@dataclass
class FleetCounts:
    """Counts for the gauges. Each key is a tuple of label values, such as (host, hold)."""

    #: Devices by host, resource class and state.
    devices: Counts
    #: Bound units by host and resource class, and by project and resource class.
    bound: Counts = field(default_factory=Counter)
    by_project: Counts = field(default_factory=Counter)
    #: 1 for each card and instance that has it.
    holders: Counts = field(default_factory=Counter)
    #: Devices by host and hold, by host and problem, and those with a narrow PCIe link by host.
    holds: Counts = field(default_factory=Counter)
    needing_operator: Counts = field(default_factory=Counter)
    narrow_links: Counts = field(default_factory=Counter)
    #: 1 for each host and problem of its own.
    host_problems: Counts = field(default_factory=Counter)
    #: How many instances' binds have failed lately, if that is a problem.
    failing_binds: int = 0
    #: Units by resource class and model: all of them, the bound ones, the free ones, and the most
    #: that one provider could give to one instance.
    total: Counts = field(default_factory=Counter)
    used: Counts = field(default_factory=Counter)
    free: Counts = field(default_factory=Counter)
    largest: Counts = field(default_factory=Counter)


def read(heard: datetime | None, session: Session) -> FleetCounts:
    """`heard` is the conductors' last heartbeat, as for `problems.agent_state`."""
    counts = FleetCounts(_count(session, _of_devices(Host.name, _CLASS, DeviceRow.state)))
    _count_bindings(session, counts)
    _count_problems(session, heard, counts)
    _count_units(session, counts)
    return counts


def _count_units(session: Session, counts: FleetCounts) -> None:
    providers, boards = capacity.read(session), capacity.on_boards(session)
    for kind, alike in Counter(provider.kind for provider in providers).items():
        for name in kind.classes.keys() - {TURN}:
            key, now = (name, kind.model), kind.classes[name]
            counts.total[key] += alike * now.total
            counts.used[key] += alike * now.bound
            counts.free[key] += alike * now.free
            counts.largest[key] = max(counts.largest[key], kind.largest(name, {}))
    # The GPUs of a board that is not pooled are one set while all of them are free.
    free_on_board = Counter(
        (host, boards[uuid][1], name, kind.model)
        for uuid, host, _, kind in providers
        if uuid in boards
        for name, now in kind.classes.items()
        if now.free
    )
    for (_, size, name, model), free in free_on_board.items():
        if free == size:
            counts.largest[name, model] = max(counts.largest[name, model], free)


def _of_devices(*columns: Any) -> Any:
    return sa.select(*columns).join_from(DeviceRow, Host)


def _count(session: Session, query: Any) -> Counts:
    rows = session.execute(query.add_columns(sa.func.count()).group_by(*query.selected_columns))
    return Counter({row[:-1]: row[-1] for row in rows})


def _count_problems(session: Session, heard: datetime | None, counts: FleetCounts) -> None:
    held = DeviceRow.state != State.AVAILABLE
    for host, own in session.execute(_of_devices(Host.name, DeviceRow.holds).where(held)):
        counts.holds.update((host, hold) for hold in own)
    for each in fleet_problems.read(session, heard):
        counts.host_problems.update((each.name, cause) for cause in each.own)
        for cause, count in each.devices.items():
            counts.needing_operator[each.name, cause] = count
        if narrow := each.devices[Cause.NARROW_LINK]:
            counts.narrow_links[each.name,] = narrow
    counts.failing_binds, _ = fleet_problems.failed_binds(session, 0)


def _count_bindings(session: Session, counts: FleetCounts) -> None:
    """Count the bound units by host and by project, and note who has which card."""
    resource_class = sa.func.coalesce(Attachment.resource_class, _CLASS)
    holder = Attachment.instance_uuid, Attachment.project_id
    query = _of_devices(Host.name, DeviceRow.name, DeviceRow.key, *holder, resource_class)
    query = query.join_from(DeviceRow, Attachment).where(Attachment.request_id > 0)
    for host, device, key, instance, project, name in session.execute(query):
        counts.bound[host, name] += 1
        counts.by_project[project or "", name] += 1
        if instance:
            counts.holders[host, device, _bus_id(key), instance, project or "", name] = 1


def _bus_id(key: str) -> str:
    """A card's PCI address as NVML and DCGM write it: 00000000:3B:00.0. Empty on another bus."""
    bus, _, address = key.partition(":")
    return address.upper().zfill(len("00000000:3B:00.0")) if bus == "pci" else ""
