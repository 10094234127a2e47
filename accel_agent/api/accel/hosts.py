"""Hosts: what their agents last said, and what can be done to a whole host."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, defer, undefer

from accel_agent.api.accel import conductor_status, service_checks
from accel_agent.api.accel.service_checks import Marks
from accel_agent.api.holders import Reader
from accel_agent.api.http import bodies, parameters
from accel_agent.api.http.call import Call, Json, timestamp
from accel_agent.db import listings, paging, queries
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.records import compute_driver, fleet_problems
from accel_agent.records.fleet_problems import Example, HostProblems
from accel_agent.records.holds import Hold, State
from accel_agent.records.problems import Cause, agent_state

#: How long a question to Placement may take. A host is shown without its answer too.
_PLACEMENT_SECONDS = 5
#: Among a host's counts of devices, those that are `available` and that an instance has.
IN_USE = "in-use"


class IdentifyHost(bodies.Body):
    """`same_as` is the host's former name, or null if the host is a clone of another."""

    same_as: bodies.Name | None


class SyncHost(bodies.Body):
    """With `full`, the agent reads every provider from Placement, even those that seem right."""

    full: bool = False


def index(call: Call) -> Json:
    page = call.page()
    placement = service_checks.ask_placement(call.placement, _PLACEMENT_SECONDS)
    query = sa.select(Host).options(undefer(Host.verdicts), defer(Host.confirmed))
    if "named" in call.query:
        words = call.query["named"].lower()
        query = query.where(sa.func.lower(Host.name).contains(words, autoescape=True))
    if "needs_operator" in call.query:
        wanted = parameters.flag(call.query["needs_operator"], "needs_operator")
        troubled = Host.name.in_(_needing_operator(call, placement))
        query = query.where(troubled if wanted else ~troubled)
    rows, next_marker = call.transact(lambda session: paging.fetch(session, query, Host, page))
    summaries, _, warnings = _summaries(call, [row[0] for row in rows], placement)
    return call.paged("hosts", summaries, next_marker, **warnings)


def show(call: Call, host: str) -> Json:
    def fetch(session: Session) -> tuple[Host, list[DeviceRow]]:
        found = listings.host_named(session, host)
        session.refresh(found, ["verdicts", "skipped"])
        return found, queries.devices_of(session, found)

    found, rows = call.transact(fetch)
    placement = service_checks.ask_placement(call.placement, _PLACEMENT_SECONDS)
    [summary], troubles, warnings = _summaries(call, [found], placement)
    summary["skipped"] = found.skipped
    summary["compute_driver_problems"] = _driver_problems(call, found, rows, placement)
    summary["scheduler_problems"] = [
        f"it has {cause.entry.trouble}. {cause.next_step(host=found.name)}"
        for each in troubles
        for cause in (Cause.NUMA_NETWORKS, Cause.NUMA_POOL)
        if cause in each.own
    ]
    return {"host": summary, **warnings}


def clear(call: Call, host: str) -> Json:
    return asdict(call.operations.clear_host(host))


def identify(call: Call, host: str, body: IdentifyHost) -> Json:
    return asdict(call.operations.identify_host(host, body.same_as))


def delete(call: Call, host: str) -> Json:
    return asdict(call.operations.delete_host(host))


def sync(call: Call, host: str, body: SyncHost) -> Json:
    call.operations.sync_host(host, body.full)
    return show(call, host)


def _needing_operator(call: Call, placement: Marks) -> list[str]:
    heard = conductor_status.last_heard(call)
    found = call.transact(lambda session: fleet_problems.read(session, heard))
    placement.finish()
    service_checks.add_marks(found, placement.answer)
    return [host.name for host in found if host.own or host.devices]


