"""Our compute driver under Nova's real API, conductor and compute manager."""

import json
import types
import uuid
from pathlib import Path
from unittest import mock

import base
import fixtures
from base import CONF, slow
from keystoneauth1 import exceptions

from accel_agent_nova import binding, cards
from accel_agent_nova.driver import Driver

IDS = "10de:1eb8"


class DriverApi(base.AcceleratorApi):
    """Also what the driver calls. The real API's tests have the rules that this only imitates."""

    def __init__(self):
        super().__init__()
        self.placement = self.roots = None
        self.down = False
        self.announced = {}
        #: The driver's binds and releases, in words.
        self.calls = []

    def request(self, path, method, headers, timeout, json=None, params=None):
        if self.down:
            raise exceptions.ConnectFailure("the API is down")
        node, instance = headers["X-Accel-Compute-Driver"], path.rpartition("/")[2]
        if method == "DELETE":
            self.calls.append(f"{node} releases")
            return self.reply(self.delete(path, params).json())
        if method == "GET":
            instance = params["instance"]
        elif "/instances/" not in path:
            self.announced[node] = json
            return self.reply({})
        elif not self.bind(node, instance, **json):
            return self.reply(
                {"error": {"message": "", "error_code": "accel.stateful_device"}}, 409
            )
        return self.reply({"arqs": list(map(self.view, self.on(node, instance)))})

    def bind(self, node, instance, profile, migration):
        self.calls.append(f"{node} {'binds' if profile else 'leaves'}{' moving' * bool(migration)}")
        own = self.on(node, instance)
        if not profile and any(each["attach_handle_info"].get("stateful") for each in own):
            return False
        moved = self.allocated(node, migration) if migration else ()
        for each in own:
            each["migration_uuid"] = migration if each["device_rp_uuid"] in moved else None
        held = {each["device_rp_uuid"] for each in own}
        for provider in sorted(self.allocated(node, instance) - held) if profile else ():
            request = {"uuid": str(uuid.uuid4()), "state": "Bound", "from_allocation": True}
            request.update(instance_uuid=instance, hostname=node, device_rp_uuid=provider)
            self.requests[request["uuid"]] = {**request, **self.cards[provider]}
        return True

    def allocated(self, node, consumer):
        tree = self.placement.get(f"/resource_providers?in_tree={self.roots[node]}", version="1.14")
        held = self.placement.get(f"/allocations/{consumer}").body["allocations"]
        return (
            {p["uuid"] for p in tree.body["resource_providers"]} & held.keys() & self.cards.keys()
        )

    def on(self, node, instance):
        return [each for each in self.of(instance) if each["hostname"] == node]

    def view(self, request):
        card = {"address": cards.address_of(request), "ids": IDS, "serial": "1", "path": None}
        flags = ("card_lost", "prepared_by_agent", "from_allocation", "unallocated")
        info = {"managed": True, **request["attach_handle_info"]}
        usual = {"card": card, "migration_uuid": None, **dict.fromkeys(flags, False)}
        return {**usual, **request, "attach_handle_info": info}

    def reply(self, body, status=200):
        text = json.dumps(body)
        return types.SimpleNamespace(status_code=status, json=lambda: json.loads(text))


class DriverTest(base.NovaTest):
    DRIVER = "accel.Driver"
    ACCELERATOR_API = DriverApi

    def setUp(self):
        super().setUp()
        self.accel.placement, self.accel.roots = self.placement, self.compute_rp_uuids
        self.sysfs = Path(self.useFixture(fixtures.TempDir()).path)
        self.replace("accel_agent_nova.client.connect", lambda conf: self.accel)
        self.replace("accel_agent_nova.cards.SYSFS", self.sysfs)
        self.replace("accel_agent_nova.binding.RETRY_INTERVAL", 0.01)
        self.flags(wait_time=0, group="accel_agent")
        self.flags(cpu_dedicated_set="0-1,6-7", cpu_shared_set="2-5,8-11", group="compute")

    def add_host(self, name, nodes=(), first_bus=0x10, **options):
        super().add_host(name, nodes, first_bus, **options)
        for bus in range(first_bus, first_bus + len(nodes)):
            self.write(bus, vendor="0x10de", device="0x1eb8", serial_number="1")

    def write(self, bus, **files):
        for name, text in files.items():
            file = self.sysfs / f"bus/pci/devices/0000:{bus:02x}:00.0" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)

    def own_flavor(self, cards=1):
        return self.flavor(cards, for_driver=True, specs={})

    def bound(self, server):
        handles = (each["attach_handle_info"] for each in self.accel.of(server["id"]))
        return sorted(int(handle["bus"], 16) for handle in handles)

    def assert_has(self, server, buses, calls):
        """Nova says that a confirm is over before the source has done its part."""
        self._wait_for_assert(lambda: self.assertEqual(calls, self.accel.calls), 120)
        self.assertEqual((buses, buses), (self.buses(server), self.bound(server)))
        self.accel.calls.clear()

    def reboot_host(self, name, server):
        self.flags(resume_guests_state_on_host_boot=True)
        self.computes[name].driver._host.get_connection().lookupByUUIDString(server["id"]).destroy()
        del self.domains[server["id"]]
        self.restart_compute_service(name)


