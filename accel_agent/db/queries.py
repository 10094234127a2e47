"""The queries that more than one service needs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session, joinedload

from accel_agent.common.errors import NotFound
from accel_agent.db.database import GALERA
from accel_agent.db.models import Attribute, DeviceRow, Host, Request, now
from accel_drivers.names import printable

CLASS_KEY = "rc"
TRAIT_PREFIX = "trait"
#: How long a request may stay unbound before it is deleted. Nova binds within seconds.
UNBOUND_LIFETIME = timedelta(hours=1)

# Every report runs these two statements, so they are built only once.
_OF_HOST = DeviceRow.host_id == sa.bindparam("host_id")
_DEVICES = (
    sa.select(DeviceRow)
    .where(_OF_HOST)
    .order_by(DeviceRow.id)
    .options(joinedload(DeviceRow.attachments))
)
_OPERATORS_ATTRIBUTES = (
    sa.select(Attribute.device_id, Attribute.key, Attribute.value)
    .join(DeviceRow)
    .where(_OF_HOST, Attribute.by_operator)
)


@dataclass(frozen=True)
class Offer:
    """The class and traits that a device is scheduled by: its driver's, and operators' changes."""

    resource_class: str
    traits: tuple[str, ...]
    #: The class of the attribute `rc`, which comes into force once the device is free.
    wanted_class: str | None = None


def offer_of(
    resource_class: str, traits: Iterable[str], operator_attributes: Mapping[str, str]
) -> Offer:
    added = (value for key, value in operator_attributes.items() if key.startswith(TRAIT_PREFIX))
    return Offer(
        resource_class, tuple(sorted({*traits, *added})), operator_attributes.get(CLASS_KEY)
    )


def drivers_attributes(
    attributes: Mapping[str, str], resource_class: str, traits: Iterable[str]
) -> dict[str, str]:
    """The attributes to store for a spec: its own, `rc` for its class, and `traitN` per trait."""
    return {
        **{printable(key, 255): printable(value) for key, value in attributes.items()},
        CLASS_KEY: resource_class,
        **{f"{TRAIT_PREFIX}{number}": trait for number, trait in enumerate(traits)},
    }


def offers(session: Session, host: Host, devices: Iterable[DeviceRow]) -> dict[str, Offer]:
    """The Offer of each of the host's devices, by device UUID. This takes one statement."""
    attributes: dict[int, dict[str, str]] = defaultdict(dict)
    for device_id, key, value in session.execute(_OPERATORS_ATTRIBUTES, {"host_id": host.id}):
        attributes[device_id][key] = value
    return {d.uuid: offer_of(d.resource_class, d.spec.traits, attributes[d.id]) for d in devices}


def lock_hosts(session: Session, condition: sa.ColumnElement[bool]) -> list[Host]:
    """Lock the hosts, in the order of their IDs to avoid deadlocks.

    Every change to a host's devices or bindings must take this lock first.
    """
    query = sa.select(Host).where(condition).order_by(Host.id).with_for_update()
    hosts = list(session.scalars(query.execution_options(populate_existing=True)))
    # SQLAlchemy's session holds rows only weakly. Without this reference, a host could be dropped
    # and then read a second time when the holds are derived at the commit.
    session.info.setdefault("locked hosts", []).extend(hosts)
    if hosts and session.connection().info.get(GALERA):
        # Galera does not share row locks between nodes, but it does abort the later of two
        # transactions that wrote one row. So write the row: add 1 to `ticket`, then subtract it.
        locked = sa.update(Host).where(Host.id.in_([host.id for host in hosts]))
        for step in (1, -1):
            change = locked.values(ticket=Host.ticket + step, updated_at=Host.updated_at)
            session.execute(change.execution_options(synchronize_session=False))
    return hosts


def lock_host(session: Session, name: str) -> Host:
    if hosts := lock_hosts(session, Host.name == name):
        return hosts[0]
    raise NotFound(f"no host is named {printable(name, 255)}")


def host_of_node(session: Session, node: str) -> Host:
    """The host whose root provider has this name, which is how nova-compute knows its node."""
    hosts = session.scalars(sa.select(Host).where(Host.root_name == node)).all()
    if not hosts:
        raise NotFound(f"no agent has reported for the compute node {printable(node, 255)}")
    # The record of a host's former name may still have the root's name too.
    return max(hosts, key=lambda host: host.last_report or host.created_at)


def devices_of(session: Session, host: Host) -> list[DeviceRow]:
    """The host's devices, with their attachments that have not ended, in one statement."""
    return list(session.scalars(_DEVICES, {"host_id": host.id}).unique())


def lock_device(session: Session, uuid: str) -> tuple[Host, DeviceRow]:
    """Lock the device's host. Returns the host, and the device with its open attachments."""
    host_id = session.scalar(sa.select(DeviceRow.host_id).where(DeviceRow.uuid == uuid))
    for host in lock_hosts(session, Host.id == host_id):
        query = (
            sa.select(DeviceRow)
            .where(DeviceRow.uuid == uuid)
            .options(joinedload(DeviceRow.attachments))
        )
        if device := session.scalars(query).unique().one_or_none():
            return host, device
    raise NotFound(f"no device has the UUID {printable(uuid, 64)}")


def lock_devices(session: Session, uuids: Sequence[str]) -> list[DeviceRow]:
    """Like `lock_device` for many devices. Returns the devices in the order given."""
    named = DeviceRow.uuid.in_(uuids)
    owners = set(session.scalars(sa.select(DeviceRow.host_id).where(named)))
    lock_hosts(session, Host.id.in_(owners))
    query = sa.select(DeviceRow).where(named).options(joinedload(DeviceRow.attachments))
    rows = {row.uuid: row for row in session.scalars(query).unique()}
    if unknown := set(uuids) - rows.keys():
        raise NotFound(f"no device has the UUID {printable(min(unknown), 64)}")
    return [rows[uuid] for uuid in uuids]


def is_unbound() -> sa.ColumnElement[bool]:
    return ~Request.attachment.has()


def is_expired() -> sa.ColumnElement[bool]:
    """The SQL condition for requests that have been unbound for longer than UNBOUND_LIFETIME."""
    since = sa.func.coalesce(Request.unbound_at, Request.created_at)
    return is_unbound() & (since < now() - UNBOUND_LIFETIME)


def delete_unbound(session: Session, *conditions: sa.ColumnElement[bool]) -> None:
    """Delete the unbound requests that meet the conditions.

    A request that is bound at the same moment survives, because of its attachment's foreign key.
    """
    statement = sa.delete(Request).where(is_unbound(), *conditions)
    session.execute(statement.execution_options(synchronize_session=False))
