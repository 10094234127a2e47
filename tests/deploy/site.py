"""A cloud without accel-agent on this machine's loopback, and the playbook that is run for it."""

import contextlib
import re
import shutil
from urllib.parse import urlsplit

from tests.deploy import disk
from tests.deploy.machine import ADDRESS, Bare
from tests.install import cloud
from tests.support.ansible import Ansible
from tests.support.keystone import PASSWORD
from tests.support.processes import CHECKOUT, LOOPBACK, free_port
from tests.vm.control import ControlPlane
from tests.vm.devices import Gpu
from tests.vm.image import run

ADMIN_PASSWORD = "the-admin's/password"
CARD = "gpu_0000:01:00.0"
#: The passwords that the playbook and the guide make, those that they are given, and tokens.
SECRETS = rf"\b[0-9a-f]{{48}}\b|s/password|{PASSWORD}|gAAAAA"
#: The options that give an emulated CPU time, and spare it periodic work.
PATIENT = """
[DEFAULT]
rpc_response_timeout = 300
[oslo_messaging_rabbit]
heartbeat_timeout_threshold = 0
[agent]
interval = 3600
scan_timeout = 600
[conductor]
agent_timeout = 200
[gpu]
nvml_timeout = 300
"""
_SOURCES = ("accel_agent", "accel_drivers", "db", "deploy", "etc")


class Nova(ControlPlane):
    """Plays Nova's part for one node, with an admin's token."""

    def __init__(self, site, host):
        self.placement, self.host, self._site = site.placement, host, site
        self.root_uuid = site.placement.create_root(host)

    def call(self, method, path, body=None):
        url = f"{self._site.api_url}/v2{path}"
        response = self._site.keystone.session().request(url, method, json=body)
        return response.json() if response.content else None


class Site(contextlib.ExitStack):
    """Leaving the `with` block ends its machines, and removes what was made in the cloud."""

    def __init__(self, directory, keystone, mariadb, broker):
        super().__init__()
        self.directory = directory
        self.keystone, self.mariadb, self.broker = keystone, mariadb, broker
        self.api_port = free_port()
        self.api_url = f"http://{LOOPBACK}:{self.api_port}"
        self.controllers, self.nodes = {}, {}

    def __enter__(self):
        self.enter_context(cloud.own_region(self.keystone))
        cloud.add_endpoint(self.keystone, "identity", self.keystone.url)
        placement = cloud.placement_behind(self.keystone, self.directory / "placement")
        self.placement = self.enter_context(placement)
        self.callback(self._forget)
        # A copy, since building the wheel leaves files in the checkout.
        self.checkout = self.directory / "checkout"
        for name in _SOURCES:
            shutil.copytree(CHECKOUT / name, self.checkout / name)
        for name in ("setup.cfg", "pyproject.toml", "README.md"):
            shutil.copy(CHECKOUT / name, self.checkout)
        self.ansible = Ansible("ansible", self.directory, self.checkout)
        self.ansible.variables |= self.keystone.variables()
        self._key = self.directory / "key"
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self._key)
        self.variables = {
            "ansible_host": LOOPBACK,
            "ansible_user": "root",
            "ansible_ssh_private_key_file": self._key,
            "ansible_ssh_common_args": f"-F none -o UserKnownHostsFile={self.directory}/known",
            "ansible_host_key_checking": False,
            "ansible_timeout": 300,
            "ansible_python_interpreter": "/usr/bin/python3",
            "accel_keystone_url": self.keystone.url,
            "accel_region": cloud.REGION,
            "accel_ca_file": self.broker.ca_file,
            "accel_api_url": self.api_url,
            "accel_api_address": ADDRESS,
            "accel_database_host": LOOPBACK,
            "accel_database_port": self.mariadb.port,
            "accel_database_admin_user": "admin",
            "accel_database_admin_password": ADMIN_PASSWORD,
            "accel_broker_hosts": ["localhost"],
            "accel_broker_port": self.broker.tls_port,
            "accel_broker_management_url": f"http://{LOOPBACK}:{self.broker._management_port}",
            "accel_broker_admin_user": "admin",
            "accel_broker_admin_password": ADMIN_PASSWORD,
            "accel_wheelhouse": disk.WHEELHOUSE,
            "accel_config": PATIENT,
        }
        return self

    def boot(self, image, *names, extra_disk=None):
        """Return the machines. The first has the API's port, and the last has a GPU."""
        ports = [self.keystone.port, self.mariadb.port, self.broker.tls_port]
        ports.append(urlsplit(self.placement.url).port)
        key = self._key.with_suffix(".pub").read_text()
        machines = [Bare(image, self.directory / n, ports, n, key, extra_disk) for n in names]
        for machine in machines:
            self.push(machine)
        for machine in machines:
            machine.__enter__()
        machines[0].forward(self.api_port, 6666)
        self.gpu = Gpu(0x10DE, 0x1EB8)
        machines[-1].plug(1, self.gpu)
        self.nova = Nova(self, names[-1])
        return machines

    def play(self, *arguments, **options):
        """Run site.yml at its most talkative, and see that it shows no password."""

        def hosts(group):
            return {"hosts": {m.name: {"ansible_port": m.ssh_port, **v} for m, v in group.items()}}

        inventory = {"accel_controllers": hosts(self.controllers), "accel_nodes": hosts(self.nodes)}
        guests = {"children": inventory, "vars": self.variables}
        file = self.ansible.write("inventory.json", {"guests": guests})
        book = self.checkout / "deploy/ansible/site.yml"
        words = ["-i", file, book, "-vvv", "--diff", *arguments]
        done = self.ansible.run("ansible-playbook", *words, **options)
        assert re.findall(f".{{0,80}}(?:{SECRETS})", done.output) == []
        return done

    def bind(self):
        """Return the accelerator request of a new instance on the node's GPU."""
        assert self.nova.offered(CARD) == 1
        request = self.nova.bind(CARD)
        assert (request["state"], request["attach_handle_info"]["bus"]) == ("Bound", "01")
        return request

    def _forget(self):
        self.mariadb.execute("DROP DATABASE IF EXISTS accel")
        self.mariadb.execute("DROP USER IF EXISTS accel")
        for kind in ("users", "vhosts"):
            for entry in self.broker.manage("GET", kind):
                if entry["name"].startswith("accel"):
                    self.broker.manage("DELETE", f"{kind}/{entry['name']}")
