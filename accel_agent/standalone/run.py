"""`accel standalone`: check its arguments, start the cloud, and say what to try."""

import argparse
import contextlib
import fcntl
import re
import signal
import socket
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from oslo_config import cfg

import accel_drivers
from accel_agent.common import metrics, service
from accel_agent.common.errors import AccelError
from accel_agent.conductor.telemetry import gauges
from accel_agent.standalone import nova_standin, overview, samples
from accel_agent.standalone.cloud import LIVE_ROOT, Cloud, free_port
from accel_agent.standalone.placement import LOOPBACK
from accel_drivers import ConfigError
from accel_drivers.names import printable

#: Characters that the state directory's path may not have. They would cut short or change the
#: database URL, in which the path appears.
_NOT_IN_A_DATABASE_URL = re.compile(r"[?%\r\n]|\s[#;]")


def run(args: argparse.Namespace) -> int:
    # Until the main loop takes over, SIGTERM must unwind the stack as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with contextlib.ExitStack() as stack:
        roots = _roots(args, stack)
        made_up = _samples(roots, stack) if args.sample else {}
        state = _state_directory(args.state_dir, stack)
        cloud = Cloud(
            stack,
            state,
            roots,
            made_up,
            args.config_file,
            placement_port=args.placement_port,
            api_port=args.api_port,
            interval=args.interval,
        )
        metrics_port = _metrics_port(args, cloud.conf)
        exporter = metrics.Exporter(LOOPBACK, metrics_port)
        exporter.collect(lambda: gauges.read(cloud.database))
        bind_timer = _printing_failures(exporter.timer(*metrics.BINDS))
        succeeded = cloud.start(bind_timer, exporter.timer(*metrics.PASSES))
        clouds = _write_clouds(state, cloud.placement_url, cloud.api_url)
        overview.print_trees(cloud.placement, cloud.database, list(cloud.roots), made_up)
        if args.once:
            return 0 if succeeded else 1
        cloud.run_in_background()
        overview.print_next_steps(clouds, list(cloud.roots)[-1], state, metrics_port)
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
    return roots or {socket.gethostname(): LIVE_ROOT}


def _samples(taken: Iterable[str], stack: contextlib.ExitStack) -> dict[str, Path]:
    roots = stack.enter_context(samples.sample_hosts())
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


def _metrics_port(args: argparse.Namespace, conf: cfg.ConfigOpts) -> int | None:
    port = conf.metrics.conductor_port if args.metrics_port is None else args.metrics_port
    return None if port is None or args.once else port or free_port()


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
