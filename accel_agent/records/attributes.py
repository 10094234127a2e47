"""Keep attribute rows in step with a scan."""

from collections.abc import Container, Mapping, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.db.models import Attribute, DeviceRow
from accel_agent.db.queries import drivers_attributes
from accel_agent.records import uuids


def store_drivers(session: Session, rows: Sequence[DeviceRow]) -> None:
    """Store the attributes that drivers report, and leave those that operators set alone.

    An attribute keeps its UUID for as long as its key exists.
    """
    if not rows:
        return
    wanted = {
        (row.id, key): value
        for row in rows
        for key, value in drivers_attributes(
            row.spec.attributes, row.spec.resource_class, row.spec.traits
        ).items()
    }
    stored = sa.select(Attribute).where(
        Attribute.device_id.in_([row.id for row in rows]), ~Attribute.by_operator
    )
    for attribute in session.scalars(stored):
        value = wanted.pop((attribute.device_id, attribute.key), None)
        if value is None:
            session.delete(attribute)
        else:
            attribute.value = value
    if wanted:
        session.execute(
            sa.insert(Attribute).values(by_operator=False),
            [
                {"uuid": uuids.random(), "device_id": device_id, "key": key, "value": value}
                for (device_id, key), value in wanted.items()
            ],
        )


def move_operators(
    session: Session, moves: Mapping[DeviceRow, DeviceRow], held: Container[DeviceRow]
) -> None:
    """Move operators' attributes along with a card that has moved to another slot.

    If an instance still holds the old slot's record, that record keeps a copy, since an attribute
    such as `rc` decides the class of the instance's allocation.
    """
    if not moves:
        return
    rows = {row.id: row for pair in moves.items() for row in pair}
    query = sa.select(Attribute).where(Attribute.device_id.in_(rows), Attribute.by_operator)
    stored = {(rows[a.device_id], a.key): a for a in session.scalars(query)}
    arriving = {(moves[row], key): a.value for (row, key), a in stored.items() if row in moves}
    for (row, key), attribute in stored.items():
        if (row, key) in arriving:
            attribute.value = arriving.pop((row, key))
        elif row in moves and row not in held:
            session.delete(attribute)
    session.add_all(
        Attribute(uuid=uuids.random(), device_id=row.id, by_operator=True, key=key, value=value)
        for (row, key), value in arriving.items()
    )