def _driver_problems(call: Call, host: Host, rows: list[DeviceRow], placement: Marks) -> list[str]:
    """What is missing from the set-up of our compute driver. A host need not have that driver."""
    problems = [
        f"{row.name} is withheld: {row.holds[Hold.COMPUTE_DRIVER]}"
        for row in rows
        if Hold.COMPUTE_DRIVER in row.holds
    ]
    remedy = "check [service_user] and [cyborg] in its nova.conf, and [api] service_users"
    if compute_driver.is_overdue(host):
        problems.append(
            f"the compute driver has not called since about {host.driver_due_at} UTC: start "
            f"nova-compute or, if it runs, {remedy}"
        )
    if not host.has_our_driver:
        bindings = (each for row in rows for each in row.bindings)
        problems += map(compute_driver.why_stranded, filter(compute_driver.needs_driver, bindings))
        # Do not wait a second time for a Placement that has just failed to answer.
        roots = [host.root_uuid] if host.root_uuid and placement.answer is not None else []
        if any(Reader(_PLACEMENT_SECONDS).ask(call.placement.has_our_driver, roots).values()):
            problems.append(f"nova-compute has our driver, which does not reach this API: {remedy}")
    return problems


def count_devices(session: Session, hosts: Condition | None = None) -> dict[Any, Counter[str]]:
    """Count devices by state: by the ID of each of these hosts, or the whole cloud's under None."""
    is_bound = DeviceRow.attachments.any(Attachment.request_id.is_not(None))
    in_use = (DeviceRow.state == State.AVAILABLE) & is_bound
    state = sa.case((in_use, IN_USE), else_=DeviceRow.state).label("state")
    devices = sa.select(state)
    if hosts is not None:
        devices = devices.add_columns(DeviceRow.host_id).join(Host).where(hosts)
    keys = devices.subquery().c
    counts: dict[Any, Counter[str]] = defaultdict(Counter)
    for count, name, *host in session.execute(sa.select(sa.func.count(), *keys).group_by(*keys)):
        counts[host[0] if host else None][name] = count
    return counts


def _summaries(
    call: Call, hosts: list[Host], placement: Marks
) -> tuple[list[Json], list[HostProblems], Json]:
    """The hosts' entries, their problems, and the answer's `warnings` if it needs any."""
    heard, listed = conductor_status.last_heard(call), Host.id.in_([host.id for host in hosts])
    troubles, examples, counts = call.transact(
        lambda session: (
            fleet_problems.read(session, heard, listed),
            fleet_problems.examples(session, 1, listed, by_host=True),
            count_devices(session, listed),
        )
    )
    warnings = [] if heard else [conductor_status.NONE_ANSWERS]
    if (asked := placement.finish()).reason:
        warnings.append(f"Placement is {asked.state}, so problems may be missing: {asked.reason}")
    service_checks.add_marks(troubles, placement.answer)
    first = {(each.host, cause): each for cause in examples for each in reversed(examples[cause])}
    worded = {each.name: list(_sentences(each, first)) for each in troubles}
    entries = [_entry(host, heard, counts[host.id], worded.get(host.name, [])) for host in hosts]
    return entries, troubles, {"warnings": warnings} if warnings else {}


def _sentences(host: HostProblems, first: dict[tuple[str, Cause], Example]) -> Iterator[str]:
    for cause, reason in host.own.items():
        yield f"it has {cause.entry.trouble}" + f": {reason}" * bool(reason)
    for cause in filter(host.devices.get, Cause):
        count, example = host.devices[cause], first.get((host.name, cause))
        which = f"{', such as' if count > 1 else ':'} {example.device}" if example else ""
        yield (
            cause.summary(count)
            + which
            + (f" ({example.reason})" if example and example.reason else "")
        )


def _entry(host: Host, heard: datetime | None, counts: Counter[str], troubles: list[str]) -> Json:
    return {
        "name": host.name,
        "agent": agent_state(host, heard),
        "needs_operator": bool(troubles),
        "problems": troubles,
        "last_seen": timestamp(host.last_seen),
        "last_report": timestamp(host.last_report),
        "last_error": host.last_error,
        "last_error_at": timestamp(host.last_error_at),
        "disabled_reason": host.disabled_reason,
        "duplicate_reason": host.duplicate_reason,
        "devices": dict(counts),
        "drivers": host.verdicts,
        "agent_version": host.agent_version,
        "compute_driver": "accel.Driver" if host.has_our_driver else "Nova's own",
        "libvirt_version": host.libvirt_version,
        "interval": host.pass_interval,
        "root_provider": host.root_name,
        "root_provider_uuid": host.root_uuid,
    }