class Starts(DriverTest):
    def test_an_unmanaged_vf_is_awaited_at_the_hosts_boot_and_stays_through_a_rescue(self):
        self.add_host("a", [1], handle={"managed": False})
        self.write(0x10, **{"nvidia/current_vgpu_type": "557"})
        server = self.boot(self.flavor(specs={}))
        self.assertRegex(self.accel.announced["a"]["libvirt_version"], r"^\d+\.\d+\.\d+$")

        def agent_is_late(request, check=cards.why_not_ready):
            lacks.append(check(request))
            self.write(0x10, **{"nvidia/current_vgpu_type": "557"})
            return lacks[-1]

        lacks = []
        self.write(0x10, **{"nvidia/current_vgpu_type": "0"})
        self.flags(wait_time=300, group="accel_agent")
        with mock.patch.object(cards, "why_not_ready", agent_is_late):
            self.reboot_host("a", server)
        self.assertEqual(["the VF 0000:10:00.0 has no vGPU type", None], lacks)
        self.assertEqual([0x10], self.buses(server))

        Path(CONF.instances_path, server["id"]).mkdir(exist_ok=True)
        del self.domains[server["id"]]
        self.act(server, "rescue", {}, "RESCUE")
        [hostdev] = self.domains[server["id"]].findall("devices/hostdev")
        self.assertEqual(("no", [0x10]), (hostdev.get("managed"), self.buses(server)))

    def test_a_swapped_card_or_an_outage_refuses_a_reboot_and_stops_no_guest(self):
        self.add_host("a", [0])
        server, plain = self.boot(self.own_flavor()), self.boot(self.flavor(0, specs={}))
        del self.domains[server["id"]]
        self.write(0x10, serial_number="2")
        self.act(server, "reboot", {"type": "HARD"})
        self.assertIn("has the serial '2', but '1' was bound", self.stdlog.logger.output)
        self.write(0x10, serial_number="1")
        self.accel.down = True
        self.act(server, "reboot", {"type": "HARD"})
        self.assertNotIn(server["id"], self.domains)
        self.assertEqual(1, self.api.get_server(server["id"])["OS-EXT-STS:power_state"])

        del self.domains[plain["id"]]
        self.act(plain, "reboot", {"type": "HARD"})
        self.assertEqual([], self.buses(plain))
        self._delete_server(server)

    def test_a_vgpu_is_made_and_attached_beside_a_card(self):
        self.add_host("a", [0, 0])
        vgpu = next(iter(self.accel.cards.values()))
        vgpu["attach_handle_type"] = "MDEV"
        vgpu["attach_handle_info"]["asked_type"] = "nvidia-222"
        mdev = vgpu["attach_handle_uuid"]

        def make(parent, kind, uuid):
            (self.sysfs / "bus/mdev/devices" / uuid).mkdir(parents=True)

        with mock.patch.object(Driver, "_create_mdev", side_effect=make) as create:
            server = self.boot(self.flavor(2, specs={}))
            for action in ("os-stop", "os-start"):
                self.act(server, action, until="SHUTOFF" if action == "os-stop" else "ACTIVE")
                found = self.domains[server["id"]].findall("devices/hostdev/source/address[@uuid]")
                self.assertEqual([mdev], [each.get("uuid") for each in found])
                self.assertEqual([0x11], self.buses(server))
        create.assert_called_once_with("pci_0000_10_00_0", "nvidia-222", uuid=mdev)

    @slow
    def test_cards_hang_from_their_guest_cells(self):
        self.flags(hw_machine_type=["x86_64=q35"], num_pcie_ports=4, group="libvirt")
        self.add_host("a", [0, 1])
        flavor = self.flavor(2, specs={"hw:cpu_policy": "dedicated", "hw:numa_nodes": "2"})
        buses = "devices/controller[@model='pcie-expander-bus']/target/node"
        nodes = self.domains[self.boot(flavor)["id"]].findall(buses)
        self.assertEqual(["0", "1"], [node.text for node in nodes])

    @slow
    def test_novas_own_driver_removes_our_mark_as_it_starts(self):
        self.add_host("a")
        self.assertIn(binding.MARK, self._get_provider_inventory(self.compute_rp_uuids["a"]))
        self.flags(compute_driver="libvirt.LibvirtDriver")
        self.restart_compute_service("a")
        self.assertTrue(self.accel.announced["a"]["stopping"])
        self.assertNotIn(binding.MARK, self._get_provider_inventory(self.compute_rp_uuids["a"]))


