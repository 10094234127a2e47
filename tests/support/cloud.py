"""A conductor and agents in the test's process, on real Placement and a real database.

Calls between them pass through the RPC layer's encoding and JSON, but no broker. Every pass is
run by a new Agent unless the test keeps one, so a test that passes shows that none has state.
"""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import sqlalchemy as sa

from accel_agent.agent.agent import Agent
from accel_agent.common.errors import NoAnswer
from accel_agent.conductor.service import Conductor
from accel_agent.config import loading
from accel_agent.db import queries, schema
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, Base, Host, Profile, Request, now
from accel_agent.placement.client import Placement
from accel_agent.rpc import interfaces
from accel_agent.rpc.messages import PROTOCOL, Target
from accel_agent.rpc.transport import Caller, Endpoint
from accel_drivers.testing import Tree
from tests.support.processes import render_config
from tests.support.proxy import HttpProxy


def unique(prefix="node"):
    return f"{prefix}-{uuid4().hex[:8]}"


def new_uuid():
    return str(uuid4())


def placement_section(url):
    return {"auth_type": "admin_token", "token": "admin", "endpoint": url, "timeout": 120}


class _CompiledStatements:
    """One cache for all SQLite engines, since each test has a new engine."""

    def __init__(self):
        self._cache = sa.util.LRUCache(2000)

    def get(self, key):
        return self._cache.get(key[1:])  # A key starts with the engine's own dialect object.

    def __setitem__(self, key, compiled):
        self._cache[key[1:]] = compiled


_SQLITE_STATEMENTS = _CompiledStatements()
#: The bytes of a migrated, empty SQLite file. By date, since a migration stores the date.
_empty_sqlite = {}


def _create_tables(database):
    """A new SQLite file is a copy of the first, since migrating takes a fifth of a test's time."""
    engine = database.engine
    if engine.name != "sqlite":
        schema.upgrade(database)
        return
    file, today = Path(engine.url.database), now().date()
    if file.exists():
        schema.upgrade(database)
    elif today in _empty_sqlite:
        file.write_bytes(_empty_sqlite[today])
    else:
        schema.upgrade(database)
        _empty_sqlite[today] = file.read_bytes()
    engine.update_execution_options(compiled_cache=_SQLITE_STATEMENTS)


class Wire:
    """One RPC interface. `calls` has (method, JSON) of each call; `down` loses them all.

    `hook(method, deliver)` may delay, repeat or lose a call, and returns `deliver()`'s reply.
    """

    def __init__(self, interface, get_handler):
        self._interface = interface
        self._get_handler = get_handler
        self.client = Caller(self._send, PROTOCOL)
        self.calls = []
        self.down = False
        self.hook = None

    def _send(self, method, envelope, arguments):
        if self.down:
            raise NoAnswer("the other side did not answer in time")
        text = json.dumps([envelope, arguments])
        self.calls.append((method, text))

        def deliver():
            endpoint = Endpoint(self._interface, self._get_handler())
            return json.loads(json.dumps(getattr(endpoint, method)(*json.loads(text))))

        return self.hook(method, deliver) if self.hook else deliver()


class Clock:
    """The conductors' clock, which a test can put forward."""

    def __init__(self):
        self._offset = 0

    def __call__(self):
        return time.time() + self._offset

    def advance(self, seconds):
        self._offset += seconds


class Cloud:
    """`placement` is the test's own client. The product's calls go through `proxy`."""

    def __init__(self, placement, database_url, directory, config=""):
        self.placement = placement
        self.database_url = database_url
        self.directory = Path(directory)
        self.proxy = HttpProxy(placement.url)
        self.nodes = []
        self.clock = Clock()
        sections = {
            "database": {"connection": database_url, "sqlite_synchronous": False},
            "placement": placement_section(self.proxy.url),
            "agent": {"settle_time": 0},
            "api": {"auth_strategy": "noauth", "bind_port": 0},
        }
        self.config = render_config(sections) + config
        self.conf = self.read_config("")
        self.database = Database(self.conf)
        _create_tables(self.database)
        self.statements = []
        sa.event.listen(self.database.engine, "before_cursor_execute", self._note_statement)
        self.placement_client = Placement(self.conf)
        self.conductor = self.new_conductor()
        self.reports = Wire(interfaces.Reports, lambda: self.conductor.reports)
        self.operations = Wire(interfaces.Operations, lambda: self.conductor.operations).client

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            if node.agent:
                node.agent.stop()
        self.proxy.close()
        self.database.engine.dispose()

    def read_config(self, more):
        file = self.directory / f"{unique('accel')}.conf"
        file.write_text(self.config + more)
        return loading.read_files([str(file)])

    def new_conductor(self):
        return Conductor(
            self.conf, self.database, self.placement_client, self._agent_of, clock=self.clock
        )

    def add_node(self, name=None, *, root=None, root_name=None, config=""):
        """A host with a root provider, and an empty `tree` unless `root` is given."""
        name = name or unique()
        root_uuid = self.placement.create_root(root_name or name)
        node = Node(self, name, root or self.directory / unique("root"), root_uuid, config)
        self.nodes.append(node)
        return node

    def host(self, name):
        query = sa.select(Host).where(Host.name == name).options(sa.orm.undefer("*"))
        return self.database.transact(lambda session: session.scalar(query))

    def requests(self, **filters):
        """Each with its `attachment`. A filter names a field of either."""
        query = sa.select(Request).options(sa.orm.joinedload(Request.attachment))
        found = self.database.transact(lambda s: s.scalars(query.order_by(Request.id)).all())
        return [
            request
            for request in found
            if all(
                getattr(request, name, None) == value
                or getattr(request.attachment, name, None) == value
                for name, value in filters.items()
            )
        ]

    def attachments(self):
        query = sa.select(Attachment).order_by(Attachment.id)
        return self.database.transact(lambda session: session.scalars(query).all())

    def execute(self, statement):
        self.database.transact(lambda session: session.execute(statement))

    def new_requests(self, *groups):
        """Make a profile and its requests, as the API would. Returns their UUIDs."""
        groups = [{key: str(value) for key, value in group.items()} for group in groups]

        def create(session):
            profile = Profile(uuid=new_uuid(), name=unique("profile"), groups=groups)
            requests = [
                Request(uuid=new_uuid(), profile=profile, group_index=index)
                for index, group in enumerate(groups)
                for key, amount in group.items()
                if key.startswith("resources:")
                for _ in range(int(amount))
            ]
            session.add_all(requests)
            return tuple(request.uuid for request in requests)

        return self.database.transact(create)

    def lose_database(self):
        def wipe(session):
            for table in reversed(Base.metadata.sorted_tables):
                session.execute(table.delete())

        self.database.transact(wipe)

    def backup(self):
        """Of an SQLite database, for `restore`."""
        copy = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(self.database.engine.url.database)) as live:
            live.backup(copy)
        return copy

    def restore(self, backup, restart=True):
        with closing(sqlite3.connect(self.database.engine.url.database)) as live:
            backup.backup(live)
        if restart:
            self.conductor = self.new_conductor()

    def _agent_of(self, host, protocol):
        for node in self.nodes:
            if node.name == host:
                return node.wire.client
        nobody = Wire(interfaces.Agent, None)
        nobody.down = True
        return nobody.client

    def _note_statement(self, connection, cursor, statement, *_):
        if not statement.startswith("BEGIN"):
            self.statements.append(statement)


