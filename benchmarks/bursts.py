"""Simultaneous creates on real Nova, with and without the scheduler filter.

Keystone, Placement, RabbitMQ, MariaDB, Nova and our services are real processes. The hypervisor is
Nova's fake one, and the GPUs are made up.
"""

import contextlib
import json
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from accel_drivers.testing import Tree
from benchmarks import output
from tests.support import gpu_hosts, nova_wheel
from tests.support.api import address_of
from tests.support.databases import MariaDB
from tests.support.environments import GUEST_PATH
from tests.support.keystone import Keystone
from tests.support.nova import Nova
from tests.support.processes import wait_until
from tests.support.rabbitmq import RabbitMQ
from tests.support.services import Services
from tests.support.standins import Glance

GPUS = 8
CARDS = [f"0000:{0x10 + number:02x}:00.0" for number in range(GPUS)]
BOARD = {f"0000:{0x40 + n:02x}:00.0": module for n, module in enumerate(gpu_hosts.MODULES)}
#: The first half of each kind of card is on node 0.
NODES = {address: n * 2 // GPUS for kind in (CARDS, BOARD) for n, address in enumerate(kind)}
ALIGNED = {"hw:numa_nodes": "1", "hw:pci_numa_affinity_policy": "required"}
MOST_RATIO, MOST_CPU = 1.15, 0.010
PATIENCE = 1800


class Cloud(contextlib.ExitStack):
    def start(self, hosts):
        enter = self.enter_context
        rabbitmq, mariadb, self.keystone = enter(RabbitMQ()), enter(MariaDB()), enter(Keystone())
        self.nova = enter(Nova(self.keystone, enter(Glance()), rabbitmq, mariadb, hosts))
        urls = rabbitmq.new_vhost(), mariadb.new_database(), self.nova.placement.url
        self.services = services = enter(Services(enter(tempfile.TemporaryDirectory()), *urls))
        # One process serves Placement here, and a burst may queue there for longer than usual.
        services.sections["placement"] = self.keystone.options("accel") | {"timeout": 120}
        api = services.start(
            "accel-api",
            database=services.database_section,
            api={"auth_strategy": "keystone", "bind_port": self.keystone.accelerator_port},
            keystone_authtoken=self.keystone.authtoken_options("accel"),
        )
        services.conductor(conductor={"pools_by_numa_node": True})
        api.wait_for_port(self.keystone.accelerator_port)
        self.trees = {c.node: Tree(services.directory / c.node) for c in self.nova.computes}
        self._agents, self._has_filter = [], False
        self.call("POST", "/device_profiles", [{"name": "gpu", "groups": [{"resources:PGPU": 1}]}])

    def call(self, method, path, body=None):
        url, headers = self.keystone.accelerator_url + path, {"Connection": "close"}
        response = self.keystone.session().request(url, method, json=body, headers=headers)
        return response.json() if response.content else None

    def restart_agents(self, **sections):
        for agent in self._agents:
            agent.stop()
        sections["agent"] = {"hotplug_subsystems": ""}
        self._agents = [self.services.agent(n, t.path, **sections) for n, t in self.trees.items()]
        for node, agent in zip(self.trees, self._agents, strict=True):
            agent.wait_for_log("Serving RPC", PATIENCE)
            wait_until(lambda node=node: node in self._hosts(), PATIENCE, f"{node}'s report")
            self.call("POST", f"/accel/hosts/{node}/sync")
        self.wait_until_free()

    def use_filter(self, wanted):
        if wanted != self._has_filter:
            self.nova.restart_scheduler(with_filter=wanted)
            self._has_filter = wanted

    def on_both_schedulers(self, measure):
        """The results on stock Nova and with the filter. The running scheduler goes first."""
        results = {}
        for wanted in (self._has_filter, not self._has_filter):
            output.progress("With the filter" if wanted else "Stock Nova")
            self.use_filter(wanted)
            results[wanted] = measure()
        return results[False], results[True]

    def _hosts(self):
        return {host["name"] for host in self.call("GET", "/accel/hosts")["hosts"]}

    def wait_until_free(self):
        def is_free():
            time.sleep(1)
            return self.call("GET", "/accel/profiles/gpu/fit")["fits"] == GPUS * len(self.trees)

        wait_until(is_free, PATIENCE, "all GPUs to be on offer")

    def create(self, flavor):
        server = {"name": "s", "flavorRef": flavor, "imageRef": self.nova.image_id}
        body = {"server": {**server, "networks": "none"}}
        return self.nova.call("POST", "/servers", body, "demo")["server"]["id"]

    def _listed(self, query=""):
        time.sleep(2)
        return self.nova.call("GET", f"/servers{query}", user="demo")["servers"]

    def burst(self, extra_specs=None):
        """Create a guest for each GPU at once. Returns the result in words, and the verdict."""
        flavor, count = self.nova.create_flavor("gpu", extra_specs), GPUS * len(self.trees)
        started = time.monotonic()
        with ThreadPoolExecutor(count) as pool:
            created = list(pool.map(self.create, [flavor] * count))
        wait_until(lambda: not self._listed("?status=BUILD"), PATIENCE, "the builds to end")
        seconds = time.monotonic() - started
        active = self.nova.call("GET", "/servers/detail?status=ACTIVE&all_tenants=1")["servers"]
        # A guest counts only with a GPU of its own and, if it asked, on that GPU's node.
        good = {
            (compute.node, address)
            for server in active
            for compute in [self.nova.compute_of(server)]
            for address in map(address_of, compute.attached(server["id"]))
            if not extra_specs or self._node_of(server) == NODES[address]
        }
        self.delete(created)
        words = f"{len(good)} of {count}, in {seconds:.0f} s"
        output.progress(f"{words}; {len(active)} were ACTIVE")
        return words, len(good) == count

    def _node_of(self, server):
        [cell] = self.nova.call("GET", f"/servers/{server['id']}/topology")["nodes"]
        return cell["host_node"]

    def delete(self, servers):
        for server in servers:
            self.nova.call("DELETE", f"/servers/{server}")
        wait_until(lambda: not self._listed(), PATIENCE, "the servers to go")
        self.wait_until_free()

    def single_creates(self, repeats):
        """The seconds to ACTIVE without a GPU and with one. The two flavors take turns."""
        flavors = self.nova.create_flavor(), self.nova.create_flavor("gpu")
        seconds, created = {flavor: [] for flavor in flavors}, []
        # The first round warms the caches of tokens and endpoints.
        for number in range(min(repeats + 1, GPUS * len(self.trees))):
            for flavor in flavors if number % 2 else reversed(flavors):
                started = time.monotonic()
                created.append(server := self.create(flavor))
                while (status := self._status(server)) == "BUILD":
                    time.sleep(0.05)
                assert status == "ACTIVE", status
                seconds[flavor].append(time.monotonic() - started)
        self.delete(created)
        times = [seconds[flavor][1:] for flavor in flavors]
        output.progress(_times(times))
        return times

    def _status(self, server):
        return self.nova.server(server)["status"]

    def filter_cpu(self):
        environment, log = self.keystone.environment, self.services.directory / "filter-cpu.log"
        command = ["python", GUEST_PATH / "filter_cpu.py"]
        printed = environment.start(command, log, env=nova_wheel.variables(environment)).check()
        return json.loads(printed.splitlines()[-1])


def run(arguments):
    output.progress(f"Starting Nova with {arguments.hosts} hosts")
    with Cloud() as cloud:
        cloud.start(arguments.hosts)
        if arguments.logs:
            cloud.callback(_copy_logs, cloud, arguments.logs)
        for tree in cloud.trees.values():
            for address in CARDS:
                tree.add_gpu(address, numa_node=NODES[address])
        cloud.restart_agents()
        chosen = (part for name, part in PARTS.items() if name in (arguments.only or PARTS))
        rows = [row for part in chosen for row in part(cloud, arguments)]
    header = ["", "Stock Nova", "With the filter", "Target", ""]
    print(output.setting(["Nova 34"]), output.table(header, rows), sep="\n", end="", flush=True)
    return 0


def _one_create(cloud, arguments):
    stock, filtered = cloud.on_both_schedulers(lambda: cloud.single_creates(arguments.repeats))
    title = "`server create` to ACTIVE, beside a flavor with no device"
    met = output.verdict(_ratio(filtered) <= MOST_RATIO)
    yield [title, _times(stock), _times(filtered), f"{MOST_RATIO}{output.TIMES}", met]


def _single_cards(cloud, _):
    (stock, _), filtered = cloud.on_both_schedulers(cloud.burst)
    yield _burst_row("single cards", stock, filtered)


def _pools(cloud, _):
    cloud.restart_agents(gpu={"pool": True})
    (stock, _), filtered = cloud.on_both_schedulers(cloud.burst)
    yield _burst_row("pools", stock, filtered)


def _fabrics(cloud, _):
    cloud.enter_context(gpu_hosts.stand_ins())
    for tree in cloud.trees.values():
        for address in CARDS:
            tree.remove(address)
        board = gpu_hosts.hgx(tree, BOARD)
    cloud.restart_agents(**board.config)
    cloud.use_filter(True)
    cloud.nova.restart_computes("nova_compute_numa.py")
    yield _burst_row(
        "NVSwitch fabrics, each on its GPU's node", output.NOT_RUN, cloud.burst(ALIGNED)
    )


def _filter_cpu(cloud, _):
    cases = {"first": "", "refused": ", with one refused claim", "aligned": ", with NUMA affinity"}
    for case, seconds in cloud.filter_cpu().items():
        title, met = "The filter's CPU, 1,000 candidates", statistics.median(seconds) <= MOST_CPU
        shown = output.spread(seconds, "ms", 1000)
        yield [title + cases[case], "", shown, f"{MOST_CPU * 1000:.0f} ms", output.verdict(met)]


#: They run in this order, since the later ones change the hosts for good.
PARTS = {
    "create": _one_create,
    "cards": _single_cards,
    "pools": _pools,
    "fabrics": _fabrics,
    "filter": _filter_cpu,
}


def _burst_row(kind, stock, filtered):
    words, met = filtered
    return [f"Simultaneous creates that boot: {kind}", stock, words, "all", output.verdict(met)]


def _ratio(times):
    plain, with_gpu = map(statistics.median, times)
    return with_gpu / plain


def _times(times):
    plain, with_gpu = (output.spread(each, "ms", 1000) for each in times)
    return f"{_ratio(times):.2f}{output.TIMES}: {with_gpu} beside {plain}"


def _copy_logs(cloud, target):
    target.mkdir(parents=True, exist_ok=True)
    for directory in (cloud.nova.directory, cloud.services.directory):
        for file in directory.glob("*.log"):
            shutil.copy(file, target)
