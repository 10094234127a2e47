"""Attributes: drivers' follow the reports, and operators' stay until they are deleted."""

from uuid import uuid4

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.api.http import device_lookup
from accel_agent.api.http.call import Call, Json, harmless
from accel_agent.common import inputs, names
from accel_agent.common.errors import AccelError, Conflict, Invalid, NotFound
from accel_agent.db import paging, queries
from accel_agent.db.models import Attribute, DeviceRow, Host
from accel_agent.db.queries import CLASS_KEY, TRAIT_PREFIX
from accel_drivers.model import MAX_ATTRIBUTES
from accel_drivers.names import OWNER_CYBORG

LOG = log.getLogger(__name__)

FILTERS = ("deployable_id", "key")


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


def create(call: Call) -> Json:
    body = inputs.mapping(call.body(), "the body")
    # openstacksdk wraps it, and Cyborg's reference does not.
    body = body["attribute"] if list(body) == ["attribute"] else body
    body = inputs.fields(body, "the attribute", ["deployable_id", "key", "value"])
    key = inputs.line(body["key"], "key")
    value = _checked_value(key, body["value"])

    def add(session: Session) -> tuple[Host, Attribute]:
        host, device = queries.lock_device(session, _device_uuid(session, body["deployable_id"]))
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
        if key == CLASS_KEY:
            _refuse_new_class_while_held(device, value)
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
        if found.key == CLASS_KEY:
            _refuse_new_class_while_held(device, found.value)
        session.execute(sa.delete(Attribute).where(Attribute.id == found.id))
        return host, found.key

    _apply(call, *call.transact(remove))


def _effective() -> sa.ColumnElement[bool]:
    """All but a driver's resource class that an operator has replaced."""
    others = sa.orm.aliased(Attribute)
    replaced = sa.exists().where(
        others.device_id == Attribute.device_id, others.by_operator, others.key == CLASS_KEY
    )
    return sa.or_(Attribute.key != CLASS_KEY, Attribute.by_operator, ~replaced)


def _acts(key: str) -> bool:
    return key == CLASS_KEY or key.startswith(TRAIT_PREFIX)


def _checked_value(key: str, value: object) -> str:
    if not _acts(key):
        return inputs.line(value, "value", inputs.MAX_TEXT_LENGTH, empty=True)
    name = inputs.resource_class(value) if key == CLASS_KEY else inputs.trait(value)
    if name.startswith(names.OWN):
        raise Invalid(f"names that start with {names.OWN} are the agent's own")
    # Some standard traits change how Nova treats a provider, up to deleting it.
    if key != CLASS_KEY and name != OWNER_CYBORG and not name.startswith("CUSTOM_"):
        raise Invalid(f"an added trait must start with CUSTOM_, unlike {name}")
    return name


def _refuse_new_class_while_held(device: DeviceRow, operators_class: str) -> None:
    """Placement does not let an allocated class go."""
    if device.bindings and operators_class != device.spec.resource_class:
        raise Conflict(
            f"the instance {device.bindings[0].instance_uuid} holds {device.name}: "
            "its resource class can change once it is free",
            "device_held",
        )


def _apply(call: Call, host: Host, key: str) -> None:
    """The change is stored, so an agent that cannot be reached finds it with its next report."""
    if _acts(key) and host.alive:
        try:
            call.operations.sync_host(host.name, False)
        except AccelError as error:
            LOG.warning("The attribute %s reaches Placement with a later pass: %s", key, error)


def _device_uuid(session: Session, deployable: object) -> str:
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
