"""The fleet's processes and made-up hosts, and the faults that can be done to them."""

import contextlib
import itertools
import sys
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import amqp
import sqlalchemy as sa

from accel_agent.db import models
from accel_drivers.testing import Tree
from benchmarks import meters
from benchmarks.stack import Api, gpu_address, query, start_conductor
from tests.support import releases
from tests.support.cloud import new_uuid, placement_section
from tests.support.processes import CHECKOUT, LOOPBACK, Process
from tests.support.services import Services

DEVICES = 8
#: An agent has five threads, and too many in one process would fight over the interpreter.
HOSTS_A_PROCESS = 100


class Pass(NamedTuple):
    host: str
    start: float
    end: float
    ok: bool


@dataclass
class Host:
    name: str
    tree: Tree
    config_file: str
    #: The addresses of every card that it has had.
    cards: list


def device_name(address):
    return f"gpu_{address}"


class Fleet:
    """Everything that it starts ends with `stack`."""

    def __init__(self, stack, size, interval, commit=None):
        """With `commit`, the services are those of that earlier release."""
        self.stack = stack
        self.interval = interval
        self.database_url = stack.database.new_database()
        transport_url = stack.broker.new_vhost()
        self._vhost = transport_url.rpartition("/")[2]
        self._services = stack.enter_context(
            Services(stack.new_directory(), transport_url, self.database_url, stack.placement.url)
        )
        # The tests' settings are more patient than the defaults, which would hide overload.
        self._services.sections |= {
            "placement": _default_placement(stack.placement.url),
            "agent": {"interval": interval},
            "oslo_messaging_rabbit": {},
        }
        own = {role: stack.new_meter() for role in ("agent", "conductor", "api")}
        self.meters = own | stack.meters
        self._source = self._use_release(commit, own.values()) if commit else CHECKOUT
        self._pass_log = stack.directory / "passes"
        self._pass_log.touch()
        self._unread = stack.enter_context(self._pass_log.open())
        self._half_line = ""
        self.passes = []
        self._agent_processes = []
        stack.callback(self.kill_agents)
        self._conductors = {}
        for name in ("conductor-1", "conductor-2"):
            self.start_conductor(name)
        self.api = Api(self._services, self.meters["api"])
        workers = itertools.cycle(stack.placements)
        self.hosts = [self._add_host(f"host-{n:05}", next(workers)) for n in range(size)]
        self.batches = [
            self.hosts[first : first + HOSTS_A_PROCESS] for first in range(0, size, HOSTS_A_PROCESS)
        ]

    def _use_release(self, commit, own_meters):
        """Make the release's own tables, and run its code from now on. Returns its checkout."""
        release = releases.install(commit, self.stack.new_directory())
        for meter in own_meters:
            meter.env["PYTHONPATH"] = f"{meter.env['PYTHONPATH']}:{release / 'installed'}"
        self.database_url = self.stack.database.new_database()
        database = self._services.database_section = {"connection": self.database_url}
        env = {"PYTHONPATH": release / "installed"}
        self._services.start("accel-manage", "db", "sync", env=env, database=database).check()
        return release / "source"

    def _add_host(self, name, placement):
        placement.create_root(name)
        tree = Tree(self.stack.directory / name)
        tree.set_machine_id(new_uuid().replace("-", ""))
        cards = [tree.add_gpu(gpu_address(number)) for number in range(DEVICES)]
        file = self._services.config_file(
            DEFAULT={"host": name},
            agent={"root": tree.path},
            placement=_default_placement(placement.url),
        )
        return Host(name, tree, file, cards)

    def start_agents(self, batch):
        files = [host.config_file for host in batch]
        command = [sys.executable, "-m", "benchmarks.fleet.agents", self._pass_log, *files]
        log_file = self.stack.directory / f"agents-{batch[0].name}.log"
        process = Process(command, log_file, env=self.meters["agent"].env, cwd=self._source)
        self._agent_processes.append(self.meters["agent"].watch(process))

    def kill_agents(self):
        self.meters["agent"].cpu()
        while self._agent_processes:
            self._agent_processes.pop().kill()

    def skip_to_silence(self):
        """Date the hosts' last reports a day back, which saves waiting for three intervals."""
        then = models.now() - timedelta(days=1)
        hosts = sa.table("hosts", sa.column("last_seen"), sa.column("last_report"))
        with sa.create_engine(self.database_url, poolclass=sa.NullPool).begin() as connection:
            connection.execute(sa.update(hosts).values(last_seen=then, last_report=then))
            if self._source == CHECKOUT:
                connection.execute(sa.text("UPDATE hosts SET awaited_since = NULL"))

    def count_unwithheld(self):
        """The hosts that are not marked as silent, or whose providers are not yet written."""
        due = "SELECT host_id FROM devices WHERE withhold_due IS NOT NULL"
        count = f"SELECT COUNT(*) FROM hosts WHERE NOT silent OR id IN ({due})"
        return query(self.database_url, count)[0][0]

    def start_conductor(self, name):
        meter = self.meters["conductor"]
        self._conductors[name] = start_conductor(self._services, meter, DEFAULT={"host": name})

    def kill_conductor(self, name):
        self.meters["conductor"].cpu()
        self._conductors.pop(name).kill()

    def restart_broker(self):
        self.meters["broker"].cpu()
        self.stack.broker.stop()
        self.stack.broker.start()
        self.meters["broker"].watch(self.stack.broker.process)

    def queues(self):
        """As the management API lists them. `messages` includes the unacknowledged ones."""
        return self.stack.broker.manage("GET", f"queues/{self._vhost}?enable_queue_totals=true")

    def unconsumed(self, queues):
        """Those of these names that have no consumer, or no queue."""
        address, consumed = f"{LOOPBACK}:{self.stack.broker.port}", set()
        with amqp.Connection(address, virtual_host=self._vhost) as connection:
            channel = connection.channel()  # It opens itself again after an error.
            for name in queues:
                with contextlib.suppress(amqp.NotFound):
                    if channel.queue_declare(name, passive=True).consumer_count:
                        consumed.add(name)
        return [name for name in queues if name not in consumed]

    def read_meters(self):
        return meters.read(self.meters)

    def passed_since(self, moment):
        """For each host that has begun and finished a pass since then, when it first did."""
        for process in (*self._agent_processes, *self._conductors.values()):
            if not process.running:
                raise RuntimeError(f"{process.command[:3]} exited:\n{process.log[-4000:]}")
        *lines, self._half_line = (self._half_line + self._unread.read()).split("\n")
        for line in lines:
            host, start, end, result = line.split()
            self.passes.append(Pass(host, float(start), float(end), result == "ok"))
        return {p.host: p.end for p in reversed(self.passes) if p.ok and p.start >= moment}


def _default_placement(url):
    return {name: value for name, value in placement_section(url).items() if name != "timeout"}
