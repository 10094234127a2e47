"""Read devices and their bindings for display, in a fixed number of statements."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import set_committed_value

from accel_agent.common.errors import NotFound
from accel_agent.db import paging
from accel_agent.db.models import Attachment, DeviceRow, Host, Request
from accel_drivers.names import printable

Condition = sa.ColumnElement[bool]


@dataclass(frozen=True)
class Listed:
    """A device, with what other tables say about it."""

    device: DeviceRow
    host: str
    root_uuid: str | None
    resource_class: str

    @property
    def bindings(self) -> list[Attachment]:
        return self.device.bindings

    @property
    def name(self) -> str:
        return f"{self.device.name}@{self.host}"


@dataclass(frozen=True)
class Listing:
    devices: list[Listed]
    #: By provider, all bindings on the hosts of the listed devices. A group's bindings are thus
    #: complete even when only some of its chips are listed.
    bound: dict[str, list[Attachment]]
    next_marker: int | None


def devices(session: Session, page: paging.Page, *conditions: Condition) -> Listing:
    """List a page of devices in two statements. The conditions may be on devices and on hosts."""
    query = sa.select(DeviceRow, Host.name, Host.root_uuid).join(DeviceRow.host)
    rows, next_marker = paging.fetch(session, query.where(*conditions), DeviceRow, page)

    by_device = defaultdict(list)
    bound: dict[str, list[Attachment]] = defaultdict(list)
    for each in _attachments_on(session, {row[0].host_id for row in rows}):
        by_device[each.device_id].append(each)
        if each.request_id is not None:
            bound[each.provider_uuid or ""].append(each)
    listed = []
    for device, host, root, _ in rows:
        set_committed_value(device, "attachments", by_device[device.id])
        listed.append(Listed(device, host, root, device.resource_class))
    return Listing(listed, bound, next_marker)


def _attachments_on(session: Session, host_ids: set[int]) -> Iterable[Attachment]:
    if not host_ids:
        return ()
    query = sa.select(Attachment).join(Attachment.device).where(DeviceRow.host_id.in_(host_ids))
    return session.scalars(query.order_by(Attachment.id))


def host_named(session: Session, name: str) -> Host:
    if host := session.scalar(sa.select(Host).where(Host.name == name)):
        return host
    raise NotFound(f"no host is named {printable(name, 255)}")


def devices_by_host(session: Session, page: paging.Page, host: str | None) -> Listing:
    """All devices of a page of hosts, or of one host."""
    query = sa.select(Host.id)
    if host is not None:
        query = query.where(Host.id == host_named(session, host).id)
    hosts, next_marker = paging.fetch(session, query, Host, page)
    listing = devices(session, paging.Page(), DeviceRow.host_id.in_([row.id for row in hosts]))
    return Listing(listing.devices, listing.bound, next_marker)


def request_uuids(session: Session, bindings: Iterable[Attachment]) -> dict[int | None, str]:
    """The UUIDs of the bindings' requests, by request ID."""
    named = Request.id.in_([each.request_id for each in bindings])
    rows = session.execute(sa.select(Request.id, Request.uuid).where(named).order_by(Request.id))
    return {row.id: row.uuid for row in rows}
