"""The whole system in one process on loopback, beside a real Placement.

with contextlib.ExitStack() as stack:
    cloud = Cloud(stack, state, made_up=stack.enter_context(samples.sample_hosts()))
    cloud.start()
    cloud.run_in_background()
"""

import contextlib
import socket
import sys
import threading
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from oslo_config import cfg

from accel_agent.agent import hotplug
from accel_agent.agent.agent import Agent
from accel_agent.agent.passes import PassResult
from accel_agent.api.app import create_app
from accel_agent.api.http.server import ApiServer
from accel_agent.common.errors import AccelError, Unavailable
from accel_agent.common.metrics import Timer
from accel_agent.common.names import MAX_LENGTH
from accel_agent.conductor.service import Conductor
from accel_agent.config import startup
from accel_agent.db import schema
from accel_agent.db.database import Database
from accel_agent.placement.client import Placement, Stock
from accel_agent.standalone import nova_standin, samples
from accel_agent.standalone.placement import LOOPBACK, EmbeddedPlacement
from accel_drivers import ConfigError
from accel_drivers.names import printable

LIVE_ROOT = Path("/")

_PROG = "accel-standalone"
#: What Nova would put on a root provider. The sizes are made up.
_ROOT_INVENTORY = {"VCPU": Stock(64, 0, 64), "MEMORY_MB": Stock(262144, 0, 262144)}


class Cloud:
    """Closing `stack` stops everything. The databases and logs are in the directory `state`.

    `roots` and `made_up` have each host's root by its name: the user's hosts, and the samples.
    """

    def __init__(
        self,
        stack: contextlib.ExitStack,
        state: Path,
        roots: Mapping[str, Path] | None = None,
        made_up: Mapping[str, Path] | None = None,
        config_files: Sequence[str | Path] = (),
        *,
        placement_port: int = 0,
        api_port: int = 0,
        interval: float | None = None,
    ) -> None:
        self._stack, self._made_up = stack, made_up or {}
        self.roots = {**(roots or {}), **self._made_up}
        self._server = EmbeddedPlacement(
            f"sqlite:///{state}/placement.db",
            placement_port or free_port(),
            state / "placement.log",
        )
        self.placement_url = self._server.url
        self._files = [*config_files, _write_config(state, self.placement_url, api_port, interval)]
        self.conf = startup.configure(_PROG, _arguments(self._files))
        self.database, self.placement = Database(self.conf), Placement(self.conf)
        schema.upgrade(self.database)
        self.agents: dict[str, Agent] = {}

    def start(
        self, bind_timer: Timer = contextlib.nullcontext, pass_timer: Timer = contextlib.nullcontext
    ) -> bool:
        """Start the services, and run each agent's first pass. Returns whether all succeeded."""
        self.conductor = Conductor(
            self.conf, self.database, self.placement, self._agent_of, bind_timer
        )
        for name, root in self.roots.items():
            self.agents[name] = Agent(
                host_options(self._files, name, root, made_up=name in self._made_up),
                self.placement,
                self.conductor.reports,
                pass_timer,
                guests=False,
            )
            self._stack.callback(self.agents[name].stop)
        self.api_url = self.serve_api()
        self._server.start()
        self._stack.callback(self._server.stop)
        return sum(map(self._first_pass, self.agents)) == len(self.agents)

    def serve_api(self, *config_files: Path) -> str:
        """Start an API, and return its URL. A second one can have files that name a Keystone."""
        conf = startup.read_options(_PROG, _arguments([*self._files, *config_files]))
        app = create_app(conf, self.database, self.conductor.operations, self.placement)
        api = ApiServer(conf, nova_standin.beside(app))
        api.start()
        self._stack.callback(api.stop)
        return api.url

    def run_in_background(self) -> None:
        """Start the conductor's sweeps and the agents' passes."""
        stopped = threading.Event()
        self._stack.callback(stopped.set)
        threading.Thread(target=self.conductor.run_sweeps, args=[stopped], daemon=True).start()
        for name, agent in self.agents.items():
            threading.Thread(target=agent.run, daemon=True).start()
            if self.roots[name] == LIVE_ROOT:
                hotplug.watch(self.conf.agent.hotplug_subsystems, agent.schedule.wake)

    def _agent_of(self, host: str, protocol: str) -> Agent:
        if host not in self.agents:
            raise Unavailable(f"no agent runs for {host}: it is not among the --host arguments")
        return self.agents[host]

    def _first_pass(self, name: str) -> bool:
        try:
            # In a real cloud nova-compute creates the root provider, and an agent never does.
            if not self.placement.find(name=name[:MAX_LENGTH]):
                root = self.placement.create(str(uuid.uuid4()), name[:MAX_LENGTH], None)
                self.placement.set_inventory(root.uuid, root.generation, _ROOT_INVENTORY)
            result = self.agents[name].run_pass()
            if name in self._made_up:
                result = self._enrol(name, result)
        except AccelError as error:
            print(printable(f"{name}: {error}"), file=sys.stderr)
            return False
        return not (result.failures or result.scan.failed_drivers)

    def _enrol(self, name: str, first: PassResult) -> PassResult:
        """Vouch for a sample's new drives, so that a newcomer's first `status` finds all well."""
        drives = tuple(d.uuid for d in first.devices if d.driver == "nvme" and d.withheld)
        if not drives:
            return first
        self.conductor.operations.clear_devices(drives, True, False, False)
        return self.agents[name].run_pass()


