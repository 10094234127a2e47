"""The shipped services as processes: outages of each neighbour, signals, and systemd's protocol.

Starting a process is what costs time, so the tests share one agent and one conductor, and each
leaves them working.
"""

import contextlib
import itertools
import re
import signal
import socket
import threading

import pytest
import sqlalchemy as sa

from accel_agent.api.accel.service_checks import Check
from accel_agent.common.errors import Unavailable
from accel_agent.config import loading
from accel_agent.db.models import DeviceRow
from accel_agent.rpc.messages import PROTOCOL
from accel_agent.rpc.transport import Broker
from accel_drivers.testing import Tree
from tests.support.cloud import unique
from tests.support.hosts import GPU_A, A
from tests.support.placement_tables import PlacementTables
from tests.support.processes import Process, free_port, wait_until
from tests.support.proxy import Drop, Hang, HttpProxy, TcpProxy
from tests.support.services import Services

FAILED, RECOVERED = "failed, and will be tried again: ", "works again"
PATIENCE = 120


class Systemd:
    """Receives what a service would tell systemd."""

    def __init__(self):
        name = unique("accel-test-notify")
        self.env = {"NOTIFY_SOCKET": f"@{name}"}
        self.lines = []
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(f"\0{name}")
        threading.Thread(target=self._receive, daemon=True).start()

    def _receive(self):
        while message := self._socket.recv(4096):
            self.lines += message.decode().splitlines()
        self._socket.close()

    def close(self):
        self._socket.shutdown(socket.SHUT_RDWR)

    def wait_for(self, pattern):
        """For a line that is sent from now on."""
        start = len(self.lines)
        wait_until(
            lambda: any(re.fullmatch(pattern, x) for x in self.lines[start:]), PATIENCE, pattern
        )


class Site:
    """A host of eight GPUs, one of them failed, with a proxy in front of each neighbour."""

    def __init__(self, stack, directory, placement, transport_url, database_url):
        self.placement = stack.enter_context(HttpProxy(placement.url))
        self.broker = stack.enter_context(TcpProxy(transport_url))
        self.database = stack.enter_context(TcpProxy(database_url))
        self.tables = stack.enter_context(contextlib.closing(PlacementTables(placement)))
        self.agents_systemd = stack.enter_context(contextlib.closing(Systemd()))
        self.conductors_systemd = stack.enter_context(contextlib.closing(Systemd()))
        self.services = stack.enter_context(
            Services(directory, self.broker.url, database_url, self.placement.url)
        )
        self.services.sections["DEFAULT"]["rpc_response_timeout"] = 4
        self.services.sections["placement"]["timeout"] = 4
        self.services.sections["agent"] |= {"interval": 1, "hotplug_subsystems": ""}
        self.host, self.tree = unique(), Tree(directory / "root")
        self.root = placement.create_root(self.host)
        for address in [A, *(f"0000:1{number}:00.0" for number in range(7))]:
            self.tree.add_gpu(address)
        self.tree.set_aer("0000:10:00.0", fatal=1)

    def start_agent(self):
        self.agent = self.services.agent(self.host, self.tree.path, env=self.agents_systemd.env)

    def start_conductor(self):
        database, env = {"connection": self.database.url}, self.conductors_systemd.env
        self.conductor = self.services.start("accel-conductor", env=env, database=database)

    def offered(self):
        providers = self.tables.providers(self.root).values()
        return {p.name.removesuffix(f"@{self.host}"): p.offered for p in providers}

    def wait_until_well(self):
        self.agents_systemd.wait_for("STATUS=8 devices, 1 withheld")
        assert sorted(self.offered().values()) == [0, *[1] * 7]
        count = sa.select(sa.func.count(DeviceRow.id))
        assert self.services.database.transact(lambda session: session.scalar(count)) == 8

    @contextlib.contextmanager
    def outage(self):
        """Afterwards the agent must recover, having logged only changes of state."""
        start = len(self.agent.log)
        yield
        self.wait_until_well()
        log = self.agent.log[start:]
        states = re.findall(rf"The pass of \S+ (?:{FAILED})?(.*)", log)
        assert RECOVERED in states
        assert all(one != next_ for one, next_ in itertools.pairwise(states))
        others = [line for line in log.splitlines() if not re.search("The pass of|gpu", line)]
        assert others == []


