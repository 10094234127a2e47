"""The sample hosts behind real Keystone, with made-up profiles, flavors and instances.

Our services and Placement are real. Nova is a stand-in that only our API knows, and that gives it
the names of the flavors and instances.
"""

import contextlib
import threading
from datetime import timedelta

import falcon
import sqlalchemy as sa

from accel_agent.common.names import NOVA_PROFILE
from accel_agent.db.charges import Charge
from accel_agent.db.events import Event
from accel_agent.db.models import Attachment, now
from accel_agent.standalone import samples
from tests.support import as_nova, gpu_hosts
from tests.support.api import Api, user
from tests.support.cloud import Cloud
from tests.support.processes import render_config
from tests.support.standins import StandIn
from tests.support.steps import restart_agent

#: Each profile's model and count, and the name, VCPUs and GiB of RAM of its flavor.
PROFILES = {
    "t4": ("t4", 1, "g1.t4", 8, 32),
    "a100": ("a100", 1, "g1.a100", 16, 128),
    "a10-6q": ("a10", 1, "v1.a10-6q", 4, 16),
    "l40s-x2": ("l40s", 2, "g2.l40s", 32, 192),
    "h100": ("h100", 1, "g1.h100", 24, 224),
    "h100-x2": ("h100", 2, "g2.h100", 48, 448),
    "h100-x8": ("h100", 8, "g8.h100", 192, 1792),
    "inferentia-x2": ("inferentia", 2, "i2.inferentia", 8, 16),
    "fpga": ("8086:09c4", 1, "f1.fpga", 8, 32),
}
#: Each instance's name, project, profile and host, and how many hours ago it was booted.
INSTANCES = [
    ("train-llm", "demo", "h100-x2", "sample-hgx", 52),
    ("fine-tune", "research", "h100", "sample-hgx", 7),
    ("render-farm", "research", "l40s-x2", "sample-pool", 130),
    ("notebook", "demo", "a10-6q", "sample-vgpu", 300),
    ("desktop", "research", "a10-6q", "sample-vgpu", 21),
    ("protein-fold", "research", "a100", "sample-gpu", 75),
    ("speech", "demo", "inferentia-x2", "sample-inferentia", 16),
]
_POOLED_HGX = "[gpu]\npool = 10de:2330\n[hardware]\ndriver_work = gpu\n"


class NovaStandIn(StandIn):
    """Checks no token, and lists every project's servers. Our API filters by its own records."""

    version_path = "v2.1"

    def __init__(self):
        self.flavors, self.servers = {}, {}
        super().__init__(
            {
                "/flavors/detail": "flavors",
                "/servers": "servers",
                "/servers/detail": "servers",
                "/servers/{uuid}": "server",
                "/servers/{uuid}/os-instance-actions": "actions",
            }
        )

    def on_get_flavors(self, request, response):
        response.media = {"flavors": list(self.flavors.values())}

    def on_get_servers(self, request, response):
        wanted = request.get_param_as_list("status")
        found = [each for each in self.servers.values() if not wanted or each["status"] in wanted]
        response.media = {"servers": found}

    def on_get_server(self, request, response, uuid):
        if uuid not in self.servers:
            raise falcon.HTTPNotFound
        response.media = {"server": self.servers[uuid]}

    def on_get_actions(self, request, response, uuid):
        stopped = (now() - timedelta(days=3)).isoformat()
        response.media = {"instanceActions": [{"action": "stop", "start_time": stopped}]}


class SampleCloud(contextlib.ExitStack):
    """It is empty until `fill`. `api` needs no token, and `url` is the API that Keystone guards."""

    def __init__(self, keystone, placement, directory):
        super().__init__()
        self.keystone, self._placement, self._directory = keystone, placement, directory
        self.nodes, self.instances = {}, {}

    def start(self, port=0):
        self.enter_context(gpu_hosts.stand_ins())
        self.nova = self.enter_context(NovaStandIn())
        database_url = f"sqlite:///{self._directory}/accel.db"
        # Unless `run_in_background` is called, no agent repeats its pass, and none must go silent.
        config = render_config({"agent": {"interval": 3600}})
        self.cloud = self.enter_context(
            Cloud(self._placement, database_url, self._directory, config)
        )
        # The tests' stand-in for RPC drops the user's name, which a device's history shows.
        self.cloud.operations = self.cloud.conductor.operations
        self.api = Api(self.cloud)
        self.url = self.enter_context(guarded(self.cloud, self.keystone, self.nova, port))
        return self

    def fill(self):
        for name, root in samples.build_sample_hosts(self._directory / "hosts").items():
            node = self.nodes[name] = self.cloud.add_node(name, root=root)
            own = (root / samples.CONFIG).read_text()
            restart_agent(node, _POOLED_HGX if name == "sample-hgx" else own)
        # The made-up instances were booted in the past, and the cards must be older still.
        self.cloud.execute(sa.update(Event).values(created_at=now() - timedelta(days=20)))
        for name, (model, count, flavor, vcpus, gib) in PROFILES.items():
            self.api.expect(200, "PUT", f"/accel/profiles/{name}", {"model": model, "count": count})
            size = {"vcpus": vcpus, "ram": gib * 1024, "extra_specs": {NOVA_PROFILE: name}}
            self.nova.flavors[name] = {"id": name, "name": flavor, "original_name": flavor} | size
        for each in INSTANCES:
            self.boot(*each)
        self.nova.servers[self.instances["notebook"].uuid]["status"] = "SHUTOFF"
        # This FPGA's host has no cleaner, so the card needs a person once its tenant has left.
        self.delete(self.boot("trading", "research", "fpga", "sample-gpu", 40))
        path = "/accel/devices/gpu_0000:88:00.0@sample-hgx/disable"
        self.api.expect(200, "POST", path, {"reason": "its fan is being replaced"})

    def boot(self, name, project, profile, host, hours_ago=1):
        project_id = self.keystone.project_id(project)
        server = as_nova.claim(self.api, self.nodes[host], profile, project_id)
        as_nova.bind(self.api, server, user(project_id, through_nova=True))
        self.instances[name] = server
        self.nova.servers[server.uuid] = {
            "id": server.uuid,
            "name": name,
            "status": "ACTIVE",
            "tenant_id": project_id,
            "hostId": "made-up",
            "flavor": self.nova.flavors[profile],
        }
        then = now() - timedelta(hours=hours_ago)
        for table, column in ((Attachment, "bound_at"), (Charge, "began_at")):
            own = sa.update(table).filter_by(instance_uuid=server.uuid)
            self.cloud.execute(own.values({column: then}))
        return server

    def delete(self, server):
        as_nova.delete(self.api, server)
        del self.nova.servers[server.uuid]
        server.node.sync()

    def run_in_background(self):
        stopped = threading.Event()
        self.callback(stopped.set)
        sweeps = self.cloud.conductor.run_sweeps
        threading.Thread(target=sweeps, args=[stopped], daemon=True).start()
        for node in self.nodes.values():
            threading.Thread(target=node.agent.run, daemon=True).start()


def guarded(cloud, keystone, nova, port):
    """A context that serves the cloud's API behind Keystone, and gives its URL."""
    sections = {
        "api": {"auth_strategy": "keystone", "bind_port": port},
        "keystone_authtoken": keystone.authtoken_options("accel"),
        "nova": keystone.options("accel") | {"endpoint_override": nova.url},
    }
    return Api(cloud, cloud.read_config(render_config(sections))).served()
