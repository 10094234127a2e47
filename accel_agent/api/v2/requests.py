"""Accelerator requests. Unbound ones are the API's own; all binding is the conductor's."""

import dataclasses
import re
from collections.abc import Container, Iterable, Sequence
from functools import partial
from typing import Any
from uuid import UUID, uuid4, uuid5

import sqlalchemy as sa
from sqlalchemy.orm import Session, contains_eager

from accel_agent import units
from accel_agent.api.http.call import PAGE_SIZE, Call, Json, timestamp
from accel_agent.api.http.errors import Locked
from accel_agent.api.v2 import profiles, request_patch
from accel_agent.common import inputs
from accel_agent.common.errors import Conflict, Invalid, NotFound, Unavailable
from accel_agent.db import calls, paging, queries
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, DeviceRow, Profile, Request, RequestState
from accel_agent.records import directives
from accel_agent.records.holds import Hold
from accel_agent.units import profile_keys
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
#: The last function of the last PCI domain, which no machine has, and an mdev that none has.
_NOWHERE, _NO_MDEV = "ffff:ff:1f.7", "00000000-0000-0000-0000-000000000000"
#: keystoneauth puts the program's name in the User-Agent.
_COMPUTE = re.compile(r".*\bnova[-_]compute\b")


def index(call: Call) -> Json:
    if call.query.get("bind_state", "resolved") != "resolved":
        raise Invalid('bind_state can only be "resolved"')
    page, card_gone, companions = call.page(), set(), {}
    if "instance" in call.query:
        conditions = _of_instance(call)
        query = sa.select(Attachment, DeviceRow).join(DeviceRow).join(Request).where(*conditions)
        held = call.transact(lambda session: session.execute(query).all())
        card_gone = _without_their_card(call, held)
        companions = {each.request_id: directives.companions(row, each) for each, row in held}
        # Nova does not follow `next`.
        page = page if "limit" in call.query else dataclasses.replace(page, limit=None)
    else:
        conditions = _within_reach(call)
    if "bind_state" in call.query:
        conditions.append(Attachment.id.is_not(None) & Attachment.pending.is_(None))
    found = ROWS.where(*conditions)
    rows, next_marker = call.transact(lambda session: paging.fetch(session, found, Request, page))
    listed = []
    for (request, *_), view in zip(rows, views(call, rows, card_gone), strict=True):
        whole = request.state == RequestState.BOUND and request.id not in card_gone
        listed.append(view)
        listed += [_companion(view, a) for a in companions.get(request.id, ()) if whole]
    return call.paged("arqs", listed, next_marker)


def show(call: Call, request: str) -> Json:
    query = ROWS.where(Request.uuid == request.lower(), *_within_reach(call))
    if row := call.transact(lambda session: session.execute(query).first()):
        return views(call, [row])[0]
    raise _unknown([request])


def create(call: Call) -> Json:
    # The clients send the optional fields, which Cyborg ignores too.
    optional = ["device_profile_group_id", "image_uuid"]
    body = inputs.fields(call.body(), "the body", ["device_profile_name"], optional)
    name = inputs.line(body["device_profile_name"], "device_profile_name", empty=True)

    def add(session: Session) -> list[Json]:
        profile = profiles.find(session, name)
        requests = [
            Request(
                uuid=str(uuid4()),
                project_id=call.context.project_id,
                profile_id=profile.id,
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


def patch(call: Call, request: str | None = None) -> None:
    targets = request_patch.read(call, request)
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


def views(call: Call, rows: Iterable[Sequence[Any]], card_gone: Container[int] = ()) -> list[Json]:
    """Each row starts with a request and its profile's name. `card_gone` has requests' IDs."""
    sees_host = call.may("request:read_host")
    return [_view(call, row[0], row[1], sees_host, row[0].id in card_gone) for row in rows]


def _view(call: Call, request: Request, profile: str, sees_host: bool, card_gone: bool) -> Json:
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
        view["attach_handle_uuid"] = _NO_MDEV if card_gone else attachment.handle_uuid
        view["attach_handle_info"] = _handle_info(handle, _NOWHERE if card_gone else handle.address)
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
    # A project has no row, so the oldest profile's is the lock under which requests are counted.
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
    """After an admin evacuates an instance, its requests are the admin's, yet its owner must be
    able to reboot and delete it. Nova has checked who owns the instance.
    """
    uuid = inputs.uuid(call.query["instance"], "instance")
    held = sa.select(Attachment.request_id).where(Attachment.instance_uuid == uuid)
    instance = Request.id.in_(held.correlate(None))
    return [instance] if call.may("request:any_instance") else [instance, *_within_reach(call)]


def _without_their_card(call: Call, held: Iterable[Sequence[Any]]) -> set[int]:
    """The IDs of the requests whose address may now be another card's.

    nova-compute gives the guest whatever is at the addresses in this list, at each start. Nova's
    API reads the list too, to shelve, and an error would leave the instance stuck. So these
    requests get an address at which a start fails.
    """
    card_gone = set()
    for attachment, device in held:
        if attachment.pending and "bind_state" in call.query:
            raise Locked("an accelerator request of the instance is still being bound")
        if not units.handle_type(attachment.handle_type).by_nova:
            continue
        unverified = Hold.UNVERIFIED in device.holds
        # An error stops a hard reboot before it destroys the running guest. That address would not.
        if unverified and not device.card_gone and _COMPUTE.match(call.http.user_agent or ""):
            raise Unavailable(
                "the accelerator agent on the instance's host is silent, so nobody knows what is "
                "at its device's address: an admin can start the agent, or check the cards and "
                "run `openstack accel host clear`",
                "agent_silent",
            )
        if unverified or device.card_gone:
            card_gone.add(attachment.request_id or 0)
    return card_gone


def _delete_named(call: Call, names: list[str]) -> None:
    """Nova may name requests that are gone, so those that exist are deleted whatever the answer."""
    uuids = [name.lower() for name in names]
    deleted = _delete(call, [Request.uuid.in_(uuids), *_within_reach(call)])
    if missing := [uuid for uuid in uuids if uuid not in deleted]:
        raise _unknown(missing)


def _delete(call: Call, conditions: list[Condition]) -> set[str]:
    def split(session: Session) -> tuple[set[str], tuple[str, ...]]:
        query = sa.select(Request.uuid).where(*conditions).order_by(Request.id)
        found = set(session.scalars(query))
        queries.delete_unbound(session, *conditions)
        if bound := tuple(session.scalars(query)):
            call.require("request:bind")  # A refusal rolls the rest back.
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