@pytest.fixture(scope="module")
def site(tmp_path_factory, placement, rabbitmq, mariadb):
    """Started in the worst order: with Placement and the broker refusing."""
    with contextlib.ExitStack() as stack:
        directory = tmp_path_factory.mktemp("site")
        site = Site(stack, directory, placement, rabbitmq.new_vhost(), mariadb.new_database())
        site.placement.hook = lambda request: Drop()
        site.broker.refuse()
        site.start_conductor()
        site.start_agent()
        site.agent.wait_for_log("Placement cannot be reached")
        site.conductor.wait_for_log("Reaching the broker failed")
        site.placement.reset()
        site.broker.forward()
        site.wait_until_well()
        yield site


def test_services_that_started_before_their_neighbours_are_ready_and_feed_the_watchdog(site):
    site.conductors_systemd.wait_for("STATUS=serving")
    assert site.conductor.log.count("the broker cannot be reached") == 1
    for systemd in (site.agents_systemd, site.conductors_systemd):
        systemd.wait_for("WATCHDOG=1")
        wait_until(lambda lines=systemd.lines: lines.count("READY=1") == 1, PATIENCE)


@pytest.mark.parametrize("fault", [Drop(after=True), Hang()], ids=["dying", "hanging"])
def test_placement_failing(site, fault):
    with site.outage():
        site.placement.reset()
        site.placement.hook = lambda request: fault
        site.agents_systemd.wait_for("STATUS=.*waiting: Placement cannot be reached.*")
        site.agents_systemd.wait_for("WATCHDOG=1")
        site.placement.reset()


@pytest.mark.parametrize("fault", ["refuse", "hang"])
def test_the_broker_failing_still_lets_the_agent_withhold(site, fault):
    with site.outage():
        getattr(site.broker, fault)()
        site.tree.remove(A)
        wait_until(lambda: site.offered()[GPU_A] == 0, PATIENCE)
        site.conductors_systemd.wait_for("STATUS=waiting: the broker .*")
        site.agents_systemd.wait_for("STATUS=.*waiting: the broker .*")
        site.tree.add_gpu(A)
        site.broker.forward()
    site.conductors_systemd.wait_for("STATUS=serving")


@pytest.mark.slow
@pytest.mark.parametrize("state", ["ok", "down", "slow", "refusing"])
def test_the_status_tells_a_real_brokers_troubles_apart(site, transport_url, state):
    url = transport_url + "-absent" * (state == "refusing")
    with TcpProxy(url) as proxy:
        file = site.services.config_file(DEFAULT={"transport_url": proxy.url})
        broker = Broker(loading.read_files([str(file)]), for_api=True)
        if state != "refusing":
            broker.check()
        {"down": proxy.refuse, "slow": proxy.hang}.get(state, proxy.forward)()
        check = Check(broker, broker.check, 0.5 if state == "slow" else PATIENCE)
        assert check.finish().state == state
        proxy.forward()
        broker.close()


@pytest.mark.parametrize("fault", ["refuse", "hang"])
def test_the_database_failing(site, fault):
    with site.outage():
        getattr(site.database, fault)()
        words = "the database cannot be used" if fault == "refuse" else "the conductor did not"
        site.agents_systemd.wait_for(f"STATUS=.*waiting: {words}.*")
        # What was in flight is lost, as when the server dies in the middle of a request.
        site.database.cut()
        site.database.forward()
    assert "Traceback" not in site.conductor.log


def test_the_conductor_hanging_and_then_killed_in_the_middle_of_a_report(site):
    with site.outage():
        site.database.hang()
        site.agents_systemd.wait_for("STATUS=.*waiting: the conductor did not answer in time")
        site.conductor.kill()
        site.database.forward()
        site.start_conductor()


