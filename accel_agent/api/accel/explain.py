"""What a server has, what happened to its accelerators, and what is wrong now.

A tenant's answer is made from its own fields and from fixed sentences. No text of a host, an
operator or an error is copied into it, since any such text may name a host or another tenant.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.api import holders
from accel_agent.api.accel import flavors, history, usage
from accel_agent.api.http.call import PAGE_SIZE, Call, Json
from accel_agent.api.http.neighbours import Absent
from accel_agent.api.http.nova import Server, no_such_server
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid, Unavailable
from accel_agent.db.events import Event, EventKind
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.records import guest_start
from accel_drivers.names import counted

_BIND_FAILED = "its host could not give it its accelerators"


@dataclass(frozen=True)
class _Records:
    uses: Sequence[Attachment]
    #: The uses that have not been released, each with its device.
    bound: Sequence[tuple[Attachment, DeviceRow]]
    events: Sequence[Event]
    #: The units that the instance has claimed on each of our providers, and how many are bound.
    claims: list[Json]

    @property
    def failed_binds(self) -> list[Event]:
        return [event for event in self.events if event.kind == EventKind.BIND_FAILED]

    @property
    def empty(self) -> bool:
        return not (self.uses or self.events or self.claims)


def show(call: Call, instance: str) -> Json:
    is_operator, own = call.may("history:read"), call.context.project_id
    uuid, server, outage = _identify(call, instance, None if is_operator else own)
    reader = holders.Reader(holders.BRIEF_SECONDS)
    claims = reader.ask(call.placement.claims, [uuid]).get(uuid, {})
    records = call.transact(lambda session: _read(session, uuid, claims))
    # Nova knows best whose a server is. Without it, Placement knows of a server that is being
    # built, and our records of one that has been deleted.
    project = server.project_id if server else reader.ask(call.placement.owner, [uuid]).get(uuid)
    project = project or next((use.project_id for use in records.uses[::-1]), None)
    if not is_operator and project != own:
        raise outage or no_such_server(instance)

    if outage:
        call.warnings.append(f"The server's name, status and flavor are missing here: {outage}")
    if reader.problem:
        unknown = ["Accelerators that are claimed and not yet bound may be missing here"]
        call.warnings.extend(holders.warnings(reader) if is_operator else unknown)
    problems = list(_unit_problems(records, is_operator))
    if server:
        with call.nova.or_warn("The server's device profile is unknown"):
            problems += _server_problems(call, server, records)
    elif records.empty and not reader.problem:
        problems.append(
            "the instance has claimed no accelerator, and none was ever bound to it. If Nova "
            "found no valid host, run `openstack accel profile check`"
        )

    known = server or Server(uuid)
    about = {"uuid": uuid, "name": known.name, "status": known.status, "project_id": project}
    about |= {"flavor": known.flavor.original_name, "profile": known.flavor.profile}
    if is_operator:
        # Nova's fault can quote the error of a bind, which names the device.
        about["fault"] = known.fault.message if known.fault else None
        entries = history.entries(records.uses, records.events)
    else:
        entries = history.in_order(_tenants_history(records))
    call.keystone.add_names([about, *entries] if is_operator else [about])
    units = [usage.unit(*pair, with_device=is_operator) for pair in records.bound]
    return {
        "instance": about,
        "summary": _summary(server, records),
        "accelerators": units,
        "history": entries,
        "claims": records.claims if is_operator else [],
        "problems": list(dict.fromkeys(problems)),
        "warnings": call.warnings,
    }


def _identify(
    call: Call, given: str, project: str | None
) -> tuple[str, Server | None, Unavailable | None]:
    """The server's UUID, the server if Nova shows it, and the error if Nova did not answer."""
    if inputs.is_uuid(given):
        try:
            return given.lower(), call.nova.server(given.lower()), None
        except Unavailable as error:
            return given.lower(), None, None if isinstance(error, Absent) else error
    name = inputs.line(given, "the server's name")
    try:
        server = call.nova.server_named(name, project)
    except Unavailable as error:
        problem = f"cannot look up the server {inputs.shown(name)}, so give its UUID: {error}"
        kind = Invalid if isinstance(error, Absent) else Unavailable
        raise kind(problem, error.error_code) from None
    return server.id, server, None


