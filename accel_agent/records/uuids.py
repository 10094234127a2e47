"""Choose UUIDs for providers.

A UUID is derived from the host and the key, so a deleted provider is created again with the UUID
that nova-compute has cached.
"""

import uuid
from collections.abc import Collection, Iterable

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common import names
from accel_agent.db.models import DeviceRow


def random() -> str:
    return str(uuid.uuid4())


def in_use(session: Session, candidates: Collection[str]) -> set[str]:
    if not candidates:
        return set()
    query = sa.select(DeviceRow.uuid, DeviceRow.group_uuid).where(
        DeviceRow.uuid.in_(candidates) | DeviceRow.group_uuid.in_(candidates)
    )
    return {value for row in session.execute(query) for value in row if value}


def for_providers(session: Session, host: str, keys: Iterable[str]) -> dict[str, str]:
    """A provider UUID for each key: the derived one, or a random one if that is in use.

    The derived UUID is in use if another host had this name before, and was renamed.
    """
    derived = {key: names.derived_uuid(host, key) for key in keys}
    taken = in_use(session, derived.values())
    return {key: random() if value in taken else value for key, value in derived.items()}
