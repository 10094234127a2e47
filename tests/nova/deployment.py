"""The three shipped services beside real Nova, with an agent on each of its two computes."""

import os

from accel_drivers.testing import Tree
from accel_drivers.testing.peripherals import add_nic
from tests.support.cloud import unique
from tests.support.constants import FPGA, GPU, GROUP, OTHER_GPU, THIRD_GPU
from tests.support.processes import wait_until
from tests.support.proxy import HttpProxy
from tests.support.standins import glance_options
from tests.support.tools import FPGACONF, Tool

VGPU_CARD, NIC, PHYSICAL_NETWORK = "0000:d8:00.0", "0000:ca:00.0", "physnet1"
#: The hosts have their cards at different addresses, so that a stale handle shows.
GPUS = ([GPU, OTHER_GPU], [THIRD_GPU])


class Host:
    def __init__(self, services, nova, compute, gpus, tool):
        self.compute, self.gpus = compute, gpus
        self.name = unique()
        self.tree = Tree(services.directory / self.name)
        self._services, self._nova, self._tool = services, nova, tool
        for address in gpus:
            self.tree.add_gpu(address)
        self.tree.add_vgpu_parent(VGPU_CARD)
        self.tree.add_fpga(FPGA)
        self.chips = self.tree.add_neuron("inf1", 4)
        self.vfs = add_nic(self.tree, NIC, vfs=2, up=True)

    def start_agent(self, *arguments, sections=None, **options):
        sections = sections or {}
        self.agent = self._services.agent(
            self.name,
            self.tree.path,
            *arguments,
            env={"PATH": os.pathsep.join([self._tool.search_path, os.environ["PATH"]])},
            agent={"root_provider": self.compute.node, "hotplug_subsystems": "", **options},
            placement=self._nova.keystone.options("accel-agent") | sections.get("placement", {}),
            glance=glance_options(self._nova.glance),
            gpu={"vgpu_types": f"{VGPU_CARD}=nvidia-222", **sections.get("gpu", {})},
            nic={"include": NIC, "physical_networks": f"{NIC}={PHYSICAL_NETWORK}"},
            hardware={"program_fpgas": True, **sections.get("hardware", {})},
        )

    def fall_silent(self):
        """A running agent with so short an interval could be starved into silence too early."""
        self.agent.kill()
        self.start_agent("--once", interval=1)
        self.agent.check()

    def candidates(self, resource_class):
        """The providers that the scheduler could be given for one unit."""
        query = {"resources": f"{resource_class}:1", "in_tree": self.compute.root_uuid}
        return [uuid for found in self._nova.placement.candidates(query) for uuid in found]

    def provider(self, name):
        found = self._nova.placement.get("/resource_providers", name=f"{name}@{self.name}")
        return next((provider["uuid"] for provider in found["resource_providers"]), None)

    def stock(self, name):
        path = f"/resource_providers/{self.provider(name)}/inventories"
        return next(iter(self._nova.placement.get(path)["inventories"].values()), None)


class Deployment:
    def __init__(self, services, nova):
        keystone = self._keystone = nova.keystone
        self.fpgaconf = Tool(services.directory / "bin", "fpgaconf", FPGACONF)
        self.hosts = [
            Host(services, nova, compute, gpus, self.fpgaconf)
            for compute, gpus in zip(nova.computes, GPUS, strict=True)
        ]
        services.sections["placement"] = keystone.options("accel")
        self.api = services.start(
            "accel-api",
            database=services.database_section,
            api={"auth_strategy": "keystone", "bind_port": keystone.accelerator_port}
            | {"lookup_timeout": 120},
            keystone_authtoken=keystone.authtoken_options("accel"),
        )
        #: The events that Nova has been sent and has answered, by tag.
        self.events = {}
        to_nova = services.enter_context(HttpProxy(nova.url))
        to_nova.after_hook = self._note_events
        self._services, self._nova_url = services, to_nova.url
        self.start_conductor()
        for host in self.hosts:
            host.start_agent()
        self.api.wait_for_port(keystone.accelerator_port)
        for host in self.hosts:
            # A pass writes the group's inventory last.
            host.agent.wait_for_log("inferentia_group0@.*reserved")
            host.agent.wait_for_log("Serving RPC")

    def start_conductor(self, **options):
        self.conductor = self._services.conductor(
            nova=self._keystone.options("accel") | {"endpoint_override": self._nova_url},
            conductor={"agent_timeout": 10, **options},
        )

    def _note_events(self, request):
        if request.method == "POST":
            self.events |= {event["tag"]: event for event in request.json()["events"]}

    def call(self, method, path, body=None, user="admin"):
        url = self._keystone.accelerator_url + path
        headers = {"Connection": "close"}
        response = self._keystone.session(user).request(url, method, json=body, headers=headers)
        return response.json() if response.content else None

    def create_profile(self, *groups):
        body = [{"name": unique("profile"), "groups": groups}]
        return self.call("POST", "/device_profiles", body)["name"]

    def requests(self, instance=None, user="admin"):
        query = f"?instance={instance}" if instance else ""
        return self.call("GET", f"/accelerator_requests{query}", user=user)["arqs"]

    def holds(self, host, name):
        return self.call("GET", f"/accel/devices/{name}@{host.name}")["device"]["holds"]

    def clear(self, host, name, **body):
        self.call("POST", f"/accel/devices/{name}@{host.name}/clear", body)

    def host_of(self, server):
        return next(h for h in self.hosts if h.compute.host == server["OS-EXT-SRV-ATTR:host"])

    def sync(self, host):
        self.call("POST", f"/accel/hosts/{host.name}/sync")

    def assert_nothing_is_taken(self):
        assert self.requests() == []
        wait_until(lambda: not self.call("GET", "/accel/audit")["findings"], 60, "a clean audit")
        devices = self.call("GET", "/accel/devices")["devices"]
        assert {device["state"] for device in devices} == {"available"}
        for host in self.hosts:
            for name in (GROUP, f"fpga_{FPGA}", *(f"gpu_{at}" for at in (VGPU_CARD, *host.gpus))):
                assert host.stock(name)["reserved"] == 0, name
