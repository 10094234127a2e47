"""One guest for all tests, with the shipped unit. Its neighbours run on the host's loopback."""

import time
from urllib.parse import urlsplit

import pytest

from tests.support.cloud import placement_section
from tests.support.processes import CHECKOUT, LOOPBACK, render_config, wait_until
from tests.support.proxy import HttpProxy
from tests.support.services import Services
from tests.vm import image
from tests.vm.control import ControlPlane
from tests.vm.machine import EDGE_TPU_PATH, HOST_ADDRESS, PATIENCE, Machine
from tests.vm.names import DROP_INS, EDGE_TPU, VIRSH

HOST = "guest"


class Guest:
    """`proxy` carries the agent's requests to Placement."""

    def __init__(self, machine, control, proxy, sections):
        self.machine = machine
        self.control = control
        self.proxy = proxy
        self.run = machine.run
        self._sections = sections

    def configure(self, sections, *drop_ins):
        # With a day between timed passes, only an event can explain what a test sees.
        sections = {**self._sections, "agent": {"interval": 86400, "settle_time": 10}, **sections}
        self.machine.write("/etc/accel-agent/accel-agent.conf", render_config(sections))
        self.run(f"rm -rf {DROP_INS}")
        for name in drop_ins:
            self.machine.write(f"{DROP_INS}/{name}", (CHECKOUT / "etc/systemd" / name).read_text())
        self.run("chown root:accel /etc/accel-agent/*; chmod 640 /etc/accel-agent/*")
        self.run("systemctl daemon-reload")

    def restart_agent(self):
        self.run("systemctl restart accel-agent")
        self.machine.wait_for("systemctl show -P StatusText accel-agent | grep 'withheld$'")

    def unit(self, name):
        return self.run(f"systemctl show -P {name} accel-agent")

    def process_status(self, pid):
        lines = self.run(f"cat /proc/{pid}/status").splitlines()
        return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}

    def wait_until(self, predicate, message):
        """Slowly, so as to leave the host's CPUs to the guest."""
        return wait_until(lambda: predicate() or time.sleep(0.5), PATIENCE / 3, message)

    def wait_until_offered(self, name, units):
        self.wait_until(lambda: self.control.offered(name) == units, f"{units} of {name} on offer")


@pytest.fixture(scope="session", autouse=True)
def guest_image():
    """Before other fixtures, since it also installs RabbitMQ."""
    return image.build()


@pytest.fixture(scope="session")
def guest(guest_image, placement, rabbitmq, tmp_path_factory):
    directory = tmp_path_factory.mktemp("vm")
    transport_url = rabbitmq.new_vhost()
    with (
        HttpProxy(placement.url) as proxy,
        Services(directory, transport_url, f"sqlite:///{directory}/db", placement.url) as services,
        Machine(guest_image, directory, [rabbitmq.port, urlsplit(proxy.url).port]) as machine,
    ):
        broker, endpoint = (
            url.replace(LOOPBACK, HOST_ADDRESS) for url in (transport_url, proxy.url)
        )
        sections = {
            "DEFAULT": {"host": HOST, "transport_url": broker},
            "placement": placement_section(endpoint),
        }
        yield Guest(machine, ControlPlane(placement, services, HOST), proxy, sections)


@pytest.fixture(scope="session")
def libvirt(guest):
    """Running, and open to the agent from its next start. USB devices are withheld without it."""
    guest.run("echo 'm accel-agent libvirt' | systemd-sysusers -")
    guest.run("mkdir -p /etc/mdevctl.d/scripts.d/{callouts,notifiers}")
    guest.run("echo LIBVIRTD_ARGS= > /etc/default/libvirtd; systemctl start libvirtd")
    # Probing QEMU takes long, and should not count against the agent's patience.
    guest.run(f"{VIRSH} domcapabilities")


@pytest.fixture(autouse=True)
def _journal(guest):
    """pytest shows it if the test fails."""
    yield
    print(guest.run("journalctl --cursor-file=/run/cursor -o short-monotonic | tail -150"))


@pytest.fixture
def edge_tpu(guest):
    guest.machine.edge_tpu.plug()
    guest.wait_until_offered(EDGE_TPU, 1)
    yield
    guest.machine.edge_tpu.unplug()
    guest.machine.wait_for(f"test ! -e {EDGE_TPU_PATH}")
    guest.wait_until_offered(EDGE_TPU, 0)
