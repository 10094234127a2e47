"""Nova's real API, scheduler, conductor and libvirt driver, on Nova's own fake libvirt.

These tests run in Nova's environment, where accel-agent is not installed, so its API is a stand-in.
tests/support/nova_wheel.py, at the top of the checkout, runs them.
"""

import json
import sys
import types
import uuid
import warnings

import fixtures
import nova.conf
from lxml import etree
from nova import version
from nova.tests.fixtures import libvirt as fakelibvirt
from nova.tests.functional.libvirt import base

CONF = nova.conf.CONF
RELEASE = int(version.version_string().partition(".")[0])
PINNED = {"hw:cpu_policy": "dedicated", "hw:pci_numa_affinity_policy": "required"}


def slow(test):
    """Leaves a test out of CI. The runner finds this decorator by its name, in the source."""
    return test


class AcceleratorApi:
    """What Nova calls of our API. A profile named `gpus-N` has N groups of one PGPU."""

    def __init__(self):
        #: The handle of each card, by its provider.
        self.cards = {}
        self.requests = {}

    def get(self, path, params, **_):
        if "name" in params:
            return self.answer(device_profiles=[{"groups": self.groups(params["name"])}])
        return self.answer(arqs=self.of(params["instance"]))

    def post(self, path, json, **_):
        groups = self.groups(json["device_profile_name"])
        new = [
            {"uuid": str(uuid.uuid4()), "device_profile_group_id": n} for n in range(len(groups))
        ]
        self.requests.update((each["uuid"], each) for each in new)
        return self.answer(arqs=new)

    def patch(self, path, json, **_):
        for key, changes in json.items():
            place = {change["path"][1:]: change["value"] for change in changes}
            taken = {each.get("device_rp_uuid") for each in self.requests.values()}
            assert place["device_rp_uuid"] not in taken
            self.requests[key].update(place, state="Bound", **self.cards[place["device_rp_uuid"]])
        return self.answer()

    def delete(self, path, params, **_):
        named = params["arqs"].split(",") if "arqs" in params else None
        for key in named or [each["uuid"] for each in self.of(params["instance"])]:
            self.requests.pop(key, None)
        return self.answer()

    def groups(self, profile):
        return [{"resources:PGPU": "1"}] * int(profile.rpartition("-")[2])

    def of(self, instance):
        return [each for each in self.requests.values() if each.get("instance_uuid") == instance]

    def answer(self, **body):
        text = json.dumps(body)
        return types.SimpleNamespace(json=lambda: json.loads(text))


