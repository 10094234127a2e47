"""The metered neighbours that every benchmark runs on."""

import contextlib
import re
import sys
import tempfile
from pathlib import Path

import requests
import sqlalchemy as sa

from accel_agent.standalone.placement import ONE_GRANT_SETTINGS
from benchmarks.meters import Meter
from tests.support.databases import MariaDB, PostgreSQL
from tests.support.environments import GUEST_PATH
from tests.support.placement import PlacementClient
from tests.support.processes import LOOPBACK, Server, free_port, render_config
from tests.support.rabbitmq import RabbitMQ

DATABASES = {"mariadb": MariaDB, "postgresql": PostgreSQL}
PLACEMENT_THREADS = 4


class PlacementWorker(Server, PlacementClient):
    """One process of Placement, which grants no unit twice, and has `settings` besides."""

    def __init__(self, database_url, meter, settings=()):
        self._port = free_port()
        super().__init__(f"http://{LOOPBACK}:{self._port}")
        self._meter = meter
        self._sections = {
            "api": {"auth_strategy": "noauth2"},
            "placement_database": {"connection": database_url, "sync_on_startup": True},
        }
        for group, name, value in (*ONE_GRANT_SETTINGS, *settings):
            self._sections.setdefault(group, {})[name] = value

    def start(self):
        (self.directory / "placement.conf").write_text(render_config(self._sections))
        serve = [sys.executable, GUEST_PATH / "serve_wsgi.py", "placement.wsgi.api"]
        env = {**self._meter.env, "OS_PLACEMENT_CONFIG_DIR": self.directory}
        self.process = self.spawn([*serve, self._port, PLACEMENT_THREADS], "placement.log", env)
        self._meter.watch(self.process).wait_for_port(self._port)


class Stack(contextlib.ExitStack):
    """RabbitMQ, a database server, and Placement. `meters` has one Meter for each."""

    def __init__(self, database="mariadb", placement_workers=1):
        super().__init__()
        self._database_class = DATABASES[database]
        self._placement_workers = placement_workers

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    def _start(self):
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="accel-bench")))
        self.meters = {role: self.new_meter() for role in ("placement", "database", "broker")}
        # Placement stays on MariaDB, because version 16 cannot write allocations with psycopg 3.
        servers = {kind: self.enter_context(kind()) for kind in {MariaDB, self._database_class}}
        for server in servers.values():
            self.meters["database"].watch(server.process)
        self.database = servers[self._database_class]
        self.broker = self.enter_context(RabbitMQ())
        self.meters["broker"].watch(self.broker.process)
        self._placement_database = servers[MariaDB].new_database()
        self.placements = [
            self.enter_context(self.new_placement()) for _ in range(self._placement_workers)
        ]
        self.placement = self.placements[0]

    def new_directory(self):
        return Path(tempfile.mkdtemp(dir=self.directory))

    def new_meter(self):
        return Meter(self.new_directory() / "counters")

    def new_placement(self, settings=(), meter=None):
        meter = meter or self.meters["placement"]
        return PlacementWorker(self._placement_database, meter, settings)

    def ask_placement(self, statement, **parameters):
        """Read Placement's tables, which adds nothing to its calls or its CPU time."""
        return query(self._placement_database, statement, **parameters)

    def analyse(self, database_url):
        """The private PostgreSQL has no autovacuum, and would keep its plans for empty tables."""
        if self._database_class is PostgreSQL:
            with sa.create_engine(database_url, poolclass=sa.NullPool).begin() as connection:
                connection.execute(sa.text("ANALYZE"))

    def versions(self):
        [(banner,)] = self.database.execute("SELECT version()")
        database = f"{self._database_class.__name__} {re.search('[0-9.]+', banner)[0]}"
        return [database, f"RabbitMQ {self.broker.manage('GET', 'overview')['rabbitmq_version']}"]


def query(database_url, statement, **parameters):
    with sa.create_engine(database_url, poolclass=sa.NullPool).connect() as connection:
        return connection.execute(sa.text(statement), parameters).all()


def start_conductor(services, meter, **sections):
    conductor = services.start(
        "accel-conductor", env=meter.env, database=services.database_section, **sections
    )
    meter.watch(conductor).wait_for_log("Serving RPC", count=2)
    return conductor


class Api:
    """Starts `accel-api`, and calls it as an administrator."""

    def __init__(self, services, meter, **sections):
        sections = {
            "database": services.database_section,
            "api": {"bind_port": free_port()},
        } | sections
        port = sections["api"]["bind_port"]
        self.url = f"http://{LOOPBACK}:{port}/v2"
        process = services.start("accel-api", env=meter.env, **sections)
        meter.watch(process).wait_for_port(port)

    def call(self, method, path, body=None):
        with requests.Session() as http:
            http.trust_env = False
            headers = {"X-Auth-Token": "admin"}
            reply = http.request(method, self.url + path, json=body, headers=headers, timeout=600)
        if not reply.ok:
            raise requests.HTTPError(f"{reply.status_code} {reply.text}", response=reply)
        return reply.json() if reply.content else None


def gpu_address(number):
    return f"0000:{0x10 + number // 32:02x}:{number % 32:02x}.0"
