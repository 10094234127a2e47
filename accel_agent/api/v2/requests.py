"""Accelerator requests. The API creates and deletes unbound ones; the conductor binds them."""

import dataclasses
import re
from collections.abc import Container, Iterable, Sequence
from functools import partial
from typing import Annotated, Any
from uuid import UUID, uuid4, uuid5

import sqlalchemy as sa
from sqlalchemy.orm import Session, contains_eager

from accel_agent.api.http import bodies
from accel_agent.api.http.call import PAGE_SIZE, Call, Json, timestamp
from accel_agent.api.http.errors import Locked
from accel_agent.api.v2 import profiles, request_patch
from accel_agent.common import inputs
from accel_agent.common.errors import Conflict, Invalid, NotFound, Unavailable
from accel_agent.db import calls, paging, queries
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, DeviceRow, Host, Profile, Request, RequestState
from accel_agent.records import directives, guest_start
from accel_agent.records.guest_start import Start
from accel_agent.records.holds import Hold
from accel_agent.units import profile_keys
from accel_drivers import retention
from accel_drivers.model import Handle
from accel_drivers.names import counted, printable

FILTERS = ("instance", "bind_state")
#: Requests with their profiles' names and their attachments.
ROWS = (
    sa.select(Request, Profile.name)
    .join(Request.profile)
    .outerjoin(Request.attachment)
    .options(contains_eager(Request.attachment))
)

_PCI_ADDRESS = re.compile(
    r"(?P<domain>[0-9a-f]+):(?P<bus>[0-9a-f]+):(?P<device>[0-9a-f]+)\.(?P<function>[0-7])"
)
#: A PCI address and an mdev UUID that no machine has, so that a guest's start fails.
_NOWHERE, _NO_MDEV = "ffff:ff:1f.7", "00000000-0000-0000-0000-000000000000"
#: Recognises calls from nova-compute: keystoneauth puts the program's name in the User-Agent.
_COMPUTE = re.compile(r".*\bnova[-_]compute\b")
#: Our compute driver sends this header, with the name of its node.
DRIVER_HEADER = "X-Accel-Compute-Driver"


class NewRequests(bodies.Body):
    """The stock clients also send the optional fields. They are ignored, as in Cyborg."""

    device_profile_name: Annotated[str, bodies.line(inputs.MAX_NAME_LENGTH, empty=True)]
    device_profile_group_id: Any = None
    image_uuid: Any = None


def index(call: Call) -> Json:
    if call.query.get("bind_state", "resolved") != "resolved":
        raise Invalid('bind_state can only be "resolved"')
    page, blocked, companions = call.page(), set(), {}
    if "instance" in call.query:
        if node := call.http.get_header(DRIVER_HEADER):
            call.require("compute_driver:call")
            instance = inputs.uuid(call.query["instance"], "instance")
            return for_driver(call, instance, inputs.line(node, DRIVER_HEADER))
        conditions = _of_instance(call)
        query = sa.select(Attachment, DeviceRow, Host.has_our_driver)
        query = query.select_from(Attachment).join(DeviceRow).join(Host).join(Request)
        held = call.transact(lambda session: session.execute(query.where(*conditions)).all())
        blocked = _must_not_start(call, held)
        companions = {each.request_id: directives.companions(row, each) for each, row, _ in held}
        # Nova does not follow `next` links, so an instance's requests all go on one page.
        page = page if "limit" in call.query else dataclasses.replace(page, limit=None)
    else:
        conditions = _within_reach(call)
    if "bind_state" in call.query:
        conditions.append(Attachment.id.is_not(None) & Attachment.pending.is_(None))
    found = ROWS.where(*conditions)
    rows, next_marker = call.transact(lambda session: paging.fetch(session, found, Request, page))
    listed = []
    for (request, *_), view in zip(rows, views(call, rows, blocked), strict=True):
        whole = request.state == RequestState.BOUND and request.id not in blocked
        listed.append(view)
        listed += [_companion(view, a) for a in companions.get(request.id, ()) if whole]
    return call.paged("arqs", listed, next_marker)


