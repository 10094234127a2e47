"""The scheduler filter, in Nova's real scheduler."""

import importlib
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import nova.conf
from base import CONF, PINNED, AcceleratorApi, NovaTest, slow
from keystoneauth1.exceptions import ConnectFailure
from nova import context, objects
from nova.scheduler import utils
from nova.scheduler.client import report
from nova.tests.fixtures import libvirt as fakelibvirt
from nova.virt import hardware
from test_driver import DriverApi, DriverTest

from accel_agent_nova import placement, scheduler, search
from accel_agent_nova.compatibility import UnsupportedNova

POLICY = "hw:pci_numa_affinity_policy"
NO_POLICY = {"hw:cpu_policy": "dedicated"}


class ApiWithPools(AcceleratorApi):
    """Binds on a pool without choosing a card. The product's tests cover that choice."""

    def patch(self, path, json, **_):
        for key, changes in json.items():
            place = {change["path"][1:]: change["value"] for change in changes}
            if place["device_rp_uuid"] in self.cards:
                super().patch(path, {key: changes})
            else:
                handle = {"attach_handle_type": "TEST_PCI", "attach_handle_info": {}}
                self.requests[key].update(place, state="Bound", **handle)
        return self.answer()


class FilterTest(NovaTest):
    FILTERS = (*NovaTest.FILTERS, "AcceleratorFilter")
    ACCELERATOR_API = ApiWithPools

    def setUp(self):
        super().setUp()
        self.reads = mock.Mock(wraps=placement.read_tree)
        self.replace("accel_agent_nova.placement.read_tree", self.reads)

    def name_the_nodes(self, count=2):
        self.flags(physnets=[f"accel-numa{node}" for node in range(count)], group="neutron")
        nova.conf.neutron.register_dynamic_opts(CONF)
        for node in range(count):
            self.flags(numa_nodes=[node], group=f"neutron_physnet_accel-numa{node}")

    def add_pool(self, host, nodes, by_node=True, reserved=0):
        inventories = {"PGPU": {"total": len(nodes), "reserved": reserved}}
        for node in set(nodes) if by_node else ():
            inventories[f"CUSTOM_ACCEL_NODE_{node}_PGPU"] = {"total": nodes.count(node)}
        pool = self.add_provider(host, "pool", inventories, ["CUSTOM_ACCEL_BY_NODE"] * by_node)
        for number, node in enumerate(nodes):
            self.add_provider(host, f"member{number}", {}, [f"CUSTOM_ACCEL_NUMA_{node}"], pool)
        return pool

    def boot_many(self, flavor, count, state="ACTIVE"):
        body = self._build_server(name="many", flavor_id=flavor, networks="none")
        self.api.post_server({"server": {**body, "min_count": count}})
        servers = self.api.get_servers(search_opts={"name": "many"})
        self.assertEqual(count, len(servers))
        return [self._wait_for_state_change(server, state) for server in servers]

    def claimed(self, server, provider):
        return self._get_allocations_by_server_uuid(server["id"])[provider]["resources"]

    def lose_races(self, count):
        """Just before each of the next claims, another request takes the same cards."""
        claim, left = utils.claim_resources, iter(range(count))

        def claim_after_a_rival(context, client, spec, instance, candidate, **options):
            if next(left, None) is not None:
                self.assertTrue(claim(context, client, spec, uuid.uuid4(), candidate, **options))
            return claim(context, client, spec, instance, candidate, **options)

        self.replace("nova.scheduler.utils.claim_resources", claim_after_a_rival)

    def lacks(self, host):
        traits = self._get_provider_traits(self.compute_rp_uuids[host])
        return {trait for trait in traits if trait.startswith("CUSTOM_ACCEL_LACKS")}


