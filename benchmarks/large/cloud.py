"""The servers of the large cloud. `accel-api` and Placement are metered processes."""

import contextlib
import re
import tempfile
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from accel_agent.common.names import NOVA_PROFILE
from accel_agent.db import heartbeats
from benchmarks import stack
from benchmarks.large import filling
from benchmarks.meters import Meter
from benchmarks.output import progress
from benchmarks.systems import A_DAY
from tests.horizon.sample_cloud import NovaStandIn
from tests.support import gpu_hosts
from tests.support.api import Api
from tests.support.cloud import Cloud, placement_section
from tests.support.databases import MariaDB
from tests.support.processes import render_config
from tests.support.services import Services


class LargeCloud(contextlib.ExitStack):
    """Its conductor and the first rack's agents run in this process, without a broker."""

    def start(self, database):
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="accel-bench")))
        roles = ("api", "placement", "database", "horizon")
        self.meters = {role: Meter(self.directory / role) for role in roles}
        kind = stack.DATABASES[database]
        servers = {each: self.enter_context(each()) for each in {MariaDB, kind}}
        servers[MariaDB].execute(f"SET GLOBAL innodb_buffer_pool_size = {2 * 2**30}")
        servers[MariaDB].execute(f"SET GLOBAL innodb_log_file_size = {2**30}")
        for server in servers.values():
            self.meters["database"].watch(server.process)
        [(banner,)] = servers[kind].execute("SELECT version()")
        self.version = f"{kind.__name__} {re.search('[0-9.]+', banner)[0]}"
        self.placement_url = servers[MariaDB].new_database()
        worker = stack.PlacementWorker(self.placement_url, self.meters["placement"])
        placement = self.enter_context(worker)
        # The copied hosts never report, and must not count as silent.
        config = render_config({"agent": {"interval": A_DAY}})
        self.cloud = self.enter_context(
            Cloud(placement, servers[kind].new_database(), self.directory, config)
        )
        # Like this cloud's Placement, the stand-in for Nova checks no token.
        self.nova = self.enter_context(NovaStandIn())
        self._with_nova = {"nova": placement_section(self.nova.url)}
        self.local_api = Api(self.cloud, self.cloud.read_config(render_config(self._with_nova)))

    def make_hosts(self, racks):
        progress("Reporting and binding one rack")
        self.enter_context(gpu_hosts.stand_ins())
        self.nodes, self.profiles = filling.make_rack(self.local_api)
        for number, name in enumerate(self.profiles.values()):
            size = {"vcpus": 8, "ram": 32768, "extra_specs": {NOVA_PROFILE: name}}
            self.nova.flavors[name] = {"id": name, "name": f"g{number}.large"} | size
        # It records whose each attachment is.
        self.cloud.conductor.sweep()
        progress(f"Copying it to {racks} racks")
        filling.copy_rack(self.cloud.database_url, filling.OUR_TABLES, racks)
        filling.copy_rack(self.placement_url, filling.PLACEMENTS_TABLES, racks)
        _analyse(self.placement_url, filling.PLACEMENTS_TABLES)
        _analyse(self.cloud.database_url, filling.OUR_TABLES)

    def make_history(self, attachments):
        progress(f"Adding {attachments:,} ended attachments")
        filling.add_ended_attachments(self.cloud.database.engine, attachments)
        _analyse(self.cloud.database_url, ["attachments", "charges"])

    def beat(self):
        """This cloud's conductor is no service, and without a heartbeat no profile would fit."""
        self.cloud.database.transact(partial(heartbeats.beat, "the benchmark's"))

    @contextlib.contextmanager
    def served_api(self, **sections):
        urls = "fake://", self.cloud.database_url, self.cloud.placement.url
        with Services(self.directory, *urls) as services:
            yield stack.Api(services, self.meters["api"], **self._with_nova | sections)


def _analyse(url, tables):
    """As the servers would do by themselves, given time."""
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    verb = "ANALYZE" if engine.name == "postgresql" else "ANALYZE TABLE"
    with engine.begin() as connection:
        connection.exec_driver_sql(f"{verb} {', '.join(tables)}")
