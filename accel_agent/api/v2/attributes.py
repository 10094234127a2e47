"""Devices' attributes. A driver's change with each scan, and an operator's stay until deleted."""

from typing import ClassVar
from uuid import uuid4

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.api.http import bodies, device_lookup
from accel_agent.api.http.call import Call, Json, harmless
from accel_agent.common import inputs
from accel_agent.common.errors import AccelError, Conflict, NotFound
from accel_agent.db import paging, queries
from accel_agent.db.models import Attribute, DeviceRow, Host
from accel_agent.db.queries import CLASS_KEY
from accel_agent.records import operator_attributes
from accel_drivers.model import MAX_ATTRIBUTES

LOG = log.getLogger(__name__)

FILTERS = ("deployable_id", "key")


class NewAttribute(bodies.Body):
    """`deployable_id` is the deployable's `device_id`, its UUID or its name."""

    # openstacksdk sends {"attribute": {...}}, and Cyborg's reference shows the bare object.
    wrapper: ClassVar[str | None] = "attribute"

    deployable_id: int | str
    key: bodies.Name
    value: bodies.Prose


def index(call: Call) -> Json:
    page = call.page()
    query = sa.select(Attribute).where(_effective())
    if "key" in call.query:
        query = query.where(Attribute.key == call.query["key"])
    if "deployable_id" in call.query:
        device_id = inputs.number(call.query["deployable_id"], "deployable_id")
        query = query.where(Attribute.device_id == device_id)
    rows, next_marker = call.transact(lambda session: paging.fetch(session, query, Attribute, page))
    return call.paged("attributes", [_view(call, row[0]) for row in rows], next_marker)


def show(call: Call, attribute: str) -> Json:
    return _view(call, call.transact(lambda session: _find(session, attribute)))


def create(call: Call, body: NewAttribute) -> Json:
    key, value = body.key, operator_attributes.checked_value(body.key, body.value)

    def add(session: Session) -> tuple[Host, Attribute]:
        host, device = queries.lock_device(session, _device_uuid(session, body.deployable_id))
        same = sa.select(Attribute.uuid).filter_by(device_id=device.id, by_operator=True, key=key)
        if existing := session.scalar(same):
            raise Conflict(
                f"the deployable has the attribute {key} already: delete {existing} first",
                "duplicate",
            )
        own = sa.select(sa.func.count(Attribute.id)).filter_by(
            device_id=device.id, by_operator=True
        )
        if (session.scalar(own) or 0) >= MAX_ATTRIBUTES:
            raise Conflict(f"operators can give a deployable at most {MAX_ATTRIBUTES} attributes")
        operator_attributes.require_changeable(device, key, value)
        attribute = Attribute(
            uuid=str(uuid4()), device_id=device.id, by_operator=True, key=key, value=value
        )
        session.add(attribute)
        return host, attribute

    host, attribute = call.transact(add)
    _apply(call, host, key)
    return _view(call, attribute)


def delete(call: Call, attribute: str) -> None:
    def remove(session: Session) -> tuple[Host, str]:
        found = _find(session, attribute)
        if not found.by_operator:
            raise Conflict(
                f"the attribute {harmless(found.key)} is the driver's, and would come back with "
                "the next report; only attributes that operators created can be deleted"
            )
        host, device = queries.lock_device(session, _device_uuid(session, found.device_id))
        operator_attributes.require_changeable(device, found.key, found.value)
        session.execute(sa.delete(Attribute).where(Attribute.id == found.id))
        return host, found.key

    _apply(call, *call.transact(remove))


def _effective() -> sa.ColumnElement[bool]:
    """Selects every attribute except a driver's `rc` that an operator's `rc` replaces."""
    others = sa.orm.aliased(Attribute)
    replaced = sa.exists().where(
        others.device_id == Attribute.device_id, others.by_operator, others.key == CLASS_KEY
    )
    return sa.or_(Attribute.key != CLASS_KEY, Attribute.by_operator, ~replaced)


def _apply(call: Call, host: Host, key: str) -> None:
    """Ask the agent for a pass. If that fails, its next pass picks up the stored change."""
    if operator_attributes.affects_placement(key) and host.alive:
        try:
            call.operations.sync_host(host.name, False)
        except AccelError as error:
            LOG.warning("The attribute %s reaches Placement with a later pass: %s", key, error)


def _device_uuid(session: Session, deployable: int | str) -> str:
    if not inputs.is_number(deployable):
        return device_lookup.identify(session, inputs.line(deployable, "deployable_id", 500))
    device_id = inputs.number(deployable, "deployable_id")
    if uuid := session.scalar(sa.select(DeviceRow.uuid).where(DeviceRow.id == device_id)):
        return uuid
    raise NotFound(f"no deployable has the ID {device_id}")


def _find(session: Session, uuid: str) -> Attribute:
    if attribute := session.scalar(sa.select(Attribute).where(Attribute.uuid == uuid.lower())):
        return attribute
    raise NotFound(f"no attribute has the UUID {inputs.shown(uuid)}")


def _view(call: Call, attribute: Attribute) -> Json:
    return call.common_fields("attributes", attribute) | {
        "deployable_id": attribute.device_id,
        "key": harmless(attribute.key),
        "value": harmless(attribute.value),
    }