def host_options(
    config_files: Sequence[str | Path], name: str, root: Path, *, made_up: bool
) -> cfg.ConfigOpts:
    """The options of one host's agent."""
    own = [root / samples.CONFIG] if made_up else []
    conf = startup.read_options(_PROG, _arguments([*config_files, *own]))
    try:
        conf.set_override("host", _literal(name))
    except ValueError as error:
        raise ConfigError(f"--host {name}: {error}") from None
    conf.set_override("root", root, "agent")
    conf.set_override("root_provider", _literal(name), "agent")
    if made_up:
        # A cleaner or an FPGA's loader is given a PCI address, and this machine may have a real
        # card at a sample's address.
        conf.set_override("clean_command", [], "hardware")
        conf.set_override("program_fpgas", False, "hardware")
        # A sample's own `driver_work` must not stop the start if the user has disabled its driver.
        enabled = [name.lower() for name in conf.agent.enabled_drivers]
        work = [name for name in conf.hardware.driver_work if name.lower() in enabled]
        conf.set_override("driver_work", work, "hardware")
    return conf


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def _arguments(config_files: Sequence[str | Path]) -> list[str]:
    return [f"--config-file={file}" for file in config_files]


def _write_config(state: Path, placement_url: str, api_port: int, interval: float | None) -> Path:
    """Write our own settings. They override the user's, so those cannot name a real cloud."""
    directory = _literal(state)
    file = state / "accel-agent.conf"
    file.write_text(
        f"[DEFAULT]\nlog_file = {directory}/accel.log\n"
        f"[database]\nconnection = sqlite:///{directory}/accel.db\n"
        "[placement]\nauth_section =\nauth_type = admin_token\ntoken = admin\n"
        f"endpoint = {placement_url}\nendpoint_override = {placement_url}\n"
        "[nova]\nauth_section =\nauth_type =\n"
        "[oslo_messaging_notifications]\ntransport_url = fake:/\n"
        f"[api]\nauth_strategy = noauth\nbind_host = {LOOPBACK}\nbind_port = {api_port}\n"
        + ("" if interval is None else f"[agent]\ninterval = {interval}\n")
    )
    return file


def _literal(value: str | Path) -> str:
    """Escape `$`, since oslo.config would replace `$word` with the value of that option."""
    return str(value).replace("$", "$$")