class Node:
    """Change `name`, `config` or `tree` between passes. `wire` carries the conductor's calls."""

    def __init__(self, cloud, name, root, root_uuid, config):
        self.cloud = cloud
        self.name = name
        self.tree = Tree(Path(root))
        self.root_uuid = root_uuid
        self.config = config
        self.agent = None
        self.wire = Wire(interfaces.Agent, lambda: self.agent or self.new_agent())

    def new_agent(self, reports=None):
        """`reports` is the Wire to another conductor than the cloud's."""
        own = render_config({"DEFAULT": {"host": self.name}, "agent": {"root": self.tree.path}})
        conf = self.cloud.read_config(own + self.config)
        conductor = (reports or self.cloud.reports).client
        guests = "libvirt_uri" in self.config
        return Agent(conf, self.cloud.placement_client, conductor, guests=guests)

    def keep_agent(self):
        """For hardware work that goes on after a pass, and for speed."""
        self.agent = self.new_agent()
        return self.agent

    def sync(self, audit=False):
        return (self.agent or self.new_agent()).run_pass(audit)

    def providers(self):
        """From Placement, without the root. Those of this host go by device or group name."""
        return {name: self.cloud.placement.complete(p) for name, p in self._listed().items()}

    def provider(self, name):
        """providers()[name], without reading the others."""
        return self.cloud.placement.complete(self._listed()[name])

    def _listed(self):
        tree = self.cloud.placement.listed(self.root_uuid)
        suffix = f"@{self.name}"
        return {p["name"].removesuffix(suffix): p for p in tree if p["parent_provider_uuid"]}

    def offered(self):
        """total - reserved, for each provider that has inventory."""
        return {
            name: sum(stock["total"] - stock["reserved"] for stock in inventories.values())
            for name, provider in self._listed().items()
            if (inventories := self.cloud.placement.inventories(provider["uuid"]))
        }

    def devices(self):
        """From the database, by name, with their bindings."""
        host = self.cloud.host(self.name)
        rows = self.cloud.database.transact(lambda session: queries.devices_of(session, host))
        return {row.name: row for row in rows}

    def targets(self, requests, provider_uuid, instance):
        return tuple(
            Target(
                request_uuid=request,
                instance_uuid=instance,
                provider_uuid=provider_uuid,
                hostname=self.name,
            )
            for request in requests
        )

    def claim(self, name, amount=1, instance=None):
        """Allocate in Placement, as the scheduler would. Returns the instance, or None."""
        instance, uuid = instance or new_uuid(), self._listed()[name]["uuid"]
        resources = {uuid: dict.fromkeys(self.cloud.placement.inventories(uuid), amount)}
        return instance if self.cloud.placement.claim(instance, resources) else None

    def boot(self, name, amount=1, **profile):
        """Claim and bind, as Nova would. Returns the instance."""
        instance, provider = self.claim(name, amount), self.provider(name)
        assert instance, f"Placement does not offer {amount} of {name}"
        [resource_class] = provider.inventories
        requests = self.cloud.new_requests({f"resources:{resource_class}": amount, **profile})
        self.cloud.operations.bind(self.targets(requests, provider.uuid, instance))
        return instance

    def delete(self, instance):
        """Requests first and then allocations, as Nova does."""
        requests = self.cloud.requests(instance_uuid=instance)
        self.cloud.operations.unbind(tuple(request.uuid for request in requests), True)
        self.cloud.placement.release(instance)