class Moves(DriverTest):
    def test_migrate_revert_resize_and_confirm(self):
        self.add_host("a", [0])
        self.add_host("b", [0, 1], 0x20)
        server = self.boot(self.own_flavor(), host="a")
        self.assert_has(server, [0x10], ["a binds"])
        self.act(server, "migrate", {"host": "b"}, "VERIFY_RESIZE")
        self.assertEqual([0x10, *self.buses(server)], self.bound(server))
        self.act(server, "revertResize")
        moving = ["a leaves moving", "b binds moving"]
        self.assert_has(server, [0x10], [*moving, "b releases", "a binds moving"])
        self.act(server, "resize", {"flavorRef": self.own_flavor(2)}, "VERIFY_RESIZE")
        self.act(server, "confirmResize")
        self.assert_has(server, [0x20, 0x21], [*moving, "a releases"])
        self._delete_server(server)
        self.assertEqual({}, self.accel.requests)

    def test_a_drive_suspend_and_live_migration_are_refused(self):
        self.add_host("a", [0], handle={"stateful": True})
        self.add_host("b", [0], 0x20)
        server = self.boot(self.own_flavor(), host="a")
        before = self._get_allocations_by_server_uuid(server["id"])
        self.act(server, "migrate", {"host": "b"})
        self._wait_for_action_fail_completion(server, "migrate", "compute_resize_instance")
        self.assertIn("the server has a drive", self.stdlog.logger.output)
        self.assertEqual(before.keys(), self._get_allocations_by_server_uuid(server["id"]).keys())
        self.api.post_server_action(server["id"], {"suspend": None})
        self._wait_for_action_fail_completion(server, "suspend", "compute_suspend_instance")
        live = {"host": None, "block_migration": "auto"}
        self.assertEqual("a", self.act(server, "os-migrateLive", live)["OS-EXT-SRV-ATTR:host"])
        self.assertIn("the server has accelerators", self.stdlog.logger.output)
        self.assert_has(server, [0x10], ["a binds", "a leaves moving"])

    @slow
    def test_resizes_on_one_host_and_to_and_from_no_card(self):
        self.add_host("a", [0, 0, 0])
        server = self.boot(self.flavor(0, specs={}))
        self.act(server, "resize", {"flavorRef": self.own_flavor()}, "VERIFY_RESIZE")
        self.act(server, "confirmResize")
        first = self.buses(server)
        self.assert_has(server, first, ["a binds moving"])
        rest, moving = sorted({0x10, 0x11, 0x12} - {*first}), ["a leaves moving", "a binds moving"]
        self.act(server, "resize", {"flavorRef": self.own_flavor(2)}, "VERIFY_RESIZE")
        self.assertEqual(rest, self.buses(server))
        self.act(server, "revertResize")
        self.assert_has(server, first, [*moving, "a releases", "a binds moving"])
        self.act(server, "resize", {"flavorRef": self.flavor(0, specs={})}, "VERIFY_RESIZE")
        self.act(server, "confirmResize")
        self.assert_has(server, [], ["a leaves moving", "a releases"])

    @slow
    def test_rebuild_shelve_evacuation_and_a_delete_before_the_confirm(self):
        self.add_host("a", [0])
        self.add_host("b", [0], 0x20)
        server = self.boot(self.own_flavor(), host="a")
        self.act(server, "rebuild", {"imageRef": server["image"]["id"]})
        self.assert_has(server, [0x10], ["a binds", "a binds"])
        self.act(server, "shelve", until="SHELVED_OFFLOADED")
        self.act(server, "unshelve", {"host": "b"})
        self.assert_has(server, [0x20], ["a releases", "b binds"])
        self.api.put_service_force_down(self.computes["b"].service_ref.uuid, True)
        self.act(server, "evacuate", {})
        self.restart_compute_service("b")
        self.assert_has(server, [0x10], ["a binds", "b releases"])
        self.api.put_service_force_down(self.computes["b"].service_ref.uuid, False)
        self.act(server, "migrate", {"host": "b"}, "VERIFY_RESIZE")
        self._delete_server(server)
        self.assertEqual({}, self.accel.requests)

    @slow
    def test_a_hard_reboot_mends_a_bind_that_failed_at_the_destination(self):
        self.mend_a_failed_resize("reboot", lambda server: {"type": "HARD"})

    @slow
    def test_a_rebuild_mends_a_bind_that_failed_at_the_destination(self):
        self.mend_a_failed_resize("rebuild", lambda server: {"imageRef": server["image"]["id"]})

    def mend_a_failed_resize(self, action, arguments):
        self.add_host("a", [0])
        self.add_host("b", [0, 0], 0x20)
        server = self.boot(self.own_flavor(), host="a")
        bind = self.accel.bind
        with mock.patch.object(
            self.accel, "bind", lambda n, *a, **k: n == "a" and bind(n, *a, **k)
        ):
            self.act(server, "resize", {"flavorRef": self.own_flavor(2)}, "ERROR")
        with mock.patch.object(self.accel, "bind", side_effect=bind) as asked:
            self.act(server, action, arguments(server))
        asked.assert_called_once_with("b", server["id"], profile="gpus-2", migration=None)
        self.assertEqual([0x20, 0x21], self.buses(server))
