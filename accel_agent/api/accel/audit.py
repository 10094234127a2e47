"""List requests and allocations that disagree, and delete leftover requests.

Allocations belong to Nova, so the audit never deletes one.
"""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Annotated

import sqlalchemy as sa
from msgspec import Meta
from oslo_log import log

from accel_agent.api.holders import Holders, Reader
from accel_agent.api.http import bodies
from accel_agent.api.http.call import PAGE_SIZE, Call, Json
from accel_agent.common.errors import Unavailable
from accel_agent.common.names import provider_name
from accel_agent.db import listings, queries
from accel_agent.db.listings import Listed, Listing
from accel_agent.db.models import Attachment, DeviceRow, Host, Request
from accel_agent.db.paging import Page
from accel_agent.placement import overage
from accel_agent.placement.allocations import compare
from accel_agent.records import compute_driver, leftovers
from accel_drivers.names import counted

LOG = log.getLogger(__name__)

#: A page is small, because each provider that is in use costs a call to Placement.
HOSTS_A_PAGE = 20


class Problem(StrEnum):
    LEFTOVER = "leftover"
    NEVER_BOUND = "never-bound"
    NOT_ALLOCATED = "not-allocated"
    NOT_BOUND = "not-bound"
    NOT_ATTACHED = "not-attached"
    NO_DRIVER = "no-driver"
    OVERAGE = "overage"


@dataclass(frozen=True, kw_only=True)
class Finding:
    problem: Problem
    detail: str
    instance_uuid: str | None = None
    device: str | None = None
    request_uuid: str | None = None
    freeable: bool = False


class FreeRequests(bodies.Body):
    requests: Annotated[list[bodies.Uuid], Meta(min_length=1, max_length=PAGE_SIZE)]


def index(call: Call) -> Json:
    page, host = call.page(HOSTS_A_PAGE), call.query.get("host")
    listing = call.transact(lambda session: listings.devices_by_host(session, page, host))
    findings = _compare(call, listing) + _stranded(call, listing)
    if host is None and listing.next_marker is None:
        findings += _never_bound(call, max(PAGE_SIZE - len(findings), 0))
    return call.paged("findings", [asdict(finding) for finding in findings], listing.next_marker)


def free(call: Call, body: FreeRequests) -> Json:
    """Delete the named requests that are still leftovers, or have been unbound for too long.

    Each is checked again, since it may have been bound or allocated after the audit listed it.
    """
    uuids = body.requests
    is_named = Request.uuid.in_(uuids)
    holding = DeviceRow.id.in_(sa.select(Attachment.device_id).join(Request).where(is_named))
    listing = call.transact(lambda session: listings.devices(session, Page(), holding))
    freeable = {finding.request_uuid for finding in _compare(call, listing) if finding.freeable}
    if leftovers := tuple(uuid for uuid in uuids if uuid in freeable):
        LOG.info("Freeing the leftover requests %s", ", ".join(leftovers))
        call.operations.unbind(leftovers, True)
    call.transact(lambda session: queries.delete_unbound(session, is_named, queries.is_expired()))
    remaining = sa.select(Request.uuid).where(is_named)
    kept = call.transact(lambda session: set(session.scalars(remaining)))
    return {"freed": [uuid for uuid in uuids if uuid not in kept], "kept": sorted(kept)}


def _compare(call: Call, listing: Listing) -> list[Finding]:
    held, reader = Holders(listing), Reader()
    held.read(call.placement, reader, exact=True)
    short = {each.place for each in held.difference.unallocated}
    # The providers of a host whose root is not known yet were not read, so check all its bindings.
    short |= {b.place for each in listing.devices if not each.root_uuid for b in each.bindings}
    suspects = {
        b: listed for listed in listing.devices for b in listed.bindings if b.place in short
    }
    # For each instance that lacks an allocation, read all its allocations. They show whether the
    # instance is gone, is on another host, or has just been given the allocation again.
    claims = reader.ask(call.placement.claims, {instance for _, instance in short})
    if reader.problem:
        raise Unavailable(f"the audit needs Placement's allocations: {reader.problem}")
    latest: dict[str, dict[str, int]] = defaultdict(dict)
    for provider, instance in short:
        latest[provider][instance] = claims[instance].get(provider, 0)
    places = {
        b: b.place for provider in latest for b in listing.bound[provider] if b.place in short
    }
    short = {each.place for each in compare(places, latest).unallocated}
    uuids = call.transact(lambda session: listings.request_uuids(session, suspects))
    return [
        _leftover(listed, each, uuids[each.request_id], claims[each.place[1]])
        for each, listed in suspects.items()
        if each.place in short and each.request_id in uuids
    ] + [*_unbound_claims(listing, held), *_not_attached(listing)]


