"""Count the fleet's devices and units for the metrics, without asking Placement."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, joinedload, selectinload

from accel_agent.common.names import TURN
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.records import capacity, holds
from accel_agent.records.holds import Hold, State

Counts = Counter[tuple[str, ...]]

_CLASS = DeviceRow.resource_class
_PRESENT = DeviceRow.state != State.MISSING
#: The holds that need no person, or that need one only for some devices.
_ROUTINE = frozenset(hold for hold in Hold if hold.entry.alerts is not True)
_DEPENDS_ON_USE = [hold for hold in Hold if callable(hold.entry.alerts)]
#: Selects the devices to load in full, to learn whether a hold in `_DEPENDS_ON_USE` needs a person.
#: `dirty` never needs one before a release, so it is found by the released attachments.
_MAY_NEED_OPERATOR = sa.or_(
    DeviceRow.id.in_(
        sa.select(Attachment.device_id).where(
            Attachment.device_id > 0, Attachment.request_id.is_(None)
        )
    ),
    *(
        sa.type_coerce(DeviceRow.holds, sa.Text).contains(f'"{hold}":')
        for hold in _DEPENDS_ON_USE
        if hold != Hold.DIRTY
    ),
)


@dataclass
class FleetCounts:
    """Counts for the gauges. Each key is a tuple of label values, such as (host, hold)."""

    #: Devices by host, resource class and state.
    devices: Counts
    #: Bound units by host and resource class.
    bound: Counts
    #: The present devices whose PCIe link is narrow, by host.
    narrow_links: Counts
    #: Devices by host and hold: all of them, and those whose hold needs a person.
    holds: Counts = field(default_factory=Counter)
    needing_operator: Counts = field(default_factory=Counter)
    #: Units by resource class and model: all of them, the bound ones, and the free ones.
    total: Counts = field(default_factory=Counter)
    used: Counts = field(default_factory=Counter)
    free: Counts = field(default_factory=Counter)


def read(session: Session) -> FleetCounts:
    bound = _of_devices(Host.name, sa.func.coalesce(Attachment.resource_class, _CLASS))
    counts = FleetCounts(
        _count(session, _of_devices(Host.name, _CLASS, DeviceRow.state)),
        _count(session, bound.join_from(DeviceRow, Attachment).where(Attachment.request_id > 0)),
        _count(session, _of_devices(Host.name).where(DeviceRow.narrow_link, _PRESENT)),
    )
    _count_holds(session, counts)
    for kind, providers in Counter(provider.kind for provider in capacity.read(session)).items():
        for name, now in kind.classes.items():
            if name != TURN:
                counts.total[name, kind.model] += providers * now.total
                counts.used[name, kind.model] += providers * now.bound
                counts.free[name, kind.model] += providers * now.free
    return counts


def _of_devices(*columns: Any) -> Any:
    return sa.select(*columns).join_from(DeviceRow, Host)


def _count(session: Session, query: Any) -> Counts:
    rows = session.execute(query.add_columns(sa.func.count()).group_by(*query.selected_columns))
    return Counter({row[:-1]: row[-1] for row in rows})


def _count_holds(session: Session, counts: FleetCounts) -> None:
    """Count the holds, and those that need a person.

    For a hold such as `dirty`, whether it needs a person depends on the device's attachments. Only
    devices with such a hold are loaded in full.
    """
    held = DeviceRow.state != State.AVAILABLE
    for host, own in session.execute(sa.select(Host.name, DeviceRow.holds).join(Host).where(held)):
        counts.holds.update((host, hold) for hold in own)
    for (host, hold), count in counts.holds.items():
        if hold not in _ROUTINE:
            counts.needing_operator[host, hold] = count

    query = _of_devices(DeviceRow).where(held, _MAY_NEED_OPERATOR)
    query = query.options(joinedload(DeviceRow.host), selectinload(DeviceRow.attachments))
    for row in session.scalars(query):
        for hold in _DEPENDS_ON_USE:
            if hold in row.holds and holds.needs_operator(row.host, row, hold):
                counts.needing_operator[row.host.name, hold] += 1
