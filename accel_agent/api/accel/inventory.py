"""The operator's view of devices and requests, and what can be done to one device."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, selectinload

from accel_agent.api import holders
from accel_agent.api.accel import device_filters
from accel_agent.api.accel.profile_changes import will_differ
from accel_agent.api.holders import Holders, Reader
from accel_agent.api.http import parameters
from accel_agent.api.http.call import Call, Json, timestamp
from accel_agent.api.v2 import devices, requests
from accel_agent.common import inputs
from accel_agent.common.names import provider_name
from accel_agent.db import listings, paging, queries
from accel_agent.db.listings import Condition, Listed
from accel_agent.db.models import Attachment, Attribute, DeviceRow, Host, Request
from accel_agent.records import cleaning, problems
from accel_agent.records.holds import State
from accel_drivers import retention

DEVICE_FILTERS = (*device_filters.FILTERS, "instance", "names")
REQUEST_FILTERS = ("host", "instance")
#: Pages are smaller than in other lists, because each host on a page costs a call to Placement.
PAGE_SIZE = 500


def list_devices(call: Call) -> Json:
    page, reader = call.page(PAGE_SIZE), Reader()
    filters = device_filters.with_project_id(call, call.query)
    conditions = call.transact(partial(device_filters.conditions, filters))
    if instance := _instance(call):
        claimed = list(reader.ask(call.placement.claims, [instance]).get(instance, {}))
        bound = DeviceRow.id.in_(sa.select(Attachment.device_id).filter_by(instance_uuid=instance))
        conditions.append(bound | DeviceRow.uuid.in_(claimed) | DeviceRow.group_uuid.in_(claimed))

    listing = call.transact(lambda session: listings.devices(session, page, *conditions))
    held = Holders(listing)
    held.read(call.placement, reader, exact=bool(instance))
    views = [
        _summary(listed, held)
        for listed in listing.devices
        if not instance or instance in {holder.instance_uuid for holder in held.of(listed)}
    ]
    if wants_free(call.query):
        views = [view for view in views if not view["holders"]]
    _name_holders(call, [holder for view in views for holder in view["holders"]])
    warnings = holders.warnings(reader) + call.warnings
    return call.paged("devices", views, listing.next_marker, warnings=warnings)


def show_device(call: Call, device: str) -> Json:
    listing = devices.only(call, device)
    held, reader = Holders(listing), Reader()
    held.read(call.placement, reader, exact=True)
    (listed,) = listing.devices
    row, spec = listed.device, listed.device.spec
    query = sa.select(Attribute.key, Attribute.value).filter_by(device_id=row.id, by_operator=True)
    added = call.transact(lambda session: {row.key: row.value for row in session.execute(query)})
    bound = call.transact(lambda session: listings.request_uuids(session, listed.bindings))
    summary = _summary(listed, held)
    _name_holders(call, summary["holders"])
    view = summary | {
        "holds": row.holds,
        "key": row.key,
        "companions": spec.companions,
        "shapes": {shape.resource_class: shape.total for shape in spec.shapes},
        "traits": queries.offer_of(spec.resource_class, spec.traits, added).traits,
        "attributes": {**spec.attributes, **added},
        "requests": list(bound.values()),
        "keeps_data": retention.keeps_data(spec),
        "stateful": retention.is_stateful(spec),
        "needs_manual_cleaning": call.transact(partial(cleaning.needs_operator, row.id)),
        "provider_uuid": row.provider_uuid,
        "deployable_id": row.id,
        "bitstream_id": row.bitstream_id,
        "created_at": timestamp(row.created_at),
        "updated_at": timestamp(row.updated_at),
    }
    return {"device": view, "warnings": holders.warnings(reader) + call.warnings}


def purge(call: Call, device: str) -> Json:
    return asdict(call.operations.purge_device(call.device_uuid(device)))


def wants_free(filters: Mapping[str, str]) -> bool:
    """Whether only free devices are wanted. Then Placement must be asked for allocations too."""
    return parameters.flag(filters.get("free", False), "free")


def list_requests(call: Call) -> Json:
    """Unlike the list that Nova reads, this has the real address even of a card that is gone."""
    page, conditions = call.page(), _on_host(call)
    if instance := _instance(call):
        conditions.append(Attachment.instance_uuid == instance)
    query = requests.ROWS.add_columns(DeviceRow.name, Host.name, DeviceRow.state)
    query = query.options(selectinload(Request.profile))
    query = query.outerjoin(Attachment.device).outerjoin(DeviceRow.host)

    def own_fields(row: Sequence[Any]) -> Json:
        request, _, name, host, state, _ = row
        version, use = request.profile_version, request.attachment
        return {
            "device": name and f"{name}@{host}",
            "device_state": state,
            "profile_version": version,
            "will_differ": bool(use) and will_differ(request.profile, version, use.from_allocation),
        }

    def fetch(session: Session) -> tuple[list[Json], int | None]:
        rows, next_marker = paging.fetch(session, query.where(*conditions), Request, page)
        pairs = zip(requests.views(call, rows, unmanaged=True), rows, strict=True)
        return [view | own_fields(row) for view, row in pairs], next_marker

    views, next_marker = call.transact(fetch)
    if not views:
        _require_known_host(call)
    return call.paged("requests", views, next_marker)


def _name_holders(call: Call, found: list[Json]) -> None:
    """Nova is asked only with `names`, since it must list all servers to name a few."""
    call.keystone.add_names(found)
    if parameters.flag(call.query.get("names", False), "names"):
        names = call.nova.names({holder["instance_uuid"] for holder in found}, None)
        for holder in found:
            holder["instance_name"] = names.get(holder["instance_uuid"])


def _instance(call: Call) -> str | None:
    return inputs.uuid(call.query["instance"], "instance") if "instance" in call.query else None


def _on_host(call: Call) -> list[Condition]:
    return [Host.name == call.query["host"]] if "host" in call.query else []


def _require_known_host(call: Call) -> None:
    """Raise NotFound for a misspelt host, which would otherwise look like one without requests."""
    if "host" in call.query:
        call.transact(lambda session: listings.host_named(session, call.query["host"]))


def _summary(listed: Listed, held: Holders) -> Json:
    device, spec = listed.device, listed.device.spec
    link, causes = spec.link if device.group_uuid else None, problems.of_device(device)
    return {
        "name": listed.name,
        "uuid": device.uuid,
        "host": listed.host,
        "driver": device.driver,
        "type": device.kind,
        "address": spec.address,
        "vendor_id": spec.vendor_id,
        "product_id": spec.product_id,
        "model": spec.model,
        "resource_class": listed.resource_class,
        "total": spec.total,
        "numa_node": spec.numa_node,
        "group": provider_name(link.group, listed.host) if link else None,
        "index": link.index if link else None,
        "serial": spec.serial,
        "health": ": ".join(filter(None, [spec.health.state, spec.health.reason])),
        "tags": device.tags or {},
        "path": spec.path,
        "topology": link.topology if link else None,
        "peers": (link and link.peers) or (),
        "sets": [each for each in link.sets if link.index in each] if link else [],
        "state": device.state,
        # A shared card that is `dirty` in use keeps its reason, since its other units wait.
        "reason": None if device.state == State.AVAILABLE and spec.total == 1 else device.reasons(),
        "needs_operator": bool(causes),
        "problems": causes,
        "warnings": spec.warnings,
        "holders": [asdict(holder) for holder in held.of(listed)],
    }
