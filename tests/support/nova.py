"""Real Nova on its fake hypervisor, with a Placement behind Keystone."""

import contextlib
import json
from uuid import uuid4

from accel_agent.standalone.placement import SETTINGS
from tests.support import nova_wheel, standins
from tests.support.environments import GUEST_PATH
from tests.support.neutron import Neutron
from tests.support.placement import PlacementClient
from tests.support.processes import LOOPBACK, Server, free_port, render_config, wait_until

MICROVERSION = "2.94"  # from 2.95, an evacuated server is left stopped
START_TIMEOUT = 300
#: As docs/nova-scheduler.md has it.
FILTER_SETTINGS = """
[filter_scheduler]
available_filters = nova.scheduler.filters.all_filters
available_filters = accel_agent_nova.scheduler.AcceleratorFilter
enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,
  ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter,NUMATopologyFilter,AcceleratorFilter
"""


class Compute:
    """One nova-compute. `host` is its CONF.host; `node` names its hypervisor and root provider."""

    def __init__(self, nova, host, node):
        self.host = host
        self.node = node
        self.process = None
        self._nova = nova
        self._state = nova.directory / host
        self._attachments = self._state / "attachments"
        (self._state / "instances").mkdir(parents=True)
        self._attachments.touch()
        own = {"DEFAULT": {"host": host, "state_path": self._state}}
        (self._state / "host.conf").write_text(render_config(own))

    @property
    def root_uuid(self):
        """None until Nova has made the provider."""
        found = self._nova.placement.get("/resource_providers", name=self.node)
        return next((provider["uuid"] for provider in found["resource_providers"]), None)

    def attached(self, server_id):
        """The accelerator requests that the hypervisor got when it last started that server."""
        return self._starts(server_id)[-1]

    def starts(self, server_id):
        """How often the hypervisor has started that server with accelerators."""
        return len(self._starts(server_id))

    def _starts(self, server_id):
        # The last line may be half written.
        entries = map(json.loads, self._attachments.read_text().split("\n")[:-1])
        # The fake driver's reboot ends with a call to its own power_on, which is given none.
        return [e["requests"] for e in entries if e["instance"] == server_id and e["requests"]]

    def start(self, script=None):
        """`script` names a stand-in for guest/nova_compute.py, which can import the wheel."""
        program = GUEST_PATH / (script or "nova_compute.py")
        command = ["python", program, self.node, self._attachments]
        config = self._state / "host.conf"
        self.process = self._nova.run(command, self.host, config, wheel=bool(script))

    def wait_until_ready(self):
        self.process.wait_for_log("nova-compute is ready", START_TIMEOUT)

    def kill(self):
        self.process.kill()

    def force_down(self, down=True):
        """Tell Nova at once what it would conclude after a minute of silence."""
        [service] = self._nova.call("GET", f"/os-services?host={self.host}")["services"]
        self._nova.call("PUT", f"/os-services/{service['id']}", {"forced_down": down})

    def revive(self):
        """Undo kill() and force_down()."""
        if not self.process.running:
            self.start()
            self.wait_until_ready()
        self.force_down(False)


