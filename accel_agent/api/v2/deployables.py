"""Cyborg's deployables. Each device is shown as one deployable, with the same ID and UUID."""

from collections import defaultdict
from datetime import datetime
from json.encoder import encode_basestring_ascii as quoted
from typing import Annotated, Literal, NamedTuple

import msgspec
import sqlalchemy as sa
from msgspec import Meta
from sqlalchemy.orm import Session

from accel_agent.api.http import bodies
from accel_agent.api.http.call import Call, Json, harmless
from accel_agent.common.errors import Invalid, NotFound
from accel_agent.common.names import provider_name
from accel_agent.db import listings, paging, types
from accel_agent.db.models import Attribute, DeviceRow, Host
from accel_agent.db.queries import CLASS_KEY, drivers_attributes

FILTERS = ("name", "filters.field", "filters.value")

# This selects columns, and leaves the spec as JSON text. ORM objects would make a long list take
# twice as long.
_ROWS = sa.select(
    *(
        DeviceRow.id,
        DeviceRow.uuid,
        DeviceRow.name,
        DeviceRow.driver,
        DeviceRow.group_uuid,
        DeviceRow.bitstream_id,
    ),
    *(DeviceRow.created_at, DeviceRow.updated_at, Host.name.label("host")),
    sa.type_coerce(DeviceRow.spec, sa.Text).label("spec"),
).join(DeviceRow.host)


class _Row(NamedTuple):
    """One result of `_ROWS`. A named tuple is read several times faster than SQLAlchemy's row."""

    id: int
    uuid: str
    name: str
    driver: str
    group_uuid: str | None
    bitstream_id: str | None
    created_at: datetime
    updated_at: datetime | None
    host: str
    spec: str
    marker: int


class _Spec(msgspec.Struct):
    """The few fields of a Device that a deployable shows."""

    resource_class: str
    total: int
    traits: list[str]
    attributes: dict[str, str]


class ImageToLoad(bodies.Body):
    image_uuid: bodies.Uuid


class ProgramOperation(bodies.Body):
    op: Literal["replace", "add"]
    path: Literal["/program", "/bitstream_id"]
    value: Annotated[list[ImageToLoad], Meta(min_length=1, max_length=1)]


ProgramPatch = Annotated[list[ProgramOperation], Meta(min_length=1, max_length=1)]


def index(call: Call) -> Json:
    page, conditions = call.page(), []
    if (name := _name_filter(call.query)) is not None:
        try:
            conditions.append(DeviceRow.uuid == call.device_uuid(name))
        except NotFound:
            return call.paged("deployables", [], None)
    views, next_marker = call.transact(lambda session: _views(call, session, page, *conditions))
    return call.paged("deployables", views, next_marker)


def show(call: Call, device: str) -> Json:
    wanted = DeviceRow.uuid == call.device_uuid(device)
    views, _ = call.transact(lambda session: _views(call, session, paging.Page(), wanted))
    if not views:
        raise NotFound("the deployable has just been purged")
    return views[0]


def program(call: Call, device: str, body: ProgramPatch, repeated: str | None = None) -> Json:
    """openstacksdk repeats the deployable at the end of the path."""
    if repeated not in (None, device):
        raise Invalid("the path names two different deployables")
    call.operations.program(call.device_uuid(device), body[0].value[0].image_uuid)
    return show(call, device)


def _name_filter(query: dict[str, str]) -> str | None:
    if "filters.field" not in query and "filters.value" not in query:
        return query.get("name")
    if query.get("filters.field") != "name" or "filters.value" not in query:
        raise Invalid("the only filter is filters.field=name&filters.value=NAME, or name=NAME")
    return query["filters.value"]


def _views(
    call: Call, session: Session, page: paging.Page, *conditions: listings.Condition
) -> tuple[list[Json], int | None]:
    rows, next_marker = paging.fetch(session, _ROWS.where(*conditions), DeviceRow, page)
    if not rows:
        return [], None
    # The specs have the drivers' attributes, so only the operators' rows are read.
    operators: dict[int, dict[str, str]] = defaultdict(dict)
    query = (
        sa.select(Attribute.device_id, Attribute.key, Attribute.value)
        .where(Attribute.device_id.between(rows[0].id, rows[-1].id), Attribute.by_operator)
        .order_by(Attribute.id)
    )
    for device_id, key, value in session.execute(query):
        operators[device_id][key] = value
    return [_view(call, row, operators[row.id]) for row in map(_Row._make, rows)], next_marker


def _view(call: Call, row: _Row, operators: dict[str, str]) -> Json:
    spec = types.parse(row.spec, _Spec)
    drivers = drivers_attributes(spec.attributes, spec.resource_class, spec.traits)
    if CLASS_KEY in operators:
        del drivers[CLASS_KEY]
    pairs = [f"{{{quoted(k)}: {quoted(v)}}}" for k, v in (*drivers.items(), *operators.items())]
    return call.common_fields("deployables", row) | {
        "name": harmless(provider_name(row.name, row.host)),
        "num_accelerators": spec.total,
        "device_id": row.id,
        "parent_id": None,
        "root_id": None,
        "rp_uuid": row.group_uuid or row.uuid,
        "driver_name": row.driver,
        "bitstream_id": row.bitstream_id,
        "attributes_list": f"[{', '.join(pairs)}]",
    }