def _read(session: Session, instance: str, claims: dict[str, int]) -> _Records:
    query = sa.select(Attachment, DeviceRow).outerjoin(DeviceRow)
    query = query.where(Attachment.instance_uuid == instance).order_by(Attachment.id.desc())
    uses = session.execute(query.limit(PAGE_SIZE)).all()[::-1]
    logged = sa.select(Event).filter_by(instance_uuid=instance).order_by(Event.id.desc())
    events = session.scalars(logged.limit(PAGE_SIZE)).all()[::-1]
    bound = [(each, device) for each, device in uses if each.request_id]
    claimed = _claims(session, claims, [each for each, _ in bound if not each.migration_uuid])
    return _Records([each for each, _ in uses], bound, events, list(claimed))


def _claims(
    session: Session, claims: dict[str, int], bound: Sequence[Attachment]
) -> Iterator[Json]:
    ours = DeviceRow.uuid.in_(claims) | DeviceRow.group_uuid.in_(claims)
    names = {}
    for row, host in session.execute(sa.select(DeviceRow, Host.name).join(Host).where(ours)):
        names[row.uuid] = f"{row.name}@{host}"
        if row.group_uuid and row.spec.link:
            names[row.group_uuid] = f"{row.spec.link.group}@{host}"
    for uuid in sorted(claims.keys() & names.keys(), key=names.__getitem__):
        taken = sum(each.provider_uuid == uuid for each in bound)
        yield {"provider": names[uuid], "units": claims[uuid], "bound": taken}


def _tenants_history(records: _Records) -> Iterator[Json]:
    for use in records.uses:
        model = flavors.model_and_type(use.model, use.vgpu_type)
        for event, time in (("bound", use.bound_at), ("released", use.unbound_at)):
            if use.bound_at and time:
                yield history.bare_entry(time, event, model)
    for time in {event.created_at for event in records.failed_binds}:
        yield history.bare_entry(time, EventKind.BIND_FAILED, _BIND_FAILED)


def _summary(server: Server | None, records: _Records) -> str:
    held = Counter(
        flavors.model_and_type(use.model, use.vgpu_type)
        for use, _ in records.bound
        if not (use.migration_uuid or use.pending)
    )
    if held:
        return f"The server has {flavors.listed(held)}."
    if server and server.flavor.profile:
        return (
            f"The server has no accelerator now. Its flavor {server.flavor.original_name} asks "
            f"for the device profile {server.flavor.profile}."
        )
    if server and server.flavor.extra_specs is not None and records.empty:
        return (
            f"The server has no accelerator, and its flavor {server.flavor.original_name} asks "
            "for none."
        )
    return "The server has no accelerator now."


def _unit_problems(records: _Records, is_operator: bool) -> Iterator[str]:
    for pair in records.bound:
        found = guest_start.assess(*pair)
        if problem := found.problem if is_operator else found.advice:
            yield problem
    for claim in records.claims:
        if (missing := claim["units"] - claim["bound"]) > 0:
            place = f" of {claim['provider']}" if is_operator else ""
            yield (
                f"{counted(missing, 'unit')}{place} claimed and not bound: the instance is being "
                "built, or its build failed and it must be deleted"
            )


def _server_problems(call: Call, server: Server, records: _Records) -> Iterator[str]:
    """Why a server that Nova could not build, or has shelved, has no accelerators."""
    failed, shelved = server.status == "ERROR", server.status == "SHELVED_OFFLOADED"
    lacks = call.nova.profile_of(server.flavor) and not records.bound
    if failed and lacks and records.failed_binds and not any(u.bound_at for u in records.uses):
        yield f"the server failed to boot, because {_BIND_FAILED}: delete it, and create it again"
    elif failed and lacks and records.empty and server.found_no_host:
        # Nova's fault does not say what was lacking, so look at what is free now.
        if obstacles := _obstacles(call, server):
            yield "No valid host was found for the server, and none has its accelerators now"
            yield from obstacles
        else:
            yield (
                "No valid host was found for the server, and its accelerators are free now. They "
                "were taken at the time, or their hosts lack something else, such as memory or the "
                "availability zone: delete the server, and create it again"
            )
    elif failed:
        yield "the server is in the state ERROR: `openstack server show` has Nova's reason"
    elif shelved and lacks and (obstacles := _obstacles(call, server)):
        yield "the server cannot be unshelved now, because no host has its accelerators"
        yield from obstacles


def _obstacles(call: Call, server: Server) -> list[str]:
    return flavors.Supply(call, [server.flavor]).obstacles(server.flavor)