class NovaTest(base.ServersTestBase):
    """A cloud with no hosts yet. A subclass names the driver, and the stand-in for our API."""

    microversion = "2.94"
    ADMIN_API = True
    CAST_AS_CALL = False
    DRIVER = "libvirt.LibvirtDriver"
    ACCELERATOR_API = AcceleratorApi
    FILTERS = ("ComputeFilter", "PciPassthroughFilter", "NUMATopologyFilter")

    def _setup_compute_service(self):
        self.flags(compute_driver=self.DRIVER)

    def _setup_scheduler_service(self):
        available = ["nova.scheduler.filters.all_filters"]
        if "AcceleratorFilter" in self.FILTERS:
            available.append("accel_agent_nova.scheduler.AcceleratorFilter")
        self.flags(available_filters=available, group="filter_scheduler")
        self.flags(enabled_filters=list(self.FILTERS), group="filter_scheduler")
        return self.start_service("scheduler")

    def setUp(self):
        self.flags(api_paste_config=f"{sys.prefix}/etc/nova/api-paste.ini", group="wsgi")
        super().setUp()
        warnings.simplefilter("ignore")  # Nova's tests make errors of newer libraries' warnings.
        self.accel = self.ACCELERATOR_API()
        #: The domain that Nova last defined for each server.
        self.domains = {}
        define = fakelibvirt.Connection.defineXML

        def note_and_define(connection, xml):
            domain = etree.fromstring(xml)
            self.domains[domain.findtext("uuid")] = domain
            return define(connection, xml)

        self.replace("nova.accelerator.cyborg._CyborgClient.__init__", lambda *_: None)
        self.replace("nova.accelerator.cyborg._CyborgClient._client", self.accel)
        self.replace("nova.tests.fixtures.libvirt.Connection.defineXML", note_and_define)
        self.replace(
            "nova.virt.libvirt.driver.LibvirtDriver.migrate_disk_and_power_off",
            lambda *args, **kwargs: "{}",
        )
        self.flags(cpu_dedicated_set="0-11", group="compute")
        self.flags(allow_resize_to_same_host=True)

    def replace(self, name, value):
        self.useFixture(fixtures.MonkeyPatch(name, value))

    def add_provider(self, host, name, inventories, traits=(), parent=None):
        parent = parent or self.compute_rp_uuids[host]
        body = {"name": f"{name}@{host}", "parent_provider_uuid": parent}
        provider = self.placement.post("/resource_providers", body, version="1.20").body["uuid"]
        for resource_class in inventories:
            if resource_class.startswith("CUSTOM_"):
                self.placement.put(f"/resource_classes/{resource_class}", {}, version="1.7")
        body = {"resource_provider_generation": 0, "inventories": inventories}
        path = f"/resource_providers/{provider}/inventories"
        self.assertEqual(200, self.placement.put(path, body, version="1.26").status)
        for trait in traits:
            self._create_trait(trait)
        self._set_provider_traits(provider, list(traits))
        return provider

    def add_host(self, name, nodes=(), first_bus=0x10, handle=None, **options):
        """A host of two NUMA nodes of six CPUs, with a card on each of `nodes`."""
        info = fakelibvirt.HostInfo(cpu_nodes=2, cpu_sockets=1, cpu_cores=3, cpu_threads=2)
        self.start_compute(name, **{"host_info": info, **options})
        for bus, node in enumerate(nodes, first_bus):
            traits = [] if node is None else [f"CUSTOM_ACCEL_NUMA_{node}"]
            card = self.add_provider(name, bus, {"PGPU": {"total": 1}}, traits)
            address = {"domain": "0000", "bus": f"{bus:02x}", "device": "00", "function": "0"}
            self.accel.cards[card] = {
                "attach_handle_type": "PCI",
                "attach_handle_uuid": str(uuid.uuid4()),
                "attach_handle_info": {**address, "numa_node": node, **(handle or {})},
            }

    def flavor(self, cards=1, for_driver=False, specs=PINNED, vcpus=2):
        """With `for_driver`, of the kind that our compute driver binds."""
        specs = {"group_policy": "none", **specs}
        if cards and for_driver:
            specs.update({f"resources_accel{group}:PGPU": "1" for group in range(cards)})
            specs["accel_agent:profile"] = f"gpus-{cards}"
        elif cards:
            specs["accel:device_profile"] = f"gpus-{cards}"
        return self._create_flavor(vcpu=vcpus, memory_mb=512, disk=1, ephemeral=0, extra_spec=specs)

    def boot(self, flavor, state="ACTIVE", networks="none", **fields):
        return self._create_server(
            flavor_id=flavor, networks=networks, expected_state=state, **fields
        )

    def act(self, server, action, arguments=None, until="ACTIVE"):
        self.api.post_server_action(server["id"], {action: arguments})
        settled = {"status": until, "OS-EXT-STS:task_state": None}
        return self._wait_for_server_parameter(server, settled, max_retries=240)

    def _wait_for_state_change(self, server, status, max_retries=240):
        """Nova's own waits five seconds, which a busy machine exceeds, and waits on in ERROR."""

        def settled():
            self.assertIn(self.api.get_server(server["id"])["status"], (status, "ERROR"))

        self._wait_for_assert(settled, max_retries)
        # Nova records a server's fault only after it has set the status ERROR.
        return super()._wait_for_state_change(
            server, status, max_retries if status == "ERROR" else 2
        )

    def _wait_for_instance_action_event(self, *args, **kwargs):
        """Nova's own waits five seconds here too."""
        wait = super()._wait_for_instance_action_event
        return self._wait_for_assert(lambda: wait(*args, **kwargs), 12)

    def buses(self, server):
        """Of the PCI devices in the server's domain."""
        found = self.domains[server["id"]].findall("devices/hostdev[@type='pci']/source/address")
        return sorted(int(address.get("bus"), 16) for address in found)

    def guest_nodes(self, server):
        """The host's NUMA nodes that have the server's memory and CPUs."""
        cells = self.domains[server["id"]].findall("numatune/memnode")
        return {int(cell.get("nodeset")) for cell in cells}

    def card_nodes(self, server):
        handles = (request["attach_handle_info"] for request in self.accel.of(server["id"]))
        buses = self.buses(server)
        return {handle["numa_node"] for handle in handles if int(handle["bus"], 16) in buses}
