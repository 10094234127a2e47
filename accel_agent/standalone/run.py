"""The whole system in one process on loopback, beside a real Placement."""

import argparse
import contextlib
import fcntl
import re
import signal
import socket
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from oslo_config import cfg

import accel_drivers
from accel_agent.agent import hotplug
from accel_agent.agent.agent import Agent
from accel_agent.api.app import create_app
from accel_agent.api.http.server import ApiServer
from accel_agent.common import metrics, service
from accel_agent.common.errors import AccelError, Unavailable
from accel_agent.common.names import MAX_LENGTH
from accel_agent.conductor.service import Conductor
from accel_agent.conductor.telemetry import gauges
from accel_agent.config import startup
from accel_agent.db import schema
from accel_agent.db.database import Database
from accel_agent.placement.client import Placement, Stock
from accel_agent.standalone import nova_standin, overview, samples
from accel_agent.standalone.placement import LOOPBACK, EmbeddedPlacement
from accel_drivers import ConfigError
from accel_drivers.names import printable

_PROG = "accel-standalone"
_LIVE_ROOT = Path("/")
#: Characters that the state directory's path may not have. They would cut short or change the
#: database URL, in which the path appears.
_NOT_IN_A_DATABASE_URL = re.compile(r"[?%\r\n]|\s[#;]")
#: What Nova would put on a root provider. The sizes are made up.
_ROOT_INVENTORY = {"VCPU": Stock(64, 0, 64), "MEMORY_MB": Stock(262144, 0, 262144)}


def run(args: argparse.Namespace) -> int:
    # Until the main loop takes over, SIGTERM must unwind the stack as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with contextlib.ExitStack() as stack:
        roots = _roots(args, stack)
        made_up = _samples(roots, stack) if args.sample else {}
        roots |= made_up
        state = _state_directory(args.state_dir, stack)
        server = EmbeddedPlacement(
            f"sqlite:///{state}/placement.db",
            args.placement_port or _free_port(),
            state / "placement.log",
        )
        argv = [f"--config-file={file}" for file in args.config_file]
        argv.append(f"--config-file={_write_config(state, server.url, args)}")
        conf = startup.configure(_PROG, argv)

        database, placement = Database(conf), Placement(conf)
        schema.upgrade(database)
        metrics_port = _metrics_port(args, conf)
        exporter = metrics.Exporter(LOOPBACK, metrics_port)
        exporter.collect(lambda: gauges.read(database))
        bind_timer = _printing_failures(exporter.timer(*metrics.BINDS))
        pass_timer = exporter.timer(*metrics.PASSES)
        agents: dict[str, Agent] = {}
        conductor = Conductor(conf, database, placement, _finder(agents), bind_timer)
        for name, root in roots.items():
            host_conf = _host_conf(argv, name, root)
            agents[name] = Agent(host_conf, placement, conductor.reports, pass_timer, guests=False)
            stack.callback(agents[name].stop)
        app = create_app(conf, database, conductor.operations, placement)
        api = ApiServer(conf, nova_standin.beside(app))
        api.start()
        stack.callback(api.stop)
        server.start()
        stack.callback(server.stop)

        succeeded = [_first_pass(placement, name, agent) for name, agent in agents.items()]
        clouds = _write_clouds(state, server.url, api.url)
        overview.print_trees(placement, database, list(agents), made_up)
        if args.once:
            return 0 if all(succeeded) else 1

        stopped = threading.Event()
        stack.callback(stopped.set)
        threading.Thread(target=conductor.run_sweeps, args=[stopped], daemon=True).start()
        for name, agent in agents.items():
            threading.Thread(target=agent.run, daemon=True).start()
            if roots[name] == _LIVE_ROOT:
                hotplug.watch(conf.agent.hotplug_subsystems, agent.schedule.wake)
        overview.print_next_steps(clouds, list(agents)[-1], state, metrics_port)
        service.run_until_stopped(lambda: True, lambda: "serving")
        return 0


def _roots(args: argparse.Namespace, stack: contextlib.ExitStack) -> dict[str, Path]:
    roots: dict[str, Path] = {}
    for given in args.host:
        name, _, directory = given.partition("=")
        if not name or not directory:
            raise ConfigError(f"--host {given}: expected NAME=DIR")
        if name.lower() in map(str.lower, roots):
            raise ConfigError(f"--host {name} is given twice")
        roots[name] = stack.enter_context(accel_drivers.open_root(Path(directory).expanduser()))
    return roots or {socket.gethostname(): _LIVE_ROOT}