class Nova(Server):
    """Calls the accelerator API on `accelerator_port`, with a service token. A test serves it."""

    def __init__(self, keystone, glance, rabbitmq, mariadb, hosts=2):
        self.keystone = keystone
        self.glance = glance
        self.accelerator_port = keystone.accelerator_port
        self.image_id = glance.add_image(b"disk", name="guest")
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}/v2.1"
        self._placement_port = free_port()
        self._neutron_port = free_port()
        self._environment = keystone.environment
        self._rabbitmq = rabbitmq
        self._mariadb = mariadb
        self._hosts = range(1, hosts + 1)
        self._running = contextlib.ExitStack()
        self._no_networks = self._running.enter_context(contextlib.ExitStack())

    def request(self, method, path, body=None, user="admin"):
        """Return the response, whatever its status."""
        headers = {"OpenStack-API-Version": f"compute {MICROVERSION}", "Connection": "close"}
        return self.keystone.session(user).request(
            self.url + path, method, json=body, headers=headers, raise_exc=False
        )

    def call(self, method, path, body=None, user="admin"):
        """Return the decoded body, and raise on an error status."""
        response = self.request(method, path, body, user)
        if not response.ok:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text}")
        return response.json() if response.content else None

    def create_flavor(self, device_profile=None, extra_specs=None, vcpus=1):
        flavor = {"name": f"flavor-{uuid4()}", "vcpus": vcpus, "ram": 64, "disk": 1}
        flavor_id = self.call("POST", "/flavors", {"flavor": flavor})["flavor"]["id"]
        specs = {"accel:device_profile": device_profile} if device_profile else {}
        body = {"extra_specs": {**specs, **(extra_specs or {})}}
        self.call("POST", f"/flavors/{flavor_id}/os-extra_specs", body)
        return flavor_id

    def boot(self, flavor_id, user="demo", **fields):
        """Return the server once it is ACTIVE or in ERROR. Only an admin may give `host`."""
        server = {"name": "server", "flavorRef": flavor_id, "imageRef": self.image_id}
        body = {"server": {**server, "networks": "none", **fields}}
        server_id = self.call("POST", "/servers", body, user)["server"]["id"]
        return self.wait_for(server_id, "ACTIVE", "ERROR")

    def act(self, server_id, action, arguments=None, user="demo", until="ACTIVE"):
        """Start an action such as "reboot", and return the server once it is over."""
        self.call("POST", f"/servers/{server_id}/action", {action: arguments}, user)
        return self.wait_for(server_id, until, "ERROR")

    def server(self, server_id):
        return self.call("GET", f"/servers/{server_id}")["server"]

    def wait_for(self, server_id, *statuses, timeout=120):
        """Return the server once it has one of the statuses and no task."""

        def settled():
            server = self.server(server_id)
            return server["status"] in statuses and not server["OS-EXT-STS:task_state"] and server

        return wait_until(settled, timeout, f"server {server_id} to be one of {statuses}")

    def delete(self, server_id, user="demo"):
        """Return once the server and its allocations are gone."""
        path = f"/servers/{server_id}"
        self.call("DELETE", path, user=user)
        wait_until(lambda: self.request("GET", path).status_code == 404, 120, f"{path} to go")
        wait_until(lambda: not self.placement.allocations(server_id), 120, "its allocations to go")

    def compute_of(self, server):
        return next(c for c in self.computes if c.host == server["OS-EXT-SRV-ATTR:host"])

    @contextlib.contextmanager
    def real_neutron(self, physical_network):
        """In the stand-in's place. Nova asks it at each look at a server, which slows others."""
        hosts = [compute.host for compute in self.computes]
        neutron = Neutron(self.keystone, self._neutron_port, physical_network, hosts)
        self._no_networks.close()
        try:
            with neutron:
                yield neutron
        finally:
            self._stand_in_for_neutron()

    def restart_scheduler(self, with_filter, more=""):
        self._scheduler.kill()
        (settings := self.directory / "filter.conf").write_text(
            FILTER_SETTINGS * with_filter + more
        )
        self._scheduler = self.run(["nova-scheduler"], "scheduler", settings, wheel=with_filter)
        self._scheduler.wait_for_log("Starting scheduler node", START_TIMEOUT)

    def restart_computes(self, script=None):
        """`script` is as for Compute.start."""
        for compute in self.computes:
            compute.kill()
            compute.start(script)
        for compute in self.computes:
            compute.wait_until_ready()

    @contextlib.contextmanager
    def computes_run_by(self, script):
        """Restart the computes with that script, and as stock ones after."""
        try:
            self.restart_computes(script)
            yield
        finally:
            self.restart_computes()

    def run(self, command, name, *more_config_files, wheel=False):
        """Start one of Nova's programs, logging to NAME.log. `wheel` gives it accel-agent-nova."""
        files = [self.directory / "nova.conf", *more_config_files]
        options = [f"--config-file={file}" for file in files]
        log_file = self.directory / f"{name}.log"
        env = nova_wheel.variables(self._environment) if wheel else None
        process = self._environment.start(
            [*command, *options], log_file, env=env, cwd=self.directory
        )
        self._running.callback(process.kill)
        return process

    def prepare(self):
        placement_url = f"http://{LOOPBACK}:{self._placement_port}"
        self.keystone.set_endpoint("placement", placement_url)
        self.keystone.set_endpoint("compute", self.url)
        self.keystone.set_endpoint("image", self.glance.url)
        self.keystone.set_endpoint("network", self._stand_in_for_neutron().url)
        self.placement = PlacementClient(placement_url, self.keystone.token())
        self.computes = [Compute(self, f"host-{n}", f"node-{n}.test") for n in self._hosts]

        (self.directory / "placement.conf").write_text(render_config(self._placement_config()))
        self._placement = self._serve("placement.wsgi.api", self._placement_port, "placement")
        (self.directory / "nova.conf").write_text(render_config(self._nova_config()))
        (self.directory / "api-paste.ini").symlink_to(
            self._environment.path / "etc/nova/api-paste.ini"
        )
        self._manage("api_db", "sync")
        self._manage("cell_v2", "map_cell0", "--database_connection", self._mariadb.new_database())
        self._manage("cell_v2", "create_cell", "--name", "cell1")
        self._manage("db", "sync")

    def start(self):
        self._placement.wait_for_port(self._placement_port, START_TIMEOUT)
        self.process = self._serve("nova.wsgi.osapi_compute", self.port, "api")
        conductor = self.run(["nova-conductor"], "conductor")
        self._scheduler = self.run(["nova-scheduler"], "scheduler")
        # A compute whose first call finds no conductor waits ten seconds before the next.
        conductor.wait_for_log("Starting conductor node", START_TIMEOUT)
        for compute in self.computes:
            compute.start()
        self._scheduler.wait_for_log("Starting scheduler node", START_TIMEOUT)
        self.process.wait_for_port(self.port, START_TIMEOUT)
        for compute in self.computes:
            compute.wait_until_ready()
        self._manage("cell_v2", "discover_hosts", "--strict")

    def stop(self):
        """For good: unlike the other servers, it cannot be started again."""
        self._running.close()

    def _stand_in_for_neutron(self):
        return self._no_networks.enter_context(standins.Neutron(self._neutron_port))

    def _manage(self, *arguments):
        command = ["nova-manage", "--config-file", self.directory / "nova.conf", *arguments]
        self._environment.start(command, self.directory / "manage.log").check()

    def _serve(self, module, port, name):
        env = {"OS_NOVA_CONFIG_DIR": self.directory, "OS_PLACEMENT_CONFIG_DIR": self.directory}
        process = self._environment.serve(module, port, self.directory / f"{name}.log", env=env)
        self._running.callback(process.kill)
        return process

    def _placement_config(self):
        database = {"connection": self._mariadb.new_database(), "sync_on_startup": True}
        sections = {
            "keystone_authtoken": self.keystone.authtoken_options("placement"),
            "placement_database": database,
        }
        for section, name, value in SETTINGS:
            sections.setdefault(section, {})[name] = value
        return sections

    def _nova_config(self):
        login = self.keystone.options("nova")
        return {
            "DEFAULT": {
                "arq_binding_timeout": 30,
                "compute_driver": "fake.FakeDriverWithoutFakeNodes",
                "host": "controller",
                "my_ip": LOOPBACK,
                "service_down_time": 3600,  # a starved compute is not dead; force_down() says so
                "state_path": self.directory,
                "transport_url": self._rabbitmq.new_vhost(),
            },
            "api_database": {"connection": self._mariadb.new_database()},
            "conductor": {"workers": 1},
            "database": {"connection": self._mariadb.new_database()},
            "keystone_authtoken": self.keystone.authtoken_options("nova"),
            "neutron": {**login, "extension_sync_interval": 0},
            "oslo_concurrency": {"lock_path": self.directory / "locks"},
            "oslo_messaging_notifications": {"driver": "noop"},
            "placement": login,
            "quota": {"cores": -1, "instances": -1, "ram": -1},
            "scheduler": {"workers": 1},
            "service_user": {**login, "send_service_user_token": True},
            "vnc": {"enabled": False},
        }
