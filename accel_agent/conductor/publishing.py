"""Publish stored changes to Placement.

The host's agent does that in a pass. If the agent does not answer, the conductor withholds the
changed devices itself, and anything that would offer a device waits for the agent.
"""

from collections import Counter
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent import units
from accel_agent.common.errors import AccelError, PartlyDone, Unavailable
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, DeviceRow, Host
from accel_agent.placement.client import Placement, PlacementError
from accel_agent.placement.withholding import withhold
from accel_agent.records.holds import DISABLING, Hold
from accel_agent.rpc.interfaces import Agent, Agents
from accel_agent.rpc.messages import Effect
from accel_agent.units import nodes


class Publisher:
    def __init__(self, database: Database, placement: Placement, agents: Agents) -> None:
        self._database = database
        self._placement = placement
        self._agents = agents

    def agent_of(self, host: Host) -> Agent:
        if host.protocol is None:
            raise Unavailable(f"the agent on {host.name} has never reported")
        return self._agents(host.name, host.protocol)

    def living_agent_of(self, host: Host) -> Agent:
        """Like `agent_of`, but fails at once for a silent host, where a call would time out."""
        if host.last_seen and not host.alive:
            raise Unavailable(
                f"the agent on {host.name} was last heard at {host.last_seen} UTC", "agent_silent"
            )
        return self.agent_of(host)

    def publish(self, host_id: int) -> Effect:
        """Bring the host's providers up to date, and say how far that got.

        This never raises. A device that could not be updated keeps its `withhold_due`, so the next
        sweep tries again.
        """
        try:
            host, due = self._database.transact(lambda session: _read(session, host_id))
            try:
                self.living_agent_of(host).sync(False)
            except PartlyDone:
                _, after = self._database.transact(lambda session: _read(session, host_id))
                self._withhold(host, [row for row in after if Hold.PLACEMENT in row.holds])
            except AccelError as error:
                if not due:
                    return Effect(applied=False, note=f"stored; it waits for the agent: {error}")
                self._done(host, self._withhold(host, due))
                return Effect(applied=True, note=f"withheld by the conductor, because {error}")
            self._done(host, due)
        except AccelError as error:
            return Effect(applied=False, note=f"stored; it takes effect later, because {error}")
        return Effect(applied=True)

    def close_disabled(self, host_id: int) -> None:
        """Withhold what operators have disabled, without waiting for the agent."""
        host, due = self._database.transact(lambda session: _read(session, host_id))
        self._withhold(host, [row for row in due if not DISABLING.isdisjoint(row.holds)])

    def unpublished_hosts(self) -> list[int]:
        query = sa.select(DeviceRow.host_id).where(DeviceRow.withhold_due.is_not(None)).distinct()
        return self._database.transact(lambda session: list(session.scalars(query)))

    def _withhold(self, host: Host, due: list[DeviceRow]) -> list[DeviceRow]:
        """Reserve the devices' inventory. Returns the devices that Placement no longer offers."""
        expected = set()
        for uuid in {row.provider_uuid for row in due}:
            try:
                withhold(self._placement, uuid, partial(self._bound_units, host, uuid))
            except PlacementError as error:
                if error.http_status != 404:
                    raise
                # The provider does not exist. But a running agent may be about to create it, from
                # directives older than the change. So its devices keep their `withhold_due`.
                if host.alive:
                    expected.add(uuid)
        return [row for row in due if row.provider_uuid not in expected]

    def _bound_units(self, host: Host, provider: str) -> Counter[str]:
        """By resource class, the provider's units that are both bound and allocated.

        These units need not be reserved, because their allocations keep them from being offered.
        """
        query = sa.select(Attachment.claimed_node, Attachment.resource_class).join(
            Attachment.device
        )
        query = query.where(DeviceRow.host_id == host.id, Attachment.provider_uuid == provider)
        query = query.where(Attachment.request_id.is_not(None), ~Attachment.unallocated)
        bound = self._database.transact(lambda session: session.execute(query).all())
        on_nodes = nodes.count_bound_by_node((n, c) for n, c in bound if c and n is not None)
        return units.count_bound([name for _, name in bound]) + on_nodes

    def _done(self, host: Host, due: list[DeviceRow]) -> None:
        def forget(session: Session) -> None:
            queries.lock_hosts(session, Host.id == host.id)
            # A device that changed again meanwhile has another value in `withhold_due`, so this
            # statement leaves it due.
            session.execute(
                sa.update(DeviceRow)
                .where(DeviceRow.id.in_([row.id for row in due]))
                .where(DeviceRow.withhold_due.in_({row.withhold_due for row in due}))
                .values(withhold_due=None)
            )

        if due:
            self._database.transact(forget)


def _read(session: Session, host_id: int) -> tuple[Host, list[DeviceRow]]:
    host = session.get(Host, host_id)
    if host is None:
        raise Unavailable("the host was deleted")
    due = sa.select(DeviceRow).where(
        DeviceRow.host_id == host_id, DeviceRow.withhold_due.is_not(None)
    )
    return host, list(session.scalars(due))
