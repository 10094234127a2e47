"""`accel-agent`: the service on each compute node."""

import contextlib
import ctypes
import threading
import time
from collections.abc import Sequence

from oslo_config import cfg
from oslo_log import log

from accel_agent.agent import hotplug, machine
from accel_agent.agent.agent import LISTEN_AFTER, Agent
from accel_agent.cli import entry
from accel_agent.common import metrics, service
from accel_agent.config import startup
from accel_agent.hardware.privileged import launcher
from accel_agent.placement.client import Placement
from accel_agent.rpc.transport import Broker, Server
from accel_drivers import ConfigError
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

PROG = "accel-agent"
ONCE = cfg.BoolOpt("once", default=False, help="Run one pass, and exit with 1 if it fails.")
_M_ARENA_MAX = -8


def _use_one_heap() -> None:
    """Stop glibc from giving threads heaps of their own, which cost the agent half a MiB.

    Python's threads take turns anyway. Other C libraries lack the call, and the heaps.
    """
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


@entry.command(PROG)
def main(argv: Sequence[str]) -> int:
    _use_one_heap()
    conf = startup.configure(PROG, argv, ONCE)
    if not conf.agent.root.is_dir():
        raise ConfigError(f"[agent] root is {conf.agent.root}, which is not a directory")
    # Read the machine ID now, and cache it. Starting the privileged helper drops this process's
    # privileges, which reading the ID may need.
    is_identified = machine.identity(conf.agent.root) is not None
    launcher.start(conf)
    broker = Broker(conf)
    exporter = metrics.Exporter(
        conf.metrics.bind_host, None if conf.once else conf.metrics.agent_port
    )
    timer = exporter.timer(*metrics.PASSES)
    agent = Agent(conf, Placement(conf), broker.reports(), timer)
    if not is_identified and launcher.is_this_machine(conf.agent.root) and machine.in_container():
        LOG.warning(
            "This container cannot see the host's machine ID, so a host that has reported one will "
            "be refused as another machine. Mount the host's /etc/machine-id at the same path"
        )
    if conf.once:
        result = agent.run_pass()
        agent.stop()
        return 1 if result.failures or result.scan.failed_drivers else 0

    broker.spread_reconnections()

    def reload() -> None:
        try:
            agent.load_drivers(startup.read_options(PROG, argv, ONCE))
        except (ConfigError, cfg.Error) as error:
            LOG.error("Kept the old drivers and selectors: %s", printable(error))
        else:
            LOG.info("Reloaded the drivers and selectors")
            agent.schedule.wake()

    server: Server | None = None
    listen_by = time.monotonic() + LISTEN_AFTER

    def tick() -> bool:
        # Stop listening while the conductor refuses this machine. It may be a second machine with
        # the host's name, and would then take half of the calls from the host's queue.
        nonlocal server
        is_due = agent.tried.is_set() or time.monotonic() > listen_by
        if server and agent.refused:
            server.stop(0)
            server = None
        elif not server and is_due and not agent.refused:
            server = broker.serve_agent(agent)
        return loop.is_alive() and agent.is_progressing()

    def is_ready() -> bool:
        return agent.tried.is_set() and server is not None and server.listening.is_set()

    hotplug.watch(conf.agent.hotplug_subsystems, agent.schedule.wake)
    loop = threading.Thread(target=agent.run, daemon=True, name="passes")
    loop.start()
    service.run_until_stopped(tick, agent.status, reload, is_ready, lambda: agent.driver_failed)
    # No need to wait for a running pass: the first pass after a restart finishes its work.
    agent.stop()
    return 0
