"""Hosts: what their agents last said, and what can be done to a whole host."""

from collections import defaultdict
from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session, defer, undefer

from accel_agent.api.accel import conductor_status
from accel_agent.api.holders import Reader
from accel_agent.api.http import bodies
from accel_agent.api.http.call import Call, Json, timestamp
from accel_agent.common import names
from accel_agent.db import listings, paging, queries
from accel_agent.db.models import DeviceRow, Host
from accel_agent.records import compute_driver
from accel_agent.records.holds import Hold

#: How long `host show` waits for Placement, without which it still answers.
_PLACEMENT_SECONDS = 5
#: What each trait means that our scheduler filter may have put on the host's root provider.
_LACKS = {
    names.LACKS_NETWORKS: "nova.conf on this host does not tie a network accel-numa<n> to each "
    "NUMA node: add those networks, or use our compute driver",
    names.LACKS_BY_NODE: "a group of cards here spans NUMA nodes, and is not offered by node: for "
    "a GPU pool, set [conductor] pools_by_numa_node; otherwise give the guest a cell for each node",
}


class IdentifyHost(bodies.Body):
    """`same_as` is the host's former name, or null if the host is a clone of another."""

    same_as: bodies.Name | None


class SyncHost(bodies.Body):
    """With `full`, the agent reads every provider from Placement, even those that seem right."""

    full: bool = False


def index(call: Call) -> Json:
    page, heard = call.page(), conductor_status.last_heard(call)
    query = sa.select(Host).options(undefer(Host.verdicts), defer(Host.confirmed))

    def fetch(session: Session) -> tuple[list[Json], int | None]:
        rows, next_marker = paging.fetch(session, query, Host, page)
        return _summaries(session, [row[0] for row in rows], heard), next_marker

    return call.paged("hosts", *call.transact(fetch), **_warnings(heard))


def show(call: Call, host: str) -> Json:
    heard = conductor_status.last_heard(call)

    def fetch(session: Session) -> tuple[Host, list[DeviceRow], Json]:
        found = listings.host_named(session, host)
        summary = _summaries(session, [found], heard)[0] | {"skipped": found.skipped}
        return found, queries.devices_of(session, found), summary

    found, rows, summary = call.transact(fetch)
    summary["compute_driver_problems"] = _driver_problems(call, found, rows)
    summary["scheduler_problems"] = _scheduler_problems(call, found)
    return {"host": summary, **_warnings(heard)}


def clear(call: Call, host: str) -> Json:
    return asdict(call.operations.clear_host(host))


def identify(call: Call, host: str, body: IdentifyHost) -> Json:
    return asdict(call.operations.identify_host(host, body.same_as))


def delete(call: Call, host: str) -> Json:
    return asdict(call.operations.delete_host(host))


def sync(call: Call, host: str, body: SyncHost) -> Json:
    call.operations.sync_host(host, body.full)
    return show(call, host)


def _driver_problems(call: Call, host: Host, rows: list[DeviceRow]) -> list[str]:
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
        roots = filter(None, [host.root_uuid])
        if any(Reader(_PLACEMENT_SECONDS).ask(call.placement.has_our_driver, roots).values()):
            problems.append(f"nova-compute has our driver, which does not reach this API: {remedy}")
    return problems


def _scheduler_problems(call: Call, host: Host) -> list[str]:
    """What our scheduler filter found missing when it last looked at the host."""
    found = Reader(_PLACEMENT_SECONDS).ask(call.placement.traits, filter(None, [host.root_uuid]))
    return [
        f"the scheduler could not put a guest's CPUs on its cards' NUMA nodes, because {why}"
        for _, traits in found.values()
        for trait, why in _LACKS.items()
        if trait in traits
    ]


def _warnings(heard: datetime | None) -> Json:
    return {} if heard else {"warnings": [conductor_status.NONE_ANSWERS]}


def _agent_state(host: Host, heard: datetime | None) -> str:
    """An agent counts as silent only if it was overdue at `heard`, the conductors' last heartbeat.

    If its report was due after that, the agent may have sent it while no conductor was listening.
    """
    if heard is None:
        return "unknown"
    if not (host.alive or host.was_alive(heard)):
        return "silent"
    return "failing" if host.failing else "alive"


def _summaries(session: Session, hosts: list[Host], heard: datetime | None) -> list[Json]:
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    query = sa.select(DeviceRow.host_id, DeviceRow.state, sa.func.count())
    query = query.where(DeviceRow.host_id.in_([host.id for host in hosts]))
    for host_id, state, count in session.execute(
        query.group_by(DeviceRow.host_id, DeviceRow.state)
    ):
        counts[host_id][state] = count
    return [
        {
            "name": host.name,
            "agent": _agent_state(host, heard),
            "last_seen": timestamp(host.last_seen),
            "last_report": timestamp(host.last_report),
            "last_error": host.last_error,
            "last_error_at": timestamp(host.last_error_at),
            "disabled_reason": host.disabled_reason,
            "duplicate_reason": host.duplicate_reason,
            "devices": counts[host.id],
            "drivers": host.verdicts,
            "agent_version": host.agent_version,
            "compute_driver": "accel.Driver" if host.has_our_driver else "Nova's own",
            "libvirt_version": host.libvirt_version,
            "interval": host.pass_interval,
            "root_provider": host.root_name,
            "root_provider_uuid": host.root_uuid,
        }
        for host in hosts
    ]
