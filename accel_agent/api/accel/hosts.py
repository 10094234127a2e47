"""Hosts: what their agents last said, and what can be done to a whole host."""

from collections import defaultdict
from dataclasses import asdict
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session, defer, undefer

from accel_agent.api.accel import conductor_status
from accel_agent.api.http import bodies
from accel_agent.api.http.call import Call, Json, timestamp
from accel_agent.db import listings, paging
from accel_agent.db.models import DeviceRow, Host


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

    def fetch(session: Session) -> Json:
        found = listings.host_named(session, host)
        return _summaries(session, [found], heard)[0] | {"skipped": found.skipped}

    return {"host": call.transact(fetch), **_warnings(heard)}


def clear(call: Call, host: str) -> Json:
    return asdict(call.operations.clear_host(host))


def identify(call: Call, host: str, body: IdentifyHost) -> Json:
    return asdict(call.operations.identify_host(host, body.same_as))


def delete(call: Call, host: str) -> Json:
    return asdict(call.operations.delete_host(host))


def sync(call: Call, host: str, body: SyncHost) -> Json:
    call.operations.sync_host(host, body.full)
    return show(call, host)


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
            "interval": host.pass_interval,
            "root_provider": host.root_name,
            "root_provider_uuid": host.root_uuid,
        }
        for host in hosts
    ]