def for_driver(call: Call, instance: str, node: str) -> Json:
    """The instance's requests on one node, with all that our compute driver needs to attach them.

    That driver checks each card on the node, so it gets real addresses while the agent is silent.
    """
    query = ROWS.add_columns(DeviceRow).join(Attachment.device).join(DeviceRow.host)
    query = query.where(Attachment.instance_uuid == instance, Host.root_name == node)
    rows = call.transact(lambda session: session.execute(query.order_by(Request.id)).all())
    listed = []
    for request, profile, device in rows:
        attachment, spec = request.attachment, device.spec
        lost = guest_start.assess(attachment, device).start is Start.CARD_GONE
        ids = directives.sought_ids(device)
        card = {"address": spec.address, "serial": attachment.serial, "path": attachment.path}
        view = _view(call, request, profile, True, lost) | {
            "card": {**card, "ids": ids.strip(":")} if ids else None,
            "card_lost": lost,
            "prepared_by_agent": spec.driver_work,
            "from_allocation": attachment.from_allocation,
            "migration_uuid": attachment.migration_uuid,
            "unallocated": attachment.unallocated,
        }
        entries: list[Json] = [view]
        if request.state == RequestState.BOUND and not lost:
            entries += [_companion(view, a) for a in directives.companions(device, attachment)]
            for entry in entries if attachment.handle.on_pci_bus else ():
                entry["attach_handle_info"] |= {
                    "managed": not attachment.unmanaged,
                    "stateful": retention.is_stateful(spec),
                    "numa_node": spec.numa_node,
                }
        listed += entries
    return {"arqs": listed}


def show(call: Call, request: str) -> Json:
    query = ROWS.where(Request.uuid == request.lower(), *_within_reach(call))
    if row := call.transact(lambda session: session.execute(query).first()):
        return views(call, [row])[0]
    raise _unknown([request])


def create(call: Call, body: NewRequests) -> Json:
    def add(session: Session) -> list[Json]:
        profile = profiles.find(session, body.device_profile_name)
        requests = [
            Request(
                uuid=str(uuid4()),
                project_id=call.context.project_id,
                profile_id=profile.id,
                profile_version=profile.version,
                group_index=index,
                attachment=None,
            )
            for index, group in enumerate(profile.groups)
            for _ in range(profile_keys.amounts(group).total())
        ]
        _refuse_too_many(call, session, len(requests))
        session.add_all(requests)
        session.flush()
        return views(call, [(request, profile.name) for request in requests])

    return {"arqs": call.transact(add)}


def patch(call: Call, body: request_patch.Patches, request: str | None = None) -> None:
    targets = request_patch.targets(call, body, request)
    query = sa.select(Request.uuid).where(Request.uuid.in_(targets), *_within_reach(call))
    found = call.transact(lambda session: set(session.scalars(query)))
    if missing := [uuid for uuid in targets if uuid not in found]:
        raise _unknown(missing)
    if binds := tuple(filter(None, targets.values())):
        call.operations.bind(binds)
    else:
        call.operations.unbind(tuple(targets), False)


def delete(call: Call, request: str) -> None:
    _delete_named(call, [request])


def delete_many(call: Call) -> None:
    if list(call.query) == ["arqs"]:
        _delete_named(call, inputs.names(call.query["arqs"], "arqs", PAGE_SIZE))
    elif list(call.query) == ["instance"]:
        call.require("request:bind")
        _delete(call, _of_instance(call))
    else:
        raise Invalid("give either ?arqs=UUID,UUID or ?instance=UUID")


def views(
    call: Call,
    rows: Iterable[Sequence[Any]],
    blocked: Container[int] = (),
    *,
    unmanaged: bool = False,
) -> list[Json]:
    """Each row starts with a request and its profile's name.

    The requests whose IDs are in `blocked` are shown with a false address. So are all unmanaged
    handles, unless `unmanaged` is set, because Nova's own driver would ruin such a function.
    """

    def is_blocked(request: Request) -> bool:
        is_unmanaged = bool(request.attachment and request.attachment.unmanaged)
        return request.id in blocked or (is_unmanaged and not unmanaged)

    sees_host = call.may("request:read_host")
    return [_view(call, row[0], row[1], sees_host, is_blocked(row[0])) for row in rows]


def _view(call: Call, request: Request, profile: str, sees_host: bool, blocked: bool) -> Json:
    attachment = request.attachment or Attachment()
    view: Json = call.common_fields("accelerator_requests", request) | {
        "state": request.state,
        "device_profile_name": profile,
        "device_profile_group_id": request.group_index,
        "hostname": attachment.hostname if sees_host else None,
        "device_rp_uuid": attachment.provider_uuid if sees_host else None,
        "instance_uuid": attachment.instance_uuid,
        "project_id": request.project_id,
        "attach_handle_type": "",
        "attach_handle_uuid": None,
        "attach_handle_info": {},
    }
    if request.state == RequestState.BOUND:
        handle = attachment.handle
        view["updated_at"] = timestamp(attachment.bound_at)
        view["attach_handle_type"] = handle.type
        view["attach_handle_uuid"] = _NO_MDEV if blocked else attachment.handle_uuid
        view["attach_handle_info"] = _handle_info(handle, _NOWHERE if blocked else handle.address)
    return view