def _not_attached(listing: Listing) -> list[Finding]:
    return [
        Finding(
            problem=Problem.NOT_ATTACHED,
            detail=each.failure,
            instance_uuid=each.instance_uuid,
            device=listed.name,
        )
        for listed in listing.devices
        for each in listed.bindings
        if each.failure
    ]


def _stranded(call: Call, listing: Listing) -> list[Finding]:
    """The guests that need our compute driver, on hosts that have gone back to Nova's."""
    needy = {
        each: listed
        for listed in listing.devices
        for each in listed.bindings
        if compute_driver.needs_driver(each)
    }
    if not needy:
        return []
    on_page = Host.id.in_({listed.device.host_id for listed in needy.values()})
    query = sa.select(Host.id).where(on_page, Host.libvirt_version.is_(None))
    stock = call.transact(lambda session: set(session.scalars(query)))
    return [
        Finding(
            problem=Problem.NO_DRIVER,
            detail=compute_driver.why_stranded(each),
            instance_uuid=each.instance_uuid,
            device=listed.name,
        )
        for each, listed in needy.items()
        if listed.device.host_id in stock
    ]


def _leftover(listed: Listed, binding: Attachment, request: str, claims: dict[str, int]) -> Finding:
    kept = leftovers.why_kept(listed.device, binding, claims or None, listed.root_uuid)
    return Finding(
        problem=Problem.NOT_ALLOCATED if kept else Problem.LEFTOVER,
        detail=kept or f"the instance has no allocations {'on this host' if claims else 'at all'}",
        instance_uuid=binding.instance_uuid,
        device=listed.name,
        request_uuid=request,
        freeable=not kept,
    )


def _unbound_claims(listing: Listing, held: Holders) -> list[Finding]:
    names, totals = {}, Counter[str]()
    for listed in listing.devices:
        link = listed.device.spec.link if listed.device.group_uuid else None
        name = provider_name(link.group, listed.host) if link else listed.name
        names[listed.device.provider_uuid] = name
        spec = listed.device.spec
        totals[listed.device.provider_uuid] += max([spec.total, *(s.total for s in spec.shapes)])
    overages = [
        Finding(
            problem=Problem.OVERAGE,
            detail=overage.worded(granted, totals[provider], "units"),
            device=name,
        )
        for provider, name in names.items()
        if (granted := sum(held.allocations.get(provider, {}).values())) > totals[provider] > 0
    ]
    return overages + [
        Finding(
            problem=Problem.NOT_BOUND,
            detail=f"{counted(units, 'unit')} allocated and not bound: the instance is being "
            "built, or its build failed and it has not been deleted, or its flavor needs our "
            "compute driver and it started without that",
            instance_uuid=instance,
            device=name,
        )
        for provider, name in names.items()
        for instance, units in held.unbound_claims(provider).items()
    ]


def _never_bound(call: Call, most: int) -> list[Finding]:
    """The requests that were left unbound for too long, as many as fit the page."""
    query = sa.select(Request.uuid, Request.project_id).where(queries.is_expired())
    query = query.order_by(Request.id).limit(most)
    return [
        Finding(
            problem=Problem.NEVER_BOUND,
            detail=f"the project {project} has left this request unbound for over an hour",
            request_uuid=uuid,
            freeable=True,
        )
        for uuid, project in call.transact(lambda session: session.execute(query).all())
    ]