def test_the_agent_killed_between_two_writes(site, placement):
    uuid = next(u for u, p in site.tables.providers(site.root).items() if GPU_A in p.name)
    site.placement.after_hook = lambda r: r.path.endswith(f"{uuid}/traits") and site.agent.kill()
    placement.delete(f"/resource_providers/{uuid}")
    wait_until(lambda: not site.agent.running, PATIENCE)
    assert site.offered()[GPU_A] == 0
    site.placement.reset()
    site.start_agent()
    site.wait_until_well()


def test_sighup_takes_good_selectors_and_keeps_the_old_ones_over_bad(site):
    file = site.agent.config_file
    original = file.read_text()

    def reload(more):
        file.write_text(original + more)
        site.agent.signal(signal.SIGHUP)

    reload(f"[gpu]\nexclude = {A}\n")
    site.agents_systemd.wait_for("STATUS=8 devices, 2 withheld")
    for count, bad in enumerate(["[gpu]\nexclude = nvidia\n", "[gpu\n"], 1):
        reload(bad)
        site.agent.wait_for_log("Kept the old drivers and selectors", count=count)
    passes = len(site.placement.requests)
    wait_until(lambda: len(site.placement.requests) > passes + 3, PATIENCE)
    assert site.offered()[GPU_A] == 0
    reload("")
    site.wait_until_well()


def test_once_exits_with_1_if_anything_failed_and_with_2_for_bad_configuration(site, placement):
    def once(root, **sections):
        sections["DEFAULT"] = {"rpc_response_timeout": 60}
        return site.services.agent(host, root, "--once", **sections)

    host = unique()
    process = once(site.tree.path)
    assert process.wait() == 1
    assert f"accel-agent: Placement has no root provider named {host}" in process.log
    placement.create_root(host)
    blind = site.tree.path.with_name("blind")
    (blind / "sys").mkdir(parents=True)
    process = once(blind, placement={"timeout": 60})
    assert process.wait() == 1
    assert "could not look" in process.log
    assert once(site.tree.path, gpu={"include": "nvidia"}).wait() == 2


def test_the_watchdog_is_starved_while_a_pass_is_stuck(site):
    """And SIGTERM ends that process all the same."""
    script = (
        "from accel_agent.agent import agent; from accel_agent.cli.agent import main; "
        "agent._STALL_TIME = 0; main()"
    )
    with HttpProxy(site.placement.url) as stuck, contextlib.closing(Systemd()) as systemd:
        stuck.hook = lambda request: Hang()
        file = site.services.config_file(
            DEFAULT={"host": unique()},
            agent={"root": site.tree.path, "scan_timeout": 1},
            placement={"endpoint": stuck.url, "timeout": 3600},
        )
        command = ["python", "-c", script, "--config-file", file]
        with Process(command, file.with_suffix(".log"), env=systemd.env) as agent:
            agent.wait_for(lambda: stuck.requests and "WATCHDOG=1" in systemd.lines)
            agent.wait_for(lambda: systemd.lines[-5:] == ["STATUS=starting"] * 5)
            assert agent.stop(PATIENCE) == 0


def test_a_refusing_broker_is_an_error_of_its_own_and_no_timeout(site):
    closed = {"transport_url": f"rabbit://guest:guest@127.0.0.1:{free_port()}/"}
    file = site.services.config_file(DEFAULT=closed | {"rpc_response_timeout": PATIENCE})
    conf = loading.read_files([str(file)])
    with pytest.raises(Unavailable, match="the broker cannot be reached"):
        Broker(conf).agent(site.host, PROTOCOL).sync(False)


def test_sigterm_stops_both_while_every_neighbour_hangs(site):
    """It comes last, since it leaves nothing running."""
    site.broker.hang()
    site.database.hang()
    site.placement.reset()
    site.placement.hook = lambda request: Hang()
    site.agents_systemd.wait_for("STATUS=.*waiting: .*")
    # One that is still there after this long is killed, and its status is then not 0.
    assert (site.agent.stop(30), site.conductor.stop(30)) == (0, 0)
    for systemd in (site.agents_systemd, site.conductors_systemd):
        wait_until(lambda lines=systemd.lines: "STOPPING=1" in lines)