class Bursts(FilterTest):
    def test_a_guest_that_loses_races_gets_the_last_card_and_other_hosts_to_fall_back_on(self):
        self.add_host("a", [0, 0, 0])
        self.add_host("b", [0], 0x20)
        self.flags(num_instances_weight_multiplier=1000, group="filter_scheduler")
        self.boot(self.flavor(0, specs=NO_POLICY), host="a")
        self.reads.assert_not_called()
        self.lose_races(2)
        select = objects.Selection.from_host_state
        with mock.patch.object(objects.Selection, "from_host_state", wraps=select) as selected:
            server = self.boot(self.flavor(specs=NO_POLICY))
        self.assertEqual("a", server["OS-EXT-SRV-ATTR:host"])
        self.assertEqual(["a", "b"], [call.args[0].host for call in selected.call_args_list])

        # A claim that succeeds at once costs no call.
        self.reads.reset_mock()
        self.assertEqual([0x20], self.buses(self.boot(self.flavor(specs=NO_POLICY))))
        self.reads.assert_not_called()

    def test_requests_that_arrive_together_get_every_card_and_none_is_refused(self):
        self.add_host("a", [0] * 4)
        self.add_host("b", first_bus=0x20)
        self.add_pool("b", [0] * 4, by_node=False)
        self.replace("accel_agent_nova.queues.LONGEST_TRY", 20)
        server = self.boot(self.flavor(for_driver=True, specs=NO_POLICY, vcpus=1))
        admin, claim, verdicts = context.get_admin_context(), utils.claim_resources, []
        specs = [objects.RequestSpec.get_by_instance_uuid(admin, server["id"]) for _ in range(7)]

        def claim_late(*args, **kwargs):
            time.sleep(0.2)  # so that the others get as far
            verdicts.append(claim(*args, **kwargs))
            return verdicts[-1]

        def schedule(spec):
            spec.requested_resources = []  # Nova does not store these.
            select = self.scheduler.manager.select_destinations
            return select(admin, spec_obj=spec, instance_uuids=[str(uuid.uuid4())])

        self.replace("nova.scheduler.utils.claim_resources", claim_late)
        self.replace("accel_agent_nova.search._CANDIDATES_AGE", 500)
        with ThreadPoolExecutor(len(specs)) as pool:
            list(pool.map(schedule, specs))
        self.assertEqual([True] * 7, verdicts)

    def test_one_request_fills_the_host_with_sets_that_placement_did_not_list(self):
        self.flags(max_placement_results=5, group="scheduler")
        self.add_host("a", [0] * 6)
        flavor = self.flavor(2, specs=NO_POLICY)
        for server in self.boot_many(flavor, 4, "ERROR"):
            self.assertEqual({}, self._get_allocations_by_server_uuid(server["id"]))
            self._delete_server(server)
        buses = [bus for server in self.boot_many(flavor, 3) for bus in self.buses(server)]
        self.assertEqual(list(range(0x10, 0x16)), sorted(buses))

    def test_a_guest_waits_for_a_pool_that_gets_room_and_not_for_ever(self):
        self.add_host("a")
        pool = self.add_pool("a", [0, 0, 0], by_node=False, reserved=2)
        path = f"/resource_providers/{pool}/inventories/PGPU"

        def offer_one_more(_=None):
            stock = self.placement.get(path).body
            self.placement.put(path, {**stock, "reserved": stock["reserved"] - 1})

        self.lose_races(1)
        clock = mock.Mock(sleep=offer_one_more, monotonic=lambda: 0)
        self.replace("accel_agent_nova.search.time", clock)
        self.replace("accel_agent_nova.queues.time", clock)
        server = self.boot(self.flavor(specs=NO_POLICY))
        self.assertEqual({"PGPU": 1}, self.claimed(server, pool))

        self._delete_server(server)
        self.lose_races(1)
        clock.sleep = mock.Mock()
        clock.monotonic = lambda: clock.sleep.call_count * search.QUIET_SECONDS
        failed = self.boot(self.flavor(specs=NO_POLICY), "ERROR")
        self.assertIn("No valid host", failed["fault"]["message"])
        self.assertEqual(2, clock.sleep.call_count)

    @slow
    def test_a_request_leaves_no_claim_if_placement_fails_to_show_the_host(self):
        self.add_host("a", [0, 0])
        get = report.SchedulerReportClient.get

        def fail_for_trees(client, url, *args, **kwargs):
            if url.startswith("/allocation_candidates?in_tree="):
                raise ConnectFailure
            return get(client, url, *args, **kwargs)

        self.replace("nova.scheduler.client.report.SchedulerReportClient.get", fail_for_trees)
        for server in self.boot_many(self.flavor(specs=NO_POLICY), 2, "ERROR"):
            self.assertEqual({}, self._get_allocations_by_server_uuid(server["id"]))

    def test_the_scheduler_refuses_to_start_if_it_is_not_last_or_nova_lacks_a_name(self):
        self.flags(enabled_filters=["AcceleratorFilter", "ComputeFilter"], group="filter_scheduler")
        self.assertRaisesRegex(ValueError, "must be the last", scheduler.AcceleratorFilter)
        with mock.patch.dict(sys.modules), mock.patch.dict(vars(hardware)):
            del sys.modules[scheduler.__name__], hardware.numa_fit_instance_to_host
            with self.assertRaisesRegex(UnsupportedNova, "numa_fit_instance_to_host is missing"):
                importlib.import_module(scheduler.__name__)


