"""Keep track of which hosts run our compute driver.

The driver calls the API every minute. Its silence alone proves nothing, since our API or Keystone
may be down. So the driver also puts a resource class into the inventory of Nova's root provider.
Nova's own driver replaces that inventory as it starts, and only that ends the fact.
"""

import random
from functools import partial

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.conductor.publishing import Publisher
from accel_agent.db import queries
from accel_agent.db.database import Database
from accel_agent.db.models import Host
from accel_agent.placement.client import Placement
from accel_agent.records import compute_driver
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

#: After an outage of the API every host is overdue, and each costs a call to Placement.
HOSTS_A_SWEEP = 10


class ComputeDrivers:
    def __init__(self, database: Database, placement: Placement, publisher: Publisher) -> None:
        self._database = database
        self._placement = placement
        self._publisher = publisher

    def note(self, host: str, libvirt_version: str, /) -> None:
        def store(session: Session) -> int:
            found = queries.lock_host(session, host)
            found.libvirt_version = libvirt_version
            return found.id

        host_id = self._database.transact(store)
        LOG.info("%s runs our compute driver, on libvirt %s", printable(host), libvirt_version)
        self._publisher.publish(host_id)

    def end_replaced(self) -> None:
        """Find the hosts that have gone back to Nova's driver, and mark them for publishing."""
        query = sa.select(Host).where(Host.has_our_driver)
        query = query.options(sa.orm.defer(Host.confirmed))
        hosts = self._database.transact(lambda session: session.scalars(query).all())
        overdue = list(filter(compute_driver.is_overdue, hosts))
        # A random choice keeps hosts that are switched off from using up every sweep.
        for host in random.sample(overdue, min(len(overdue), HOSTS_A_SWEEP)):
            if not (host.root_uuid and self._placement.has_our_driver(host.root_uuid)):
                self._database.transact(partial(_end, host.id))


def _end(host_id: int, session: Session) -> None:
    for host in filter(compute_driver.is_overdue, queries.lock_hosts(session, Host.id == host_id)):
        LOG.warning("%s no longer runs our compute driver", printable(host.name))
        host.libvirt_version = None
        for row in queries.devices_of(session, host):
            row.publish_soon()
