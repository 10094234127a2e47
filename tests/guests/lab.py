"""The control plane on the host's loopback, two compute nodes, and what the tests do with them."""

import contextlib
import os
import shlex
import subprocess
import time

from tests.guests import tenant
from tests.guests.node import RTX_CARD, Node
from tests.support.cloud import unique
from tests.support.databases import MariaDB
from tests.support.glance import RealGlance
from tests.support.keystone import Keystone
from tests.support.nova import Nova
from tests.support.processes import VENV_BIN, wait_until
from tests.support.rabbitmq import RabbitMQ
from tests.support.services import Services
from tests.vm.machine import PATIENCE


def until(predicate, message):
    """Slowly, so as to leave the host's CPUs to the nodes."""
    return wait_until(lambda: predicate() or time.sleep(3), PATIENCE, message)


class NovaWithoutComputes(Nova):
    """`for_computes` has the sections of nova.conf that a compute node needs."""

    @property
    def ports(self):
        """Of the services that a compute node calls."""
        return [self._placement_port, self._neutron_port, self.glance.port, self._rabbitmq.port]

    def discover_hosts(self):
        super()._manage("cell_v2", "discover_hosts")

    def _manage(self, *arguments):
        # start() looks for hosts before the nodes exist.
        if "discover_hosts" not in arguments:
            super()._manage(*arguments)

    def _nova_config(self):
        config = super()._nova_config()
        config["DEFAULT"]["rpc_response_timeout"] = PATIENCE
        private = ("api_database", "database", "keystone_authtoken")
        self.for_computes = {name: config[name] for name in config if name not in private}
        return config