def _companion(view: Json, address: str) -> Json:
    """Nova attaches whatever is listed, so a card's other functions are listed as requests."""
    uuid = str(uuid5(UUID(view["uuid"]), address))
    return view | {
        "uuid": uuid,
        "companion_of": view["uuid"],
        "attach_handle_uuid": uuid,
        "attach_handle_info": _handle_info(Handle("PCI", address), address),
    }


def _handle_info(handle: Handle, address: str) -> dict[str, str]:
    match = _PCI_ADDRESS.fullmatch(address)
    more = {"asked_type": handle.mdev_type, "physical_network": handle.physical_network}
    info = match.groupdict() if match else {"address": address}
    return info | {name: value for name, value in more.items() if value}


def _refuse_too_many(call: Call, session: Session, new: int) -> None:
    # Lock, or two calls could both count, both add, and so exceed the limit. A project has no row
    # to lock, so every call locks the oldest profile's row.
    session.execute(sa.select(Profile.id).order_by(Profile.id).limit(1).with_for_update())
    own = Request.project_id == call.context.project_id
    unbound = session.scalar(sa.select(sa.func.count(Request.id)).where(own, queries.is_unbound()))
    if (unbound or 0) + new > call.max_unbound_requests:
        raise Conflict(
            f"the project has {counted(unbound or 0, 'unbound accelerator request')}, and {new} "
            f"more would pass the limit of {call.max_unbound_requests}: delete some, or wait for "
            "them to expire after an hour",
            "too_many_requests",
        )


def _within_reach(call: Call) -> list[Condition]:
    if call.may("request:any_project"):
        return []
    return [Request.project_id == call.context.project_id]


def _of_instance(call: Call) -> list[Condition]:
    """Selects the instance's requests: for a call through Nova, whichever project made them.

    After an admin evacuates an instance, its requests belong to the admin's project, but its owner
    must still be able to reboot and delete it. Nova has already checked who owns the instance.
    """
    uuid = inputs.uuid(call.query["instance"], "instance")
    held = sa.select(Attachment.request_id).where(Attachment.instance_uuid == uuid)
    instance = Request.id.in_(held.correlate(None))
    return [instance] if call.may("request:any_instance") else [instance, *_within_reach(call)]


def _must_not_start(call: Call, held: Iterable[Sequence[Any]]) -> set[int]:
    """The IDs of the requests that get a false address, at which the guest's start fails.

    An error would stop the start too. But Nova's API also reads this list to shelve an instance,
    and an error there would leave the instance stuck.
    """
    blocked = set()
    for attachment, device, has_our_driver in held:
        if attachment.pending and "bind_state" in call.query:
            raise Locked("an accelerator request of the instance is still being bound")
        start = guest_start.assess(attachment, device).start
        # An unverified card may well be in place, with its guest running. So nova-compute gets an
        # error, which stops a hard reboot before the guest is destroyed. A false address would not.
        if start is Start.UNVERIFIED and _COMPUTE.match(call.http.user_agent or ""):
            raise Unavailable(
                "the accelerator agent on the instance's host is silent, so nobody knows what is "
                "at its device's address: an admin can start the agent, or check the cards and "
                "run `openstack accel host clear`",
                "agent_silent",
            )
        # Our driver ignores these addresses. Nova's must not get them from a silent host, in case
        # that host has just gone back to it.
        unchecked = has_our_driver and Hold.SILENT in device.holds and attachment.handle.is_function
        if start is not Start.ALLOWED or unchecked or attachment.unmanaged:
            blocked.add(attachment.request_id or 0)
    return blocked


def _delete_named(call: Call, names: list[str]) -> None:
    """Nova may name requests that are gone. The others are deleted, although the answer is 404."""
    uuids = [name.lower() for name in names]
    # Our compute driver logs in as a service, and releases the requests of every project.
    is_driver = call.http.get_header(DRIVER_HEADER) and call.may("compute_driver:call")
    deleted = _delete(call, [Request.uuid.in_(uuids), *([] if is_driver else _within_reach(call))])
    if missing := [uuid for uuid in uuids if uuid not in deleted]:
        raise _unknown(missing)


def _delete(call: Call, conditions: list[Condition]) -> set[str]:
    def split(session: Session) -> tuple[set[str], tuple[str, ...]]:
        query = sa.select(Request.uuid).where(*conditions).order_by(Request.id)
        found = set(session.scalars(query))
        queries.delete_unbound(session, *conditions)
        if bound := tuple(session.scalars(query)):
            call.require("request:bind")  # A refusal also undoes the deletion above.
        return found, bound

    found, bound = call.transact(split)
    if bound:
        try:
            call.operations.unbind(bound, True)
        except Unavailable:
            call.transact(partial(calls.delete_later, bound))
            raise
    return found


def _unknown(uuids: list[str]) -> NotFound:
    return NotFound(f"no accelerator request has the UUID {printable(', '.join(uuids), 400)}")