def _samples(taken: Iterable[str], stack: contextlib.ExitStack) -> dict[str, Path]:
    scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="accel-samples-"))
    roots = samples.build_sample_hosts(Path(scratch))
    for name in taken:
        if name.lower() in roots:
            raise ConfigError(f"--host {name}: a sample host has that name; choose another")
    return roots


def _state_directory(given: Path | None, stack: contextlib.ExitStack) -> Path:
    state = given or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="accel-")))
    if found := _NOT_IN_A_DATABASE_URL.search(str(state.resolve())):
        raise ConfigError(f"{state} has {found[0]!r} in its path; give another --state-dir")
    try:
        state.mkdir(parents=True, exist_ok=True)
        fcntl.flock(stack.enter_context((state / "lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ConfigError(f"another `accel standalone` is using {state}") from None
    except OSError as error:
        raise ConfigError(f"--state-dir {state} cannot be used: {error.strerror}") from None
    (state / "clouds.yaml").unlink(missing_ok=True)
    return state.resolve()


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def _metrics_port(args: argparse.Namespace, conf: cfg.ConfigOpts) -> int | None:
    port = conf.metrics.conductor_port if args.metrics_port is None else args.metrics_port
    return None if port is None or args.once else port or _free_port()


def _printing_failures(timer: metrics.Timer) -> metrics.Timer:
    """Wrap the bind timer so that it prints each failure, since the log is easy to overlook."""

    @contextlib.contextmanager
    def timed() -> Iterator[None]:
        try:
            with timer():
                yield
        except AccelError as error:
            print(printable(f"A bind failed: {error}"), file=sys.stderr, flush=True)
            raise

    return timed


def _write_config(state: Path, placement_url: str, args: argparse.Namespace) -> Path:
    """Write our own settings. They are read last, so the user's cannot point at a real cloud."""
    directory = _literal(state)
    interval = "" if args.interval is None else f"[agent]\ninterval = {args.interval}\n"
    file = state / "accel-agent.conf"
    file.write_text(
        f"[DEFAULT]\nlog_file = {directory}/accel.log\n"
        f"[database]\nconnection = sqlite:///{directory}/accel.db\n"
        "[placement]\nauth_section =\nauth_type = admin_token\ntoken = admin\n"
        f"endpoint = {placement_url}\nendpoint_override = {placement_url}\n"
        "[nova]\nauth_section =\nauth_type =\n"
        "[oslo_messaging_notifications]\ntransport_url = fake:/\n"
        f"[api]\nauth_strategy = noauth\nbind_host = {LOOPBACK}\nbind_port = {args.api_port}\n"
        + interval
    )
    return file


def _host_conf(argv: list[str], name: str, root: Path) -> cfg.ConfigOpts:
    conf = startup.read_options(_PROG, argv)
    try:
        conf.set_override("host", _literal(name))
    except ValueError as error:
        raise ConfigError(f"--host {name}: {error}") from None
    conf.set_override("root", root, "agent")
    conf.set_override("root_provider", _literal(name), "agent")
    return conf


def _literal(value: str | Path) -> str:
    """Escape `$`, since oslo.config would replace `$word` with the value of that option."""
    return str(value).replace("$", "$$")


def _finder(agents: dict[str, Agent]) -> Callable[[str, str], Agent]:
    def find(host: str, protocol: str) -> Agent:
        if host not in agents:
            raise Unavailable(f"no agent runs for {host}: it is not among the --host arguments")
        return agents[host]

    return find


def _first_pass(placement: Placement, name: str, agent: Agent) -> bool:
    try:
        # In a real cloud nova-compute creates the root provider, and an agent never does.
        if not placement.find(name=name[:MAX_LENGTH]):
            root = placement.create(str(uuid.uuid4()), name[:MAX_LENGTH], None)
            placement.set_inventory(root.uuid, root.generation, _ROOT_INVENTORY)
        result = agent.run_pass()
    except AccelError as error:
        print(printable(f"{name}: {error}"), file=sys.stderr)
        return False
    return not (result.failures or result.scan.failed_drivers)


def _write_clouds(state: Path, placement_url: str, api_url: str) -> Path:
    file = state / "clouds.yaml"
    partial = file.with_suffix(".partial")
    partial.write_text(
        "clouds:\n  accel:\n    auth_type: admin_token\n"
        f"    auth:\n      token: admin\n      endpoint: {placement_url}\n"
        "    token: admin\n"  # Without this copy, openstacksdk 4.4 sends the token "None".
        f"    accelerator_endpoint_override: {api_url}/v2\n"
        f"    compute_endpoint_override: {api_url}{nova_standin.PATH}\n"
    )
    # Scripts wait for this file to exist, so they must never see it half written.
    return partial.replace(file)