class Lab(contextlib.ExitStack):
    def start_control_plane(self, directory):
        self.directory = directory
        rabbitmq, mariadb = self.enter_context(RabbitMQ()), self.enter_context(MariaDB())
        keystone = self.keystone = self.enter_context(Keystone())
        glance = self.enter_context(RealGlance(keystone))
        nova = NovaWithoutComputes(keystone, glance, rabbitmq, mariadb, hosts=0)
        self.nova = self.enter_context(nova)
        # An Edge TPU needs USB 3, which a guest gets only with q35.
        fields = {"name": "tenant", "visibility": "public", "hw_machine_type": "q35"}
        self.image_id = glance.add_image(tenant.build(directory), **fields)

        self._start_services(rabbitmq.new_vhost(), mariadb.new_database())

    def _start_services(self, *urls):
        keystone = self.keystone
        services = Services(self.directory, *urls, self.nova.placement.url)
        self.services = self.enter_context(services)
        services.sections["DEFAULT"] |= {"bind_timeout": PATIENCE, "rpc_response_timeout": PATIENCE}
        services.sections["placement"] = keystone.options("accel")
        api = services.start(
            "accel-api",
            database=services.database_section,
            api={"auth_strategy": "keystone", "bind_port": keystone.accelerator_port},
            keystone_authtoken=keystone.authtoken_options("accel"),
        )
        services.conductor(
            nova=keystone.options("accel"), conductor={"agent_timeout": PATIENCE // 2}
        )
        api.wait_for_port(keystone.accelerator_port)

    def start_nodes(self, image):
        keystone, self.instances = self.keystone, self.directory / "instances"
        self.instances.mkdir(exist_ok=True)
        ports = [*self.nova.ports, keystone.port, keystone.accelerator_port]
        agent = {
            "DEFAULT": self.services.sections["DEFAULT"],
            "placement": keystone.options("accel-agent"),
        }
        self.nodes = []
        for number in (1, 2):
            place = self.directory / f"node-{number}"
            node = Node(image, place, ports, number, self.instances, self.nova.for_computes, agent)
            self.nodes.append(self.push(node))
        for node in self.nodes:
            node.__enter__().start_services()

    def enrol_nodes(self):
        """As an operator does for new hosts, whose drives are held until they are erased."""
        for node in self.nodes:
            node.wait_for_nova_compute()
        self.nova.discover_hosts()
        for node in self.nodes:
            until(lambda node=node: self.devices(node), f"the first report of {node.name}")
            self.accel("POST", f"/accel/hosts/{node.name}/sync")
            self.accel("POST", "/accel/maintenance/clean", {"filters": {"host": node.name}})

    def use_compute_driver(self, driver):
        changing = [node for node in self.nodes if node.compute_driver != driver]
        for node in changing:
            node.restart_nova_compute(driver)
        for node in changing:
            node.wait_for_nova_compute()

    # The accelerator API

    def accel(self, method, path, body=None):
        url = self.keystone.accelerator_url + path
        response = self.keystone.session().request(
            url, method, json=body, headers={"Connection": "close"}, raise_exc=False
        )
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def openstack(self, line):
        """Return what the command printed. It must succeed."""
        env = {**os.environ, **self.keystone.variables(), "no_proxy": "127.0.0.1"}
        command = [VENV_BIN / "openstack", *shlex.split(line)]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def devices(self, node):
        listed = self.accel("GET", f"/accel/devices?host={node.name}")["devices"]
        return {device["name"].partition("@")[0]: device for device in listed}

    def wait_until_offered(self, node, *names):
        """Until those devices have no binding and no hold, and Placement has all their units."""

        def offered():
            devices = self.devices(node)
            return all(devices[name]["state"] == "available" for name in names) and not any(
                stock["reserved"] for name in names for stock in self._stocks(devices[name])
            )

        until(offered, f"{names} of {node.name} on offer")

    def wait_for_trait(self, node, name, trait):
        path = f"/resource_providers/{self.devices(node)[name]['uuid']}/traits"
        until(lambda: trait in self.nova.placement.get(path)["traits"], f"{trait} on {name}")

    def vouch_for_rtx(self, node):
        """That model keeps its tenant's data over a reset, and the nodes have no cleaner for it."""
        until(lambda: not self.devices(node)[RTX_CARD]["holders"], "the RTX to be released")
        assert self.devices(node)[RTX_CARD]["state"] == "withheld"
        self.accel("POST", f"/accel/devices/{RTX_CARD}@{node.name}/clear", {"data_erased": True})

    def assert_nothing_is_taken(self):
        until(lambda: not self.accel("GET", "/accelerator_requests")["arqs"], "the requests to go")
        assert self.accel("GET", "/accel/audit")["findings"] == []

    def _stocks(self, device):
        path = f"/resource_providers/{device['uuid']}/inventories"
        return self.nova.placement.get(path)["inventories"].values()

    # Servers

    def flavor(self, *groups, kind="stock", **specs):
        """For a new profile. The other kind is "resizable", which needs our compute driver."""
        name = unique("profile")
        self.accel("POST", "/device_profiles", [{"name": name, "groups": groups}])
        if kind == "stock":
            return self.nova.create_flavor(name, specs)
        specs |= self.accel("GET", f"/accel/profiles/{name}/flavors")[kind]
        return self.nova.create_flavor(extra_specs=specs)

    def boot(self, flavor, node):
        """Return the ID of a server that has become ACTIVE there."""
        server = {"name": unique("server"), "flavorRef": flavor, "imageRef": self.image_id}
        body = {"server": {**server, "networks": "none", "host": node.name}}
        server_id = self.nova.call("POST", "/servers", body)["server"]["id"]
        self.settle(server_id)
        return server_id

    def act(self, server, action, arguments=None, status="ACTIVE"):
        self.forget_console(server)
        self.nova.call("POST", f"/servers/{server}/action", {action: arguments})
        self.settle(server, status)

    def settle(self, server, status="ACTIVE"):
        def settled():
            found = self.nova.server(server)
            assert found["status"] != "ERROR", found.get("fault")
            return found["status"] == status and not found["OS-EXT-STS:task_state"]

        until(settled, f"{server} to be {status}")

    def delete(self, server):
        path = f"/servers/{server}"
        self.nova.request("DELETE", path)
        until(lambda: self.nova.request("GET", path).status_code == 404, f"{server} to go")

    def node_of(self, server):
        host = self.nova.server(server)["OS-EXT-SRV-ATTR:host"]
        return next(node for node in self.nodes if node.name == host)

    def other_than(self, node):
        return next(other for other in self.nodes if other is not node)

    def allocated(self, server):
        """The names of the devices that Placement has given it, all of which are on its node."""
        providers = (
            self.nova.placement.get(f"/resource_providers/{uuid}")["name"].partition("@")
            for uuid in self.nova.placement.allocations(server)
        )
        hosts = {name: host for name, _, host in providers if host}
        assert set(hosts.values()) <= {self.node_of(server).name}
        return sorted(hosts)

    def allocated_cards(self, server):
        """What Console.cards must be, going by Placement."""
        node = self.node_of(server)
        gpus = (name for name in self.allocated(server) if name.startswith("gpu_"))
        return sorted(node.mark(int(name.split(":")[1], 16)) for name in gpus)

    def forget_console(self, server):
        """So that console() cannot take an earlier start of the guest for the next."""
        for log in self.instances.glob(f"{server}*/console.log"):
            log.write_text("")

    def console(self, server, also=lambda console: True):
        """What the guest has printed, once it has listed its PCI devices."""

        def read():
            log = self.instances / server / "console.log"
            console = tenant.Console(log.read_text() if log.exists() else "")
            return console.ready and also(console) and console

        return until(read, f"the guest of {server} to print its devices")
