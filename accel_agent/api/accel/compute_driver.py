"""The calls of accel-agent-nova's compute driver."""

import re
from typing import Annotated

from sqlalchemy.orm import Session

from accel_agent.api.http import bodies
from accel_agent.api.http.call import Call, Json
from accel_agent.api.v2 import requests
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid
from accel_agent.db import queries
from accel_agent.db.models import Host, now
from accel_agent.records.compute_driver import CALL_DUE

_VERSION = re.compile(r"[0-9]{1,4}(\.[0-9]{1,4}){0,2}")


def _version(value: str, what: str) -> str:
    if not _VERSION.fullmatch(version := inputs.line(value, what)):
        raise Invalid(f"{what} must look like 10.0.0, unlike {inputs.shown(version)}")
    return version


class Running(bodies.Body):
    """With `stopping`, nova-compute is shutting down, and may come back with another driver."""

    libvirt_version: Annotated[str, bodies.checked_by(_version, pattern=f"^{_VERSION.pattern}$")]
    stopping: bodies.Flag = False


class Allocated(bodies.Body):
    """`profile` is the flavor's, or null when a resize begins. `migration` is that resize's."""

    profile: bodies.Name | None
    migration: bodies.Uuid | None = None


def bind(call: Call, node: str, instance: str, body: Allocated) -> Json:
    instance = inputs.uuid(instance, "the instance")
    call.operations.bind_allocation(node, instance, body.profile, body.migration)
    return requests.for_driver(call, instance, node)


def note(call: Call, node: str, body: Running) -> None:
    """Every node calls this each minute, so the conductor is told only of a change."""

    def store(session: Session) -> Host:
        host = queries.host_of_node(session, node)
        host.driver_due_at = now() if body.stopping else now() + CALL_DUE
        return host

    host = call.transact(store)
    if host.libvirt_version != body.libvirt_version and not body.stopping:
        call.operations.note_compute_driver(host.name, body.libvirt_version)
