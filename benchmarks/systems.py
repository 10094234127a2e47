"""The two systems behind one interface: a host of T4s, with its agent, conductor and API."""

import time
from dataclasses import dataclass

from accel_agent.rpc.messages import PROTOCOL
from accel_agent.rpc.transport import Broker
from accel_drivers.testing import Tree
from benchmarks import meters
from benchmarks.stack import Api, gpu_address, start_conductor
from tests.support import cyborg
from tests.support.cloud import unique
from tests.support.environments import Environment
from tests.support.gpu_hosts import GpuHost
from tests.support.processes import wait_until
from tests.support.services import Services

OTHER_FUNCTIONS = 100
A_DAY = 86400
#: After a reply, a service still acknowledges the message and logs.
_AFTERMATH = 0.02
_STOCKED = """
    SELECT child.uuid FROM resource_providers child
    JOIN resource_providers root ON root.id = child.parent_provider_id
    JOIN inventories stock ON stock.resource_provider_id = child.id
    WHERE root.name = :host ORDER BY child.id"""


class System:
    """What it starts ends with `scope`. Its agent passes at its start, and then only when asked."""

    name = None
    #: Those that a list of deployables reads, parents first.
    tables = ()

    def __init__(self, stack, size):
        self.stack, self.size = stack, size
        self.host = unique()
        self.root_uuid = stack.placement.create_root(self.host)
        self.database_url = stack.database.new_database()
        self.transport_url = stack.broker.new_vhost()
        self.meters = {role: stack.new_meter() for role in ("agent", "conductor")} | stack.meters
        self.api_meter = stack.new_meter()
        self.agent = None

    def cost_of(self, action):
        before = meters.read(self.meters)
        action()
        time.sleep(_AFTERMATH)
        return meters.read(self.meters) - before

    def providers(self):
        """The UUIDs of those that have inventory."""
        return [row.uuid for row in self.stack.ask_placement(_STOCKED, host=self.host)]

    def stop_agent(self):
        self.meters["agent"].cpu()
        self.agent.kill()

    def start_agent_and_report(self):
        conductor = self.meters["conductor"]
        answered = conductor.counts()["rpc"]
        self.agent = self.meters["agent"].watch(self.start_agent())
        self.agent.wait_for(lambda: conductor.counts()["rpc"] > answered, cyborg.RPC_TIMEOUT)
        self.agent.wait_for(lambda: len(self.providers()) >= self.size, cyborg.RPC_TIMEOUT)
        wait_until(self._is_quiet, 120, "the first pass to end")

    def _is_quiet(self):
        before = meters.total_cpu(meters.read(self.meters))
        time.sleep(0.3)
        return meters.total_cpu(meters.read(self.meters)) - before < 0.01


class Ours(System):
    name = "accel-agent"
    tables = ("hosts", "devices", "attributes")

    def __init__(self, stack, scope, size, other_functions=OTHER_FUNCTIONS, *, on_nvidia=False):
        super().__init__(stack, size)
        self.tree = Tree(stack.new_directory())
        self.tree.add_filler(other_functions)
        #: With `on_nvidia`, what the stand-in for NVML knows of the cards.
        self.gpus = GpuHost(self.tree)
        for address in map(gpu_address, range(size)):
            if on_nvidia:
                self.gpus.add(address, "10de:1eb8")
            else:
                self.tree.add_gpu(address)
        self._services = scope.enter_context(
            Services(
                stack.new_directory(), self.transport_url, self.database_url, stack.placement.url
            )
        )
        start_conductor(self._services, self.meters["conductor"])
        broker = Broker(self._services.conf)
        scope.callback(broker.close)
        self._remote_agent = broker.agent(self.host, PROTOCOL)

    def start_agent(self):
        env = self.meters["agent"].env | {"ACCEL_ROOT": self.tree.path}
        options = {"interval": A_DAY}
        agent = self._services.agent(self.host, self.tree.path, env=env, agent=options)
        agent.wait_for_log("Serving RPC")
        return agent

    def run_pass(self):
        self._remote_agent.sync(False)

    def plug_in(self, address):
        self.tree.add_gpu(address)

    def start_api(self):
        self._api = Api(self._services, self.api_meter)
        return self._api

    def count_deployables(self):
        count, path = 0, "/deployables"
        while path:
            page = self._api.call("GET", path)
            count += len(page["deployables"])
            path = page.get("next", "").removeprefix(self._api.url)
        return count


@dataclass(frozen=True)
class _MeteredEnvironment(Environment):
    meter: meters.Meter

    @property
    def variables(self):
        return super().variables | self.meter.env


class Cyborg(System):
    name = "Cyborg"
    tables = ("devices", "deployables", "attributes")

    def __init__(self, stack, scope, size):
        super().__init__(stack, size)
        self._cyborg = scope.enter_context(
            cyborg.Cyborg(
                self.database_url,
                self.transport_url,
                stack.placement.url,
                self.host,
                map(gpu_address, range(size)),
                other_functions=OTHER_FUNCTIONS,
                services=(),
            )
        )
        self._start("conductor", self.meters["conductor"])

    def _start(self, service, meter):
        self._cyborg.environment = _MeteredEnvironment(self._cyborg.environment.path, meter)
        return meter.watch(self._cyborg.start_service(service))

    def start_agent(self):
        return self._start("agent", self.meters["agent"])

    def run_pass(self):
        self._cyborg.report()

    def plug_in(self, address):
        self._cyborg.set_gpus([*self._cyborg.gpus, address])

    def start_api(self):
        self._start("api", self.api_meter)

    def count_deployables(self):
        return len(self._cyborg.call("GET", "/deployables")["deployables"])