class Numa(FilterTest):
    def test_each_of_many_guests_sits_by_its_card(self):
        self.name_the_nodes()
        self.add_host("a", [1, 1, 0, 1])
        self.lose_races(1)
        for server in self.boot_many(self.flavor(), 3):
            self.assertEqual(self.card_nodes(server), self.guest_nodes(server))

    def test_a_pool_is_claimed_on_the_guests_nodes(self):
        self.name_the_nodes()
        self.add_host("a")
        pool = self.add_pool("a", [0, 0, 1, 1, 1, 1])

        def boot(cards, specs):
            server = self.boot(self.flavor(cards, specs=specs))
            held = self.claimed(server, pool)
            on_nodes = [held.get(f"CUSTOM_ACCEL_NODE_{node}_PGPU", 0) for node in (0, 1)]
            return on_nodes, self.guest_nodes(server)

        self.assertEqual(([1, 1], {0, 1}), boot(2, {**PINNED, "hw:numa_nodes": "2"}))
        self.assertEqual(([0, 2], {1}), boot(2, PINNED))
        self.assertEqual([1, 0], boot(1, NO_POLICY)[0])

    @slow
    def test_a_host_says_what_its_set_up_lacks_until_that_is_mended(self):
        self.add_host("a")
        self.add_pool("a", [0, 1], by_node=False)
        self.boot(self.flavor(), "ERROR")
        self.assertEqual({search.LACKS_NETWORKS, search.LACKS_BY_NODE}, self.lacks("a"))
        self.name_the_nodes()
        self._run_periodics()
        server = self.boot(self.flavor(specs={**PINNED, "hw:numa_nodes": "2"}))
        self.assertEqual({0, 1}, self.guest_nodes(server))
        self.assertEqual({search.LACKS_BY_NODE}, self.lacks("a"))

    @slow
    def test_only_preferred_takes_a_split_pair_and_only_legacy_an_unknown_node(self):
        self.name_the_nodes()
        self.add_host("a", [0, 1])
        self.add_host("b", [None], 0x20)
        self.boot(self.flavor(2), "ERROR")
        server = self.boot(self.flavor(2, specs={**PINNED, POLICY: "preferred"}))
        self.assertEqual([0x10, 0x11], self.buses(server))
        self.boot(self.flavor(), "ERROR")
        self.assertEqual(
            [0x20], self.buses(self.boot(self.flavor(specs={**PINNED, POLICY: "legacy"})))
        )

    @slow
    def test_the_images_policy_counts_and_socket_allows_the_other_node_of_a_socket(self):
        self.name_the_nodes(4)
        self.flags(cpu_dedicated_set="0-7", group="compute")
        info = fakelibvirt.HostInfo(cpu_nodes=2, cpu_sockets=2, cpu_cores=1, cpu_threads=2)
        self.add_host("a", [3, 3], host_info=info)
        root = self.compute_rp_uuids["a"]
        self.assertIn("COMPUTE_SOCKET_PCI_NUMA_AFFINITY", self._get_provider_traits(root))
        image = self._create_image({"hw_pci_numa_affinity_policy": "required"})["id"]
        first = self.boot(self.flavor(specs=NO_POLICY), image_uuid=image)
        self.assertEqual({3}, self.guest_nodes(first))
        self.boot(self.flavor(), "ERROR")
        cells = self.computes["a"].driver._get_host_numa_topology().cells
        sibling = {cell.id for cell in cells if cell.socket == cells[3].socket} - {3}
        second = self.boot(self.flavor(specs={**PINNED, POLICY: "socket"}))
        self.assertEqual(sibling, self.guest_nodes(second))

    @slow
    def test_cpus_follow_the_card_through_an_unshelve_and_an_evacuation(self):
        self.name_the_nodes()
        self.add_host("a", [1])
        self.add_host("b", [1], 0x20)
        server = self.boot(self.flavor(), host="a", networks=[{"port": self.neutron.port_1["id"]}])
        self.assertEqual({1}, self.guest_nodes(server))
        self.act(server, "shelve", until="SHELVED_OFFLOADED")
        self.act(server, "unshelve", {"host": "b"})
        self.assertEqual(([0x20], {1}), (self.buses(server), self.guest_nodes(server)))
        service = self.computes["b"].service_ref.uuid
        self.api.put_service_force_down(service, True)
        self.act(server, "evacuate", {})
        self.assertEqual(([0x10], {1}), (self.buses(server), self.guest_nodes(server)))

    @slow
    def test_a_guest_that_falls_back_on_another_host_is_aligned_there(self):
        self.name_the_nodes()
        self.add_host("a", [1])
        self.add_host("b", [1], 0x20)
        spawn, failures = type(self.computes["a"].driver).spawn, [RuntimeError("the first host")]

        def fail_once(*args, **kwargs):
            if failures:
                raise failures.pop()
            return spawn(*args, **kwargs)

        self.replace("nova.virt.libvirt.driver.LibvirtDriver.spawn", fail_once)
        server = self.boot(self.flavor())
        self.assertEqual(([], {1}), (failures, self.guest_nodes(server)))


class WithOurDriver(FilterTest, DriverTest):
    ACCELERATOR_API = DriverApi

    def test_a_resizable_guest_is_aligned_after_a_move_with_no_networks_in_nova_conf(self):
        self.add_host("a", [1, 1])
        self.add_host("b", [0], 0x20)
        self.lose_races(1)
        server = self.boot(self.flavor(for_driver=True), host="a")
        self.assertEqual(({1}, {1}), (self.card_nodes(server), self.guest_nodes(server)))
        self.act(server, "migrate", {"host": "b"}, "VERIFY_RESIZE")
        self.assertEqual(([0x20], {0}), (self.buses(server), self.guest_nodes(server)))
        self.act(server, "revertResize")
        self.assertEqual(({1}, {1}), (self.card_nodes(server), self.guest_nodes(server)))
