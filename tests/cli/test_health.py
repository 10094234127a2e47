"""`accel-manage health`, against running services."""

import signal
import sys

from accel_agent.common import probes
from accel_drivers.testing import Tree
from tests.support.cloud import unique
from tests.support.processes import Process, wait_until
from tests.support.proxy import TcpProxy
from tests.support.services import Services

STUCK = (
    "from accel_agent.common import service; service.run_until_stopped(lambda: False, lambda: 'x')"
)


def health(service, tmp_path, *arguments):
    command = ["accel-manage", "health", "--pid", service.pid, *arguments]
    with Process(command, tmp_path / "health.log") as probe:
        return probe.wait(), probe.log.strip()


def becomes(service, ready):
    service.wait_for(lambda: [answer.ready for answer in probes.ask(service.pid)] == [ready])


def test_health_follows_the_services(placement, transport_url, tmp_path):
    host, tree = unique(), Tree(tmp_path / "root")
    tree.add_gpu("0000:3b:00.0")
    with (
        TcpProxy(transport_url) as broker,
        Services(tmp_path, broker.url, f"sqlite:///{tmp_path}/db", placement.url) as services,
    ):
        agent = services.agent(host, tree.path, agent={"interval": 1})
        conductor = services.conductor()
        agent.wait_for_log("no root provider")
        status, said = health(agent, tmp_path)
        assert (status, "no root provider" in said) == (1, True)
        assert health(agent, tmp_path, "--live")[0] == 0

        placement.create_root(host)
        becomes(agent, ready=True)
        assert health(agent, tmp_path) == (0, "accel-agent: 1 device, 0 withheld")
        assert health(conductor, tmp_path) == (0, "accel-conductor: serving")

        # Without this directory, no driver of PCI devices can look.
        devices = tree.path / "sys/bus/pci/devices"
        hidden = devices.rename(devices.with_name("hidden"))
        becomes(agent, ready=False)
        status, said = health(agent, tmp_path)
        assert (status, "driver gpu failed" in said) == (1, True)
        assert health(agent, tmp_path, "--live")[0] == 0
        hidden.rename(devices)
        becomes(agent, ready=True)

        agent.signal(signal.SIGSTOP)
        assert health(agent, tmp_path, "--live") == (1, f"process {agent.pid} does not answer")
        agent.kill()
        assert health(agent, tmp_path, "--live")[0] == 1

        broker.refuse()
        broker.cut()
        becomes(conductor, ready=False)


def test_a_service_that_makes_no_progress_is_not_live(tmp_path):
    with Process([sys.executable, "-c", STUCK], tmp_path / "log") as service:
        wait_until(lambda: any(not answer.live for answer in probes.ask(service.pid)))
        status, said = health(service, tmp_path, "--live")
    assert (status, "stuck" in said) == (1, True)
